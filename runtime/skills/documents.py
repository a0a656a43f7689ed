"""Reading a SKILL.md."""

import re
from dataclasses import dataclass

from django.utils.translation import gettext as _

from tenants.columns import mended
from tenants.errors import Invalid

MAX_FRONT_MATTER = 8192
MAX_DESCRIPTION = 1024

_CUT_AT_HASH = re.compile(r"^description: +[^\s\"'|>#][^#\n]* #\w", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class SkillDocument:
    name: str
    description: str
    body: str


def skill_read(skill_md: str) -> SkillDocument:
    lines = skill_md.lstrip("\ufeff \t\r\n").splitlines()
    fences = [number for number, line in enumerate(lines) if line.rstrip() == "---"]
    if len(fences) < 2 or fences[0] != 0:
        raise Invalid(
            "skill_md", _("Start with front matter: a line ---, name and description, and a line ---.")
        )
    front = _front_matter("\n".join(lines[: fences[1]]).replace("\xa0", " "))
    if len(front["description"]) > MAX_DESCRIPTION:
        raise Invalid(
            "skill_md", _("The description is longer than %(most)s characters.") % {"most": MAX_DESCRIPTION}
        )
    return SkillDocument(front["name"], front["description"], "\n".join(lines[fences[1] + 1 :]).strip())


def _front_matter(text: str) -> dict[str, str]:
    import yaml

    if len(text) > MAX_FRONT_MATTER:
        raise Invalid(
            "skill_md", _("The front matter is longer than %(most)s characters.") % {"most": MAX_FRONT_MATTER}
        )
    try:
        # The base loader keeps every scalar as text, so a skill may be named 2027 or no.
        front = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise Invalid("skill_md", _why_not_yaml(error)) from None
    if _CUT_AT_HASH.search(text):
        raise Invalid("skill_md", _("YAML would end the description at its #. Put it in quotes."))
    for field in ("name", "description"):
        if not isinstance(front, dict) or not isinstance(front.get(field), str) or not front[field].strip():
            raise Invalid("skill_md", _("The front matter needs a %(field)s.") % {"field": field})
    return {field: mended(front[field].strip()) for field in ("name", "description")}


def _why_not_yaml(error: Exception) -> str:
    if mark := getattr(error, "problem_mark", None):
        words = {"line": mark.line + 1, "reason": getattr(error, "problem", "")}
        return _("Line %(line)d is not YAML: %(reason)s. Put a text that holds a colon in quotes.") % words
    return _("The front matter is not YAML: %(reason)s") % {"reason": str(error).partition("\n")[0]}
