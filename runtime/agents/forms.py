from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from runtime.agents.fields import Patterns, in_order, pin_choices, pin_of, pin_value
from runtime.blocks.forms import BlockForm
from runtime.catalogue.services import model_names
from runtime.credential_forms import HeaderLines, Secret
from runtime.external.schemas import BUILT_IN
from runtime.external.services import credentials_described
from runtime.memory.models import MemoryStore
from runtime.placeholders import names_in
from runtime.prompts.models import Prompt
from runtime.prompts.rows import VariableRows, variables_field
from runtime.skills.models import Skill
from runtime.tools.models import Tool
from tenants.console.forms import PRIVATE_ADDRESS, Choices, JsonText, Lines, TextArea
from tenants.schemas import Json

NOT_HOSTED: Json = {"model": None, "prompt": None, "skills": [], "memory_store": None, "tool_search": False}


def _optional(label: Any, help_text: Any = "", **attributes: str) -> forms.CharField:
    widget = forms.TextInput({"spellcheck": "false", **attributes})
    return forms.CharField(label=label, help_text=help_text, required=False, empty_value=None, widget=widget)


class AgentForm(BlockForm):
    name = forms.CharField(label=_("Name"))
    purpose = TextArea(
        label=_("Purpose"),
        required=False,
        empty_value=None,
        help_text=_("What it is for. Analyses hold its traffic against this; the model never sees it."),
    )
    instructions = TextArea(label=_("Instructions"), required=False, empty_value=None, tall=True)
    live_checks = Patterns(
        label=_("Live checks"),
        help_text=_("One RE2 pattern to a line. A hit withholds the answer and fails the turn."),
    )

    def adapt(self) -> None:
        self.fields["live_checks"].held = self.content.get("live_checks", [])  # type: ignore[attr-defined]


class HostedForm(AgentForm):
    hosted = True

    model = forms.ChoiceField(label=_("Model"))
    prompt = forms.TypedChoiceField(
        label=_("Prompt"),
        required=False,
        coerce=pin_of,
        empty_value=None,
        help_text=_("It comes before the instructions, with its variables filled in."),
    )
    tools = Choices(label=_("Tools"), required=False)
    tool_search = forms.BooleanField(
        label=_("Search for tools"),
        required=False,
        help_text=_("The model starts with only search_tools, and gets the tools that it finds."),
    )
    skills = Choices(label=_("Skills"), required=False)
    memory_store = forms.TypedChoiceField(label=_("Memory"), required=False, empty_value=None)

    def adapt(self) -> None:
        super().adapt()
        actor = self.actor
        held: Json = {**NOT_HOSTED, "tools": [], **self.content}
        prompts = [held["prompt"]] if held["prompt"] else []
        self.initial["prompt"] = "".join(map(pin_value, prompts))
        self.initial["skills"] = list(map(pin_value, held["skills"]))
        tools = {*Tool.visible_to(actor).values_list("name", flat=True), *held["tools"]}
        models = {*model_names(actor), held["model"]}
        stores = MemoryStore.visible_to(actor).order_by("name").values_list("id", "name")
        choices: Json = {
            "model": [(name, name) for name in sorted(filter(None, models))],
            "prompt": [("", _("None")), *pin_choices(actor, Prompt, prompts)],
            "tools": [(name, name) for name in sorted(tools)],
            "skills": pin_choices(actor, Skill, held["skills"]),
            "memory_store": [("", _("None")), *stores],
        }
        for name, offered in choices.items():
            self.fields[name].choices = offered  # type: ignore[attr-defined]

    def document(self) -> Json:
        data = super().document()
        tools = in_order(data["tools"], self.content.get("tools", []))
        skills = in_order(data["skills"], self.initial["skills"])
        return data | {"endpoint": None, "tools": tools, "skills": list(map(pin_of, skills))}


class ExternalForm(AgentForm):
    endpoint__url = _optional(_("URL"), PRIVATE_ADDRESS, inputmode="url")
    endpoint__api_key = Secret(
        label=_("API key"),
        help_text=_("Sent as a bearer token. It is stored encrypted, and never shown again."),
    )
    endpoint__protocol = forms.ChoiceField(
        label=_("Protocol"),
        choices=[
            ("openai", _("Chat Completions: it is sent the conversation so far")),
            ("http", _("JSON: it is sent the request below")),
        ],
    )
    endpoint__request = JsonText(
        label=_("Request"),
        required=False,
        help_text=_(
            "The body, with {{input}}, {{messages}}, {{thread_id}} or {{thread_uuid}}. "
            "For Chat Completions, only further fields."
        ),
    )
    endpoint__answer_path = _optional(
        _("Where the answer is"), _("A JMESPath expression. Not sure? Save and try: the response is shown.")
    )
    endpoint__tool_calls_path = _optional(
        _("Where the tool calls are"),
        _("A JMESPath expression for a list of calls or of messages. Checks on tools need it."),
    )
    endpoint__model = _optional(_("Model to ask for"), placeholder="agent")
    endpoint__reports_tool_calls = forms.BooleanField(
        label=_("Its message lists the tools that it called"), required=False
    )
    endpoint__headers = HeaderLines(label=_("Headers"), help_text=_("One to a line. Stored encrypted."))
    endpoint__preview_hosts = Lines(
        label=_("Preview hosts"),
        required=False,
        help_text=_(
            "Other hosts that a run may send the key and the headers to, such as *.preview.example.com."
        ),
    )
    tools = Lines(label=_("Tools"), required=False, help_text=_("Their names, one to a line."))

    def adapt(self) -> None:
        super().adapt()
        endpoint = self.content.get("endpoint") or {}
        stored = credentials_described(self.content.get("credentials"))
        self.fields["endpoint__variables"] = variables_field(endpoint.get("variables"), label=_("Variables"))
        # An agent that is only seen in traffic can be described without being reachable.
        self.fields["endpoint__url"].required = not self.row or bool(endpoint or self.content["model"])
        self.fields["endpoint__url"].widget.attrs["placeholder"] = self.initial.get("example_url", "")
        self.note_stored("endpoint__api_key", stored["has_key"])
        self.note_stored("endpoint__headers", stored["header_names"])
        if stored["credentials_lost"]:
            self.note_lost("endpoint__api_key")

    def document(self) -> Json:
        data = super().document()
        endpoint = data["endpoint"]
        if isinstance(rows := self.fields["endpoint__variables"], VariableRows):
            used = names_in([endpoint["url"], endpoint["request"]]) - set(BUILT_IN)
            endpoint["variables"] = rows.completed(endpoint["variables"], used)
        if endpoint["protocol"] == "http":
            endpoint["reports_tool_calls"] &= bool(endpoint["tool_calls_path"])
        return data | NOT_HOSTED | {"endpoint": endpoint if endpoint["url"] else None}
