"""Talking to one version of an agent from its page."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic_core import from_json

from runtime.agents.models import Agent
from runtime.agents.pins import pins_of
from runtime.credential_forms import Secret
from runtime.placeholders import as_text
from runtime.prompts.binding import declared
from runtime.prompts.rows import value_of
from runtime.tools.models import Tool
from runtime.turns.work import Turn
from runtime.versions.models import Version
from tenants.console.forms import ServiceForm, TextArea
from tenants.schemas import Json

MAX_PATHS = 8
_PLAIN_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class TryForm(ServiceForm):
    thread_id = forms.CharField(widget=forms.HiddenInput, required=False, empty_value=None)
    input = TextArea(label=_("Message"))

    def __init__(self, *sent: Any, agent: Agent, version: Version, **options: Any) -> None:
        super().__init__(*sent, **options)
        self.fixed = {"agent_id": agent.id, "agent_version": version.number}
        self.rules = declared(_variables(version.content))
        for name, rule in self.rules.items():
            self.fields[f"variables-{name}"] = _variable_field(name, rule)
        for name, secret in _tool_variables(agent, version.content).items():
            field = Secret(label=name) if secret else forms.CharField(label=name, required=False)
            self.fields[f"tool_variables-{name}"] = field

    @property
    def values(self) -> list[forms.BoundField]:
        return [field for field in self if "-" in field.name]

    def document(self) -> Json:
        data: Json = self.fixed | {"variables": {}, "tool_variables": {}}
        for key, text in self.cleaned_data.items():
            group, _dash, name = key.partition("-")
            if not name:
                data[key] = text
            elif text:
                data[group][name] = _value(self.rules[name], text) if group == "variables" else text
        return data


def turn_shown(turn: Turn) -> Json:
    """An external agent's tool calls are not among its messages, so they are listed apart."""
    exchange = turn.trace.details.get("exchange")
    return {
        "turn": turn.response,
        "said": turn.trace.messages,
        "withheld": turn.trace.details.get("withheld"),
        "exchange": exchange,
        "paths": _text_paths(exchange["response"]["body"]) if _answer_missed(turn) else [],
    }


def _answer_missed(turn: Turn) -> bool:
    """The agent replied, but nothing was read from its reply, or JSON was taken for the answer."""
    reply = turn.trace.details.get("exchange", {}).get("response")
    if not reply or reply["status"] >= 300 or "withheld" in turn.trace.details:
        return False
    return bool(turn.response.status != "completed" or turn.response.output_text.startswith(("{", "[")))


def _text_paths(body: str) -> list[tuple[str, str]]:
    """Where the body holds texts, longest first: one of them is likely the answer."""
    try:
        found = list(islice(_texts(from_json(body), ""), 1000))
    except ValueError:
        return []
    return sorted(found, key=lambda each: -len(each[1]))[:MAX_PATHS]


def _texts(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and value:
        yield path.removeprefix(".") or "@", value
    elif isinstance(value, list) and value:
        yield from _texts(value[-1], f"{path}[-1]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _texts(item, f"{path}.{key if _PLAIN_KEY.fullmatch(key) else json.dumps(key)}")


def _variables(content: Json) -> Json | None:
    if content["endpoint"]:
        return content["endpoint"]["variables"]
    prompts = pins_of(content | {"skills": []})
    return prompts[0].version.content["variables"] if prompts and prompts[0].version else None


def _value(rule: Json, text: str) -> Any:
    options = {as_text(option): option for option in rule.get("enum", ())}
    return options[text] if text in options else value_of(rule.get("type"), text)


def _variable_field(name: str, rule: Json) -> forms.Field:
    options = rule.get("enum") or ([True, False] if rule.get("type") == "boolean" else None)
    if options:
        choices = [("", ""), *((as_text(option), as_text(option)) for option in options)]
        return forms.ChoiceField(
            label=name, required=False, choices=choices, initial=as_text(rule.get("default"))
        )
    return forms.CharField(label=name, required=False, initial=as_text(rule.get("default")))


def _tool_variables(agent: Agent, content: Json) -> dict[str, bool]:
    """Each name that the agent's tools take, and whether it is secret."""
    home = (agent.source or agent).organisation_id
    tools = Tool.objects.filter(organisation_id=home, name__in=content["tools"] if content["model"] else [])
    names: dict[str, bool] = {}
    for variables in tools.values_list("variables", flat=True):
        for name, variable in variables.items():
            names[name] = names.get(name, False) or variable["secret"]
    return names
