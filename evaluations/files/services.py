"""Importing a file as a suite, or as the next version of one."""

from collections import Counter

from django.db import transaction
from django.utils.translation import gettext as _

from evaluations.files.fitting import located
from evaluations.files.identities import ids_fill
from evaluations.files.reading import Parsed
from evaluations.files.resolving import fields_from, files_read, namesake_of
from evaluations.files.schemas import ImportIn, ImportOut, ScenarioCounts, SuiteFile
from evaluations.suites.models import NEEDS, Suite
from runtime.versions.merge import same
from runtime.versions.models import Version
from runtime.versions.services import own_draft, split, version_write, versioned_create, versioned_update
from tenants.actors import Actor
from tenants.errors import Conflict, Invalid, Refusal
from tenants.locks import lock
from tenants.schemas import Json


def suite_import(actor: Actor, data: ImportIn) -> ImportOut:
    """A dry run does the same writes and rolls them back, so it cannot disagree with the real thing."""
    actor.need(*NEEDS)
    parsed = files_read(data.files, name=data.name, agents=data.agents, judge_model=data.judge_model)
    result = ImportOut(
        dry_run=data.dry_run,
        dialect=parsed.dialect,
        scenarios=_counts(parsed.suite, []),
        notices=parsed.notices,
        missing_files=parsed.missing,
        suite=parsed.suite,
    )
    try:
        with transaction.atomic():
            _write(actor, parsed, data, result)
            transaction.set_rollback(data.dry_run)
    except Refusal as refusal:
        if not data.dry_run:
            raise
        result.obstacle = _obstacle(refusal)
    return result


def _obstacle(refusal: Refusal) -> str:
    """A message about a whole file or about its agents needs no path."""
    return refusal.detail.removeprefix("files: ").removeprefix("agents: ")


def _write(actor: Actor, parsed: Parsed, data: ImportIn, result: ImportOut) -> None:
    lock("suite name", f"{actor.organisation.id} {parsed.suite.name}")
    suite = _target(actor, parsed.suite, data)
    stored = suite.content["scenarios"] if suite else []
    ids_fill(parsed.suite.scenarios, stored)
    result.scenarios, result.evaluation_id = _counts(parsed.suite, stored), suite.id if suite else None
    before = suite and _state(suite, suite.shown.number)
    try:
        fields = fields_from(actor, parsed, suite)
        version = _update(actor, suite, fields) if suite else versioned_create(actor, Suite, fields)
    except Invalid as refusal:
        raise located(refusal, parsed.tree) from None
    is_same = before == _state(version.parent, version.number) and not version.is_draft
    result.action = "created" if not suite else "unchanged" if is_same else "updated"
    if not data.dry_run:
        result.evaluation_id, result.version = version.parent_id, version.number


def _update(actor: Actor, suite: Suite, fields: Json) -> Version:
    """A file is a draft of its own, since it would wipe what the operator has written in an open one."""
    own, content = split(Suite, fields)
    versioned_update(actor, suite, own)
    return version_write(actor, suite, lambda was: was | content, fresh=bool(own_draft(actor, suite)))


def _state(suite: Suite, number: int) -> list[object]:
    return [number, *(getattr(suite, name) for name in Suite.row_fields)]


def _target(actor: Actor, file: SuiteFile, data: ImportIn) -> Suite | None:
    if data.evaluation_id:
        suite = Suite.find(actor, data.evaluation_id, field="evaluation_id")
        file.name = data.name or suite.name
        return suite
    if (namesake := namesake_of(actor, file)) and not data.replace:
        raise Conflict(
            _("There is already a suite named %(name)s. Give another name, or replace it.")
            % {"name": file.name}
        )
    return namesake


def _counts(file: SuiteFile, stored: list[Json]) -> ScenarioCounts:
    known = {scenario["id"]: scenario for scenario in stored}
    counts = Counter(
        "added" if new.id not in known else "same" if same(new.document(), known[new.id]) else "changed"
        for new in file.scenarios
    )
    removed = len(known) - counts["same"] - counts["changed"]
    return ScenarioCounts(
        added=counts["added"], changed=counts["changed"], same=counts["same"], removed=removed
    )
