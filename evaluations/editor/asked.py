"""The variables that a suite's agents ask for, so that the editor can offer those that are missing."""

from django.db.models import Q

from evaluations.editor.forms import PairForm
from runtime.agents.models import Agent
from runtime.prompts.binding import declared
from runtime.prompts.models import PromptVersion
from runtime.tools.models import Tool, secret_variables
from tenants.actors import Actor
from tenants.schemas import Json

_TYPES = {"number": "number", "integer": "number", "boolean": "boolean"}


def variables_asked(agents: list[Agent], given: list[PairForm]) -> list[Json]:
    asked: dict[str, Json] = {}
    for schema in _schemas(agents):
        for name, rule in declared(schema).items():
            offer = asked.setdefault(name, {"name": name, "type": _TYPES.get(str(rule.get("type")), "text")})
            if name in schema.get("required", []) and "default" not in rule:
                offer["required"] = True
    return _missing(list(asked.values()), given)


def tool_variables_asked(actor: Actor, agents: list[Agent], given: list[PairForm]) -> list[Json]:
    tools = Tool.visible_to(actor).filter(
        name__in={name for agent in agents for name in agent.content["tools"]}
    )
    names = {name for variables in tools.values_list("variables", flat=True) for name in variables}
    names -= secret_variables(actor.organisation) if names else set()
    return _missing([{"name": name, "type": "text"} for name in sorted(names)], given)


def _schemas(agents: list[Agent]) -> list[Json]:
    contents = [agent.content for agent in agents]
    pins = [Q(parent_id=pin["id"], number=pin["version"]) for each in contents if (pin := each["prompt"])]
    prompts = PromptVersion.objects.filter(Q(*pins, _connector=Q.OR)) if pins else []
    declaring = [prompt.content for prompt in prompts] + [each["endpoint"] or {} for each in contents]
    return [each["variables"] for each in declaring if each.get("variables")]


def _missing(offers: list[Json], given: list[PairForm]) -> list[Json]:
    names = {pair.name.strip() for pair in given}
    return [offer for offer in offers if offer["name"] not in names]
