"""From uploaded files to one validated suite, whatever their format."""

from dataclasses import dataclass
from typing import Any

from evaluations.files import tables
from evaluations.files.cells import table_read
from evaluations.files.documents import tree_read
from evaluations.files.fitting import fit, plain_name
from evaluations.files.promptfoo import cases
from evaluations.files.promptfoo.suites import suite_convert
from evaluations.files.schemas import Dialect, SuiteFile
from evaluations.files.sources import TABLES, TREES, Notice, Place, Reading, Source
from evaluations.files.trees import Mapping, mapping_of, place_of


@dataclass(frozen=True)
class Parsed:
    dialect: Dialect
    suite: SuiteFile
    tree: Mapping
    notices: list[Notice]
    missing: list[str]


def suite_read(sources: list[Source], max_scenarios: int) -> Parsed:
    """The first source is the suite. The others are the files that it refers to."""
    reading, main = Reading(sources), sources[0]
    if not main.data.strip():
        raise Place(main.name).refusal("the file is empty.")
    if main.suffix not in TABLES + TREES:
        raise Place(main.name).refusal(f"a suite is a {', '.join(TREES + TABLES)} file.")
    dialect, tree = (_from_table if main.suffix in TABLES else _from_tree)(main, reading, max_scenarios)
    if "name" not in map(plain_name, tree):
        tree.put("name", main.path.stem[:200])
    _check_count(tree, max_scenarios)
    suite = fit(SuiteFile, tree)
    for source in reading.unused():
        reading.inform(Place(source.name), "Nothing that was carried over refers to this file.")
    return Parsed(dialect, suite, tree, reading.notices, reading.missing)


def _from_table(source: Source, reading: Reading, limit: int) -> tuple[Dialect, Mapping]:
    table = table_read(source, reading, lambda cells: cases.header_score(cells) or tables.header_score(cells))
    if table is None:
        raise Place(source.name).refusal(
            "no header row was found. A table needs a column named input, or promptfoo's __expected."
        )
    place = table.header.place
    if cases.header_score(table.header.cells):
        return "promptfoo", suite_convert(mapping_of(place, tests=cases.table_tests(table)), reading, limit)
    return "table", mapping_of(place, scenarios=tables.scenarios_read(table, reading))


def _from_tree(source: Source, reading: Reading, limit: int) -> tuple[Dialect, Mapping]:
    tree = tree_read(source, reading)
    if isinstance(tree, list) and any(_has(test, "vars", "assert") for test in tree):
        tree = mapping_of(Place(source.name, 1), tests=tree)
    if _is_promptfoo(tree):
        return "promptfoo", suite_convert(tree, reading, limit)
    if not _has(tree, "scenarios", "agents", "name"):
        raise Place(source.name).refusal(
            "this is neither a suite (which has scenarios) nor a promptfoo config (which has tests). "
            "A file that a config refers to is imported together with that config."
        )
    for key in [key for key in tree if key.startswith("x-")]:
        del tree[key]
    return "trialcore", tree


def _is_promptfoo(tree: Any) -> bool:
    return _has(tree, "tests", "prompts", "providers", "targets", "defaulttest") and not any(
        _has(scenario, "steps") for scenario in cases.listed(tree.get("scenarios"))
    )


def _has(node: Any, *keys: str) -> bool:
    return isinstance(node, Mapping) and any(plain_name(key) in keys for key in node)


def _check_count(tree: Mapping, limit: int) -> None:
    for key, scenarios in tree.items():
        if plain_name(key) == "scenarios" and isinstance(scenarios, list) and len(scenarios) > limit:
            raise place_of(tree[key], limit).refusal(
                f"the file has {len(scenarios)} scenarios, and a suite holds {limit}. "
                "Split the file, or have the operator raise CORE_MAX_SCENARIOS."
            )
