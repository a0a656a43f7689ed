"""Capabilities, and policies that name what may be used."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal, get_args

from django.db.models import Q
from pydantic import Field

from tenants.schemas import Json, Name, Schema

Capability = Literal[
    "management",
    "agents",
    "prompts",
    "skills",
    "tools",
    "threads",
    "traces",
    "ingest",
    "memory",
    "schedules",
    "evaluations",
    "improvements",
]
CAPABILITIES: tuple[Capability, ...] = get_args(Capability)
KINDS = ("agents", "prompts", "skills", "tools", "models")
_TO_LIKE = str.maketrans({"*": "%", "?": "_", "%": r"\%", "_": r"\_", "\\": r"\\"})

Globs = Annotated[list[Name], Field(max_length=1000)] | None


class Allowance(Schema):
    """Names or globs (`*`, `?`) of each kind; null allows all."""

    agents: Globs = None
    tools: Globs = None
    models: Globs = None
    skills: Globs = None


class Policy(Allowance):
    prompts: Globs = None
    require_subject: bool = False


def matches(globs: list[str] | None, name: str) -> bool:
    return globs is None or any(fnmatchcase(name, glob.replace("[", "[[]")) for glob in globs)


def matching(globs: list[str] | None, column: str) -> Q:
    """`matches`, for the database."""
    if globs is None:
        return Q()
    return Q(**{f"{column}__like_any": [glob.translate(_TO_LIKE) for glob in globs]})


def within(inner: Json, outer: Json) -> bool:
    """Whether everything that `inner` allows is surely allowed by `outer`."""
    if outer.get("require_subject") and not inner.get("require_subject"):
        return False
    return all(_covers(outer.get(kind), inner.get(kind)) for kind in KINDS)


def _covers(outer: list[str] | None, inner: list[str] | None) -> bool:
    if outer is None:
        return True
    # An outer `?` stands for one character, so it cannot vouch for an inner `*`.
    starred = [glob for glob in outer if "?" not in glob]
    return all(
        glob in outer or matches(starred if "*" in glob else outer, glob)
        for glob in (["*"] if inner is None else inner)
    )
