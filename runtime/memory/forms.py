from django import forms
from django.utils.translation import gettext_lazy as _

from tenants.console.forms import ServiceForm, TextArea

KINDS = {"fact": _("Fact"), "episode": _("Episode")}


class StoreForm(ServiceForm):
    name = forms.CharField(label=_("Name"))


class RecordForm(ServiceForm):
    text = TextArea(label=_("Text"))
    kind = forms.ChoiceField(
        label=_("Kind"), choices=KINDS, help_text=_("An episode is the lesson of one conversation.")
    )


class NewRecordForm(RecordForm):
    subject_id = forms.CharField(
        label=_("Person"),
        required=False,
        empty_value=None,
        help_text=_("Their subject id. Leave empty to share the record with everyone."),
    )
