from typing import Any


def is_subset(expected: Any, actual: Any) -> bool:
    """Objects may hold more keys than expected, at any depth. Lists match item by item, and true is not 1."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            name in actual and is_subset(value, actual[name]) for name, value in expected.items()
        )
    if isinstance(expected, list):
        return (
            isinstance(actual, list)
            and len(expected) == len(actual)
            and all(map(is_subset, expected, actual))
        )
    return expected == actual and isinstance(expected, bool) == isinstance(actual, bool)
