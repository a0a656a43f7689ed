"""The sidebar. An entry shows when its page is installed and the operator may open it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext_lazy as _

from tenants.actors import Actor
from tenants.operators.roles import Role


class Entry(NamedTuple):
    name: str
    label: Any
    icon: str
    capability: str | None = None
    role: Role = Role.VIEWER
    url: str = ""


GROUPS = [
    ("", [Entry("home", _("Home"), "home")]),
    (
        _("Evaluations"),
        [
            Entry("suites", _("Suites"), "suites", "evaluations"),
            Entry("runs", _("Runs"), "runs", "evaluations"),
            Entry("schedules", _("Schedules"), "schedules", "schedules"),
        ],
    ),
    (
        _("Improvements"),
        [
            Entry("proposals", _("Inbox"), "proposals", "improvements"),
            Entry("analyses", _("Analyses"), "analyses", "improvements"),
            Entry("improvement-settings", _("Analysis settings"), "settings", "improvements"),
        ],
    ),
    (
        _("Traffic"),
        [
            Entry("conversations", _("Conversations"), "conversations", "traces"),
            Entry("imports", _("Import"), "upload", "ingest", Role.EDITOR),
        ],
    ),
    (
        _("Building blocks"),
        [
            Entry("agents", _("Agents"), "agents", "agents"),
            Entry("prompts", _("Prompts"), "prompts", "prompts"),
            Entry("skills", _("Skills"), "skills", "skills"),
            Entry("tools", _("Tools"), "tools", "tools"),
            Entry("memory", _("Memory"), "memory", "memory"),
            Entry("models", _("Models"), "models"),
        ],
    ),
    (
        _("Organisation"),
        [
            Entry("keys", _("Keys"), "keys", "management", Role.ADMINISTRATOR),
            Entry("members", _("Members"), "members", "management", Role.ADMINISTRATOR),
            Entry("usage", _("Usage"), "usage"),
            Entry("audit", _("Audit"), "audit", "management", Role.ADMINISTRATOR),
            Entry("webhooks", _("Webhooks"), "webhooks", "management", Role.ADMINISTRATOR),
            Entry("organisation", _("Settings"), "organisation", None, Role.ADMINISTRATOR),
        ],
    ),
]


def groups_for(actor: Actor) -> list[tuple[Any, list[Entry]]]:
    groups = [(heading, list(_open_to(actor, entries))) for heading, entries in GROUPS]
    return [(heading, entries) for heading, entries in groups if entries]


def current(groups: list[tuple[Any, list[Entry]]], path: str) -> str | None:
    """The entry with the longest address that the path lies under. Every path lies under home."""
    entries = [entry for _heading, entries in groups for entry in entries]
    above = [entry for entry in entries if path == entry.url or path.startswith(f"{entry.url}/")]
    return max(above, key=lambda entry: len(entry.url)).name if above else None


def _open_to(actor: Actor, entries: list[Entry]) -> Iterator[Entry]:
    for entry in entries:
        allowed = actor.holds(entry.role) and (not entry.capability or actor.has(entry.capability))
        if allowed and (url := _address(entry.name, actor.organisation.id)):
            yield entry._replace(url=url)


@lru_cache(maxsize=4096)
def _address(name: str, tenant_id: str) -> str | None:
    try:
        return reverse(name, args=[tenant_id])
    except NoReverseMatch:
        return None
