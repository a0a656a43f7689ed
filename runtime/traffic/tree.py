"""The spans of one trace as a tree, the same whatever order they arrived in."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from runtime.traffic.operations import AGENT, MODEL, TOOL, Operation


class Tree:
    """`walk` lists the operations depth first. One whose parent never came is a root."""

    def __init__(self, operations: Iterable[Operation]) -> None:
        self.by_time = sorted(operations, key=lambda item: (item.start, -item.end, item.id))
        self.parents = _parents(self.by_time)
        self.depths: dict[str, int] = {}
        self.walk = list(self._depth_first())

    def ancestors(self, operation: Operation) -> Iterator[Operation]:
        while parent := self.parents.get(operation.id):
            yield (operation := parent)

    def own(self) -> list[Operation]:
        """By time, without the work of agents that were called as a tool."""
        delegated = set(_agents_inside_tools(self.by_time))
        for item in self.walk:
            parent = self.parents.get(item.id)
            if parent and (parent.kind == TOOL or parent.id in delegated):
                delegated.add(item.id)
        own = [item for item in self.by_time if item.id not in delegated]
        return own if any(item.kind == MODEL for item in own) else self.by_time

    def counted(self) -> list[Operation]:
        """The innermost operations that report tokens: the ones around them repeat the same tokens."""
        around = self._around([item for item in self.walk if item.counted])
        return [item for item in self.walk if item.counted and item.id not in around]

    def uncounted(self) -> bool:
        """Whether a model answered without any span saying how many tokens that took."""
        covered = {item.id for item in self.counted()}
        for item in self.walk:
            if (parent := self.parents.get(item.id)) and parent.id in covered and item.kind != TOOL:
                covered.add(item.id)
        return any(call.id not in covered and call.error is None for call in self.model_calls(self.walk))

    def model_calls(self, among: list[Operation]) -> list[Operation]:
        """One operation for each real call, with what it left out filled in from the span around it."""
        models = [item for item in among if item.kind == MODEL]
        around = self._around(models)
        return [self._completed(item) for item in models if item.id not in around]

    def _completed(self, call: Operation) -> Operation:
        outer = self.parents.get(call.id)
        if not outer or outer.kind != MODEL or call.error is not None:
            return call
        return replace(call, input=call.input or outer.input, output=call.output or outer.output)

    def _around(self, inner: list[Operation]) -> set[str]:
        around: set[str] = set()
        for item in inner:
            for ancestor in self.ancestors(item):
                if ancestor.id in around or ancestor.kind == TOOL:
                    break
                around.add(ancestor.id)
        return around

    def _depth_first(self) -> Iterator[Operation]:
        children: dict[str, list[Operation]] = {}
        for item in reversed(self.by_time):
            children.setdefault(parent.id if (parent := self.parents.get(item.id)) else "", []).append(item)
        stack = [(item, 0) for item in children.get("", ())]
        while stack:
            item, depth = stack.pop()
            self.depths[item.id] = depth
            stack += [(child, depth + 1) for child in children.get(item.id, ())]
            yield item


def _parents(by_time: list[Operation]) -> dict[str, Operation]:
    known = {item.id: item for item in by_time}
    parents = {item.id: known[item.parent_id] for item in by_time if item.parent_id in known}
    parents |= _twins(by_time)
    visited: dict[str, str] = {}
    for start in known:
        node = start
        while node in parents and node not in visited:
            visited[node], node = start, parents[node].id
        if visited.get(node) == start:  # The parents form a loop.
            del parents[node]
    return parents


def _twins(by_time: list[Operation]) -> dict[str, Operation]:
    """A framework and a provider's SDK can each report one call, without either knowing of the other."""
    latest: dict[int, Operation] = {}
    twins = {}
    for item in by_time:
        if item.kind == MODEL and item.digest:
            outer = latest.get(item.digest)
            if (
                outer
                and outer.reporter != item.reporter
                and item.end <= outer.end
                and outer.parent_id != item.id
            ):
                twins[item.id] = outer
            latest[item.digest] = item
    return twins


def _agents_inside_tools(by_time: list[Operation]) -> Iterator[str]:
    """Some instrumentors hang a delegated agent under the workflow, so only its times give it away."""
    tool: Operation | None = None
    for item in by_time:
        if item.kind == TOOL and (not tool or item.end > tool.end):
            tool = item
        elif item.kind == AGENT and tool and tool.start < item.start and item.end < tool.end:
            yield item.id
