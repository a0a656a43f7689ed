from typing import Any

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from runtime.catalogue.models import ROUTER, ChatModel
from runtime.catalogue.services import model_names
from runtime.credential_forms import CredentialForm, Secret
from tenants.actors import Actor
from tenants.console.forms import PRIVATE_ADDRESS, Amount, JsonText, ServiceForm
from tenants.schemas import Json

PROVIDERS = {
    "openai": _("OpenAI Chat Completions, or any server that speaks it"),
    "openai_responses": _("OpenAI Responses"),
    "anthropic": _("Anthropic Messages"),
}
LEAST_PLACES = 3


class PriceForm(ServiceForm):
    input_price_eur = Amount(label=_("Input"), required=False)
    cached_input_price_eur = Amount(label=_("Cached input"), required=False)
    output_price_eur = Amount(label=_("Output"), required=False)


class ModelForm(PriceForm, CredentialForm):
    name = forms.CharField(
        label=_("Name"),
        help_text=_("Agents and suites refer to the model by this name, so it cannot change."),
    )
    provider = forms.ChoiceField(label=_("Protocol"), choices=PROVIDERS)
    base_url = forms.CharField(
        label=_("Base URL"),
        required=False,
        empty_value=None,
        widget=forms.TextInput({"list": "base-urls", "inputmode": "url", "spellcheck": "false"}),
        help_text=format_lazy("{} {}", _("Leave empty for OpenAI or Anthropic itself."), PRIVATE_ADDRESS),
    )
    api_key = Secret(label=_("API key"), help_text=_("It is stored encrypted, and never shown again."))
    upstream_model = forms.CharField(
        label=_("The provider’s name for it"),
        required=False,
        empty_value=None,
        help_text=_("Leave empty if that is the same as the name."),
    )
    parameters = JsonText(
        label=_("Parameters"),
        required=False,
        help_text=_('A JSON object that is sent as given, such as {"temperature": 0}.'),
    )
    max_concurrency = forms.IntegerField(
        label=_("Calls at once"), initial=32, help_text=_("Fewer are made while the provider answers 429.")
    )

    def __init__(self, *sent: Any, actor: Actor, model: ChatModel | None, **options: Any) -> None:
        super().__init__(*sent, **options)
        if model:
            del self.fields["name"]
            self.initial["parameters"] = model.parameters or None
            self.note_stored("api_key", model.has_api_key)

    def document(self) -> Json:
        data = super().document()
        return data | {"parameters": data["parameters"] or {}}


class RouterForm(ServiceForm):
    routes = True

    name = ModelForm.base_fields["name"]

    def __init__(self, *sent: Any, actor: Actor, model: ChatModel | None, **options: Any) -> None:
        super().__init__(*sent, **options)
        held = model.routes_to if model else []
        choices = [("", "–"), *((name, name) for name in sorted({*model_names(actor, routers=False), *held}))]
        if model:
            del self.fields["name"]
        for place in range(max(LEAST_PLACES, len(held) + 1)):
            self.fields[f"models__{place}"] = forms.ChoiceField(
                label=_("If that fails") if place else _("First try"), choices=choices, required=not place
            )
        self.initial.update({f"models__{place}": name for place, name in enumerate(held)})

    def document(self) -> Json:
        data = super().document()
        return data | {
            "provider": ROUTER,
            "models": list(dict.fromkeys(filter(None, data["models"].values()))),
        }
