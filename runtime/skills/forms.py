from django.utils.translation import gettext_lazy as _

from runtime.blocks.forms import BlockForm
from runtime.skills.documents import skill_read
from tenants.console.forms import TextArea
from tenants.schemas import Json

BLANK = "---\nname: \ndescription: \n---\n\n"


class SkillForm(BlockForm):
    skill_md = TextArea(
        label="SKILL.md",
        mono=True,
        tall=True,
        initial=BLANK,
        help_text=_(
            "An agent always sees the name and the description, so say there when the skill applies. "
            "It reads the text below them only when it loads the skill."
        ),
    )

    def document(self) -> Json:
        data = super().document()
        return data if self.row else data | {"name": skill_read(data["skill_md"]).name}
