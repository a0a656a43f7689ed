"""Bounded samples of a window, and what can be told from them."""
