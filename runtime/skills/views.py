from django.utils.translation import gettext_lazy as _

from runtime.agents.users import agents_shown
from runtime.blocks.views import BlockPages
from runtime.skills.documents import skill_read
from runtime.skills.forms import SkillForm
from runtime.skills.models import Skill
from runtime.skills.schemas import SkillContent, SkillIn
from runtime.versions.models import Version
from tenants.actors import Actor
from tenants.schemas import Json


def _details(actor: Actor, skill: Skill, version: Version) -> Json:
    return {
        "body": skill_read(version.content["skill_md"]).body,
        "users": agents_shown(actor, "skills", [skill.id]),
    }


pages = BlockPages(Skill, _("Skills"), SkillIn, SkillContent, lambda *_: (SkillForm, {}), _details)
