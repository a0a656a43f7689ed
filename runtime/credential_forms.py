"""Forms for what is stored encrypted. A stored value is never shown, so an empty field keeps it."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from tenants.console.forms import Lines, ServiceForm
from tenants.schemas import Json


class Secret(forms.CharField):
    """What was just typed comes back with a refused form, so it need not be looked up again."""

    def __init__(self, **options: Any) -> None:
        widget = forms.PasswordInput({"autocomplete": "new-password"}, render_value=True)
        super().__init__(widget=widget, required=False, **options)


class HeaderLines(Lines):
    def __init__(self, **options: Any) -> None:
        attributes = {"rows": 2, "class": "mono", "spellcheck": "false", "autocomplete": "off"}
        widget = forms.Textarea(attributes | {"placeholder": "X-Api-Key: …"})
        super().__init__(widget=widget, required=False, **options)

    def clean(self, value: Any) -> dict[str, str]:
        headers = {}
        for number, line in enumerate(super().clean(value), 1):
            name, colon, text = line.partition(":")
            if not colon:
                raise forms.ValidationError(_("Write line %(number)d as Name: value.") % {"number": number})
            headers[name.strip()] = text.strip()
        return headers


class CredentialForm(ServiceForm):
    def note_stored(self, name: str, stored: bool | Collection[str]) -> None:
        """Say that the field has a stored value (for headers, their names), and offer to remove it."""
        if not stored:
            return
        if isinstance(stored, bool):
            note, label = _("Stored. Leave empty to keep it."), _("Remove the stored key")
        else:
            note = _("Stored: %(names)s. What you type replaces them all.") % {"names": ", ".join(stored)}
            label = _("Remove the stored headers")
        self.fields[name].widget.attrs["placeholder"] = note
        self._offer_removal(name, label)

    def note_lost(self, name: str) -> None:
        self.fields[name].help_text = _(
            "The stored credentials were encrypted with another CORE_ENCRYPTION_KEY. Enter them again."
        )
        self._offer_removal(name, _("Remove the stored credentials"))

    def _offer_removal(self, name: str, label: str) -> None:
        order = list(self.fields)
        self.fields[f"{name}_removed"] = forms.BooleanField(label=label, required=False)
        self.order_fields([*order[: order.index(name) + 1], f"{name}_removed"])

    def document(self) -> Json:
        for name, field in self.fields.items():
            if isinstance(field, Secret | HeaderLines):
                removed, typed = self.cleaned_data.pop(f"{name}_removed", False), self.cleaned_data.pop(name)
                if typed or removed:
                    self.cleaned_data[name] = typed or None
        return super().document()
