from django.utils.translation import gettext_lazy as _

from runtime.agents.models import Agent
from runtime.prompts.models import Prompt
from runtime.skills.models import Skill
from runtime.versions.views import VersionPages

console = [
    *VersionPages(Agent, _("Agents")).routes(),
    *VersionPages(Prompt, _("Prompts")).routes(),
    *VersionPages(Skill, _("Skills")).routes(),
]
