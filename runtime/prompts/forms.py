from django import forms
from django.utils.translation import gettext_lazy as _

from runtime.blocks.forms import BlockForm
from runtime.placeholders import names_in
from runtime.prompts.rows import VariableRows, variables_field
from tenants.console.forms import TextArea
from tenants.schemas import Json


class PromptForm(BlockForm):
    name = forms.CharField(label=_("Name"))
    template = TextArea(
        label=_("Template"),
        tall=True,
        help_text=_("Write {{name}} where a value belongs. Nothing else is evaluated."),
    )

    def adapt(self) -> None:
        self.fields["variables"] = variables_field(self.content.get("variables"), label=_("Variables"))

    def document(self) -> Json:
        data = super().document()
        if isinstance(rows := self.fields["variables"], VariableRows):
            data["variables"] = rows.completed(data["variables"], names_in(data["template"]))
        return data
