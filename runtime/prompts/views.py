from django.utils.translation import gettext_lazy as _

from runtime.agents.users import agents_shown
from runtime.blocks.views import BlockPages
from runtime.prompts.forms import PromptForm
from runtime.prompts.models import Prompt
from runtime.prompts.rows import rows_of
from runtime.prompts.schemas import PromptIn, PromptPatch
from runtime.versions.models import Version
from tenants.actors import Actor
from tenants.schemas import Json


def _details(actor: Actor, prompt: Prompt, version: Version) -> Json:
    return {
        "variables": rows_of(version.content["variables"]),
        "users": agents_shown(actor, "prompt", [prompt.id]),
    }


pages = BlockPages(Prompt, _("Prompts"), PromptIn, PromptPatch, lambda *_: (PromptForm, {}), _details)
