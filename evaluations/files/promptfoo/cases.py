"""promptfoo's tests, gathered from wherever a config keeps them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

from evaluations.files.cells import Row, Table, table_read
from evaluations.files.documents import tree_read
from evaluations.files.promptfoo.references import Unsupported, content, files, followed, is_file, report
from evaluations.files.sources import TABLES, Place, Reading
from evaluations.files.trees import Mapping, Mark, Sequence, mapping_of, place_of, sequence_of

_TYPES = (
    r"i?contains(?:-[a-z]+)?|is-[a-z-]+|equals|regex|starts-with|similar|latency|cost|llm-rubric|g-eval"
    r"|javascript|python|ruby|webhook|factuality|model-graded-[a-z]+|answer-relevance|context-[a-z]+"
    r"|classifier|levenshtein|perplexity(?:-score)?|rouge-n|bleu|gleu|meteor|moderation|select-best"
    r"|finish-reason|guardrails|word-count|tool-call-f1"
)
_ASSERTION = re.compile(
    rf"((?:not-)?(?:{_TYPES})|grade|fn|eval)(?:\((\d{{1,12}}(?:\.\d+)?)\))?(?::(.*))?",
    re.DOTALL | re.IGNORECASE,
)
_OLD_NAMES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def entries(node: Mapping, key: str) -> Iterator[tuple[Any, Place]]:
    """The items of a setting that is one value or a list, each with its place."""
    for index, item in enumerate(listed(value := node.get(key))):
        yield item, place_of(value, index) if isinstance(value, Sequence) else place_of(node, key)


def header_score(cells: list[str]) -> int:
    return len(cells) if any(cell.lower().startswith("__expected") for cell in cells) else 0


def tests_of(root: Mapping, reading: Reading) -> list[Mapping]:
    """Every test, with `defaultTest` and its `scenarios` config merged in."""
    defaults, tests = _gather(root, "defaultTest", root, reading), _gather(root, "tests", root, reading)
    if not root.get("tests") and not root.get("scenarios"):
        tests = [Mapping(root.place)]
    layered = [[test] for test in tests]
    for scenario in _gather(root, "scenarios", root, reading):
        configs, inner = (_gather(scenario, key, root, reading) for key in ("config", "tests"))
        reading.spend(len(configs) * len(inner), 0)
        layered += map(
            list, product(configs or [Mapping(scenario.place)], inner or [Mapping(scenario.place)])
        )
    merged = [_merged([*defaults, *layers], reading) for layers in layered]
    shared = _merged(defaults, reading)["vars"] if defaults else {}
    for test in merged:
        test["defaults"] = {name for name in shared if test["vars"][name] == shared[name]}
    return merged


def _gather(node: Mapping, key: str, root: Mapping, reading: Reading) -> list[Mapping]:
    found = []
    for item, place in entries(node, key):
        try:
            loaded = _load(item, reading) if isinstance(item, str) else [followed(item, root)]
            if not all(isinstance(test, Mapping) for test in loaded):
                raise Unsupported("it is not a mapping")
            if any("path" in test for test in loaded):
                raise Unsupported("a script generates it, and scripts are never run")
            found += loaded
        except Unsupported as reason:
            report(reading, place, f"This entry of {key}", reason)
    return found


def _load(reference: str, reading: Reading) -> list[Any]:
    tests: list[Any] = []
    for source in files(reference, reading):
        if source.suffix not in TABLES:
            tests += listed(tree_read(source, reading))
        elif table := table_read(source, reading, header_score) or table_read(source, reading, _width):
            tests += table_tests(table)
    return tests


def _width(cells: list[str]) -> int:
    return sum(bool(re.fullmatch(r"[\w:\[\] -]+", cell)) for cell in cells)


def _merged(layers: list[Mapping], reading: Reading) -> Mapping:
    test = Mapping(layers[-1].place)
    parts = {key: Mapping(test.place) for key in ("vars", "options", "metadata")}
    assertions = Sequence(test.place)
    for layer in layers:
        test.absorb(layer)
        for key in filter(layer.get, parts):
            parts[key].absorb(_part(layer, key, reading))
        for assertion, place in entries(layer, "assert"):
            assertions.add(assertion, Mark(place))
    reading.spend(len(test) + len(assertions) + sum(map(len, parts.values())), 0)
    test.update({**parts, "assert": assertions})
    return test


def _part(layer: Mapping, key: str, reading: Reading) -> Mapping:
    try:
        value = content(layer[key], reading) if isinstance(layer[key], str) else layer[key]
        if not isinstance(value, Mapping):
            raise Unsupported("it is not a mapping")
    except Unsupported as reason:
        report(reading, place_of(layer, key), key, reason)
        return Mapping(layer.place)
    return value


def variants(variables: Mapping, reading: Reading) -> Iterator[tuple[Mapping, list[str]]]:
    """A variable that lists texts makes a test of each. Yields the values, and those that vary."""
    lists = {name: value for name, value in variables.items() if _expands(value)}
    for choice in product(*lists.values()):
        reading.spend(len(variables) + 20, 0)
        values = Mapping(variables.place)
        values.absorb(variables)
        values.update(zip(lists, choice, strict=True))
        values.update({name: content(value, reading) for name, value in values.items() if is_file(value)})
        yield values, list(choice)


def _expands(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, str) for item in value)


def table_tests(table: Table) -> Sequence:
    names = Counter(heading for heading in table.header.cells if heading and not heading.startswith("__"))
    if twice := [name for name, count in names.items() if count > 1]:
        raise table.header.place.refusal(f"“{twice[0]}” is the name of two columns.")
    return sequence_of(table.header.place, (_row_test(table.header, row) for row in table.rows))


def _row_test(header: Row, row: Row) -> Mapping:
    parts = {key: Mapping(row.place) for key in ("vars", "options", "metadata")}
    test, assertions = mapping_of(row.place, **parts), []
    for heading, cell in zip(header.cells, row.cells, strict=False):
        name = heading.lower()
        if not name.startswith("__"):
            if heading or cell:
                parts["vars"].put(heading, cell)
        elif cell and name.startswith("__expected"):
            assertions.append(_cell_assertion(cell, row.place))
        elif cell and name.startswith("__metadata:"):
            parts["metadata"].put(heading.partition(":")[2], cell, Mark(header.place))
        elif cell:
            holder = parts["options"] if name in ("__prefix", "__suffix") else test
            holder.put(
                name[2:], f" {cell}" if name == "__suffix" else f"{cell} " if name == "__prefix" else cell
            )
    test.put("assert", sequence_of(row.place, assertions))
    return test


def _cell_assertion(cell: str, place: Place) -> Mapping:
    if not (match := _ASSERTION.fullmatch(cell)):
        return mapping_of(place, type="equals", value=cell)
    kind = match[1].lower()
    assertion = mapping_of(place, type=_OLD_NAMES.get(kind, kind), value=(match[3] or "").strip())
    if match[2]:
        assertion.put("threshold", float(match[2]))
    return assertion
