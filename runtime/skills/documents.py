"""Reading a SKILL.md."""

from dataclasses import dataclass

from tenants.columns import mended
from tenants.errors import Invalid

MAX_FRONT_MATTER = 8192
MAX_DESCRIPTION = 1024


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
            "skill_md", "Start with front matter: a line ---, name and description, and a line ---."
        )
    front = _front_matter("\n".join(lines[1 : fences[1]]))
    if len(front["description"]) > MAX_DESCRIPTION:
        raise Invalid("skill_md", f"The description is longer than {MAX_DESCRIPTION} characters.")
    return SkillDocument(front["name"], front["description"], "\n".join(lines[fences[1] + 1 :]).strip())


def _front_matter(text: str) -> dict[str, str]:
    import yaml

    if len(text) > MAX_FRONT_MATTER:
        raise Invalid("skill_md", f"The front matter is longer than {MAX_FRONT_MATTER} characters.")
    try:
        # The base loader keeps every scalar as text, so a skill may be named 2027 or no.
        front = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise Invalid("skill_md", f"The front matter is not YAML: {error}") from None
    for field in ("name", "description"):
        if not isinstance(front, dict) or not isinstance(front.get(field), str) or not front[field].strip():
            raise Invalid("skill_md", f"The front matter needs a {field}.")
    return {field: mended(front[field].strip()) for field in ("name", "description")}
