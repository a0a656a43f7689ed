"""From a model's reply to a change that is fit to propose."""
