"""JMESPath that users write. A path can double its result at every step, so what it builds is bounded."""

from functools import cached_property
from typing import Any

import jmespath
from jmespath.visitor import TreeInterpreter
from pydantic_core import to_json

MAX_GROWTH, FREE_BYTES = 8, 2**20
_BUILDERS = {"multi_select_list", "multi_select_dict", "function_expression"}


def value_at(path: str, data: Any) -> Any:
    """Raises ValueError, with the reason."""
    try:
        return _Bounded(data).visit(jmespath.compile(path).parsed, data)
    except TypeError:  # jmespath lets Python's own errors through.
        raise ValueError(f"{path} compares values of different types") from None
    except ArithmeticError:
        raise ValueError(f"{path} meets a number that is too large") from None


class _Bounded(TreeInterpreter):
    def __init__(self, data: Any) -> None:
        super().__init__()
        self.data, self.built = data, 0

    @cached_property
    def allowed(self) -> int:
        return FREE_BYTES + MAX_GROWTH * len(to_json(self.data))

    def visit(self, node: Any, *args: Any, **kwargs: Any) -> Any:
        found = super().visit(node, *args, **kwargs)
        if node["type"] in _BUILDERS:
            self.built += len(to_json(found))
            if self.built > self.allowed:
                raise ValueError(f"the path builds more than {MAX_GROWTH} times the size of the answer")
        return found
