from django.utils.translation import gettext as _

from runtime.json_schemas import violation
from runtime.placeholders import names_in
from runtime.prompts.binding import declared
from runtime.prompts.schemas import PromptContent
from runtime.versions.models import Version, Versioned, current_version, parent_of
from tenants.actors import Actor
from tenants.errors import Invalid
from tenants.schemas import Json


class Prompt(Versioned):
    prefix, capability = "prm", "prompts"

    current = current_version("PromptVersion")

    def prepare(self, actor: Actor, content: Json, previous: Json) -> Json:
        prompt = PromptContent.parse(content)
        variables = declared(prompt.variables)
        used = names_in(prompt.template) | set((prompt.variables or {}).get("required", []))
        if unknown := sorted(used - variables.keys()):
            raise Invalid(
                "variables",
                _("The variable %(name)s is used, but not declared under properties.") % {"name": unknown[0]},
            )
        for name, rule in variables.items():
            if "default" in rule and (problem := violation(rule, rule["default"])):
                raise Invalid(f"variables.properties.{name}.default", problem)
        return prompt.document()


class PromptVersion(Version):
    parent = parent_of(Prompt)
