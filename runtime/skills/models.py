from django.utils.translation import gettext as _

from runtime.skills.documents import skill_read
from runtime.skills.schemas import SkillContent
from runtime.versions.models import Version, Versioned, current_version, parent_of
from tenants.actors import Actor
from tenants.errors import Conflict
from tenants.schemas import Json


class Skill(Versioned):
    prefix, capability = "skl", "skills"

    current = current_version("SkillVersion")

    def prepare(self, actor: Actor, content: Json, previous: Json) -> Json:
        skill_md = SkillContent.parse({"skill_md": content.get("skill_md")}).skill_md
        document = skill_read(skill_md)
        if document.name != self.name:
            raise Conflict(
                _("The SKILL.md is named %(name)s, but the skill is named %(other)s.")
                % {"name": document.name, "other": self.name}
            )
        return {"skill_md": skill_md, "description": document.description}


class SkillVersion(Version):
    parent = parent_of(Skill)
