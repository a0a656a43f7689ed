from runtime.agents.content import content_prepare
from runtime.agents.pins import need_published_pins
from runtime.versions.models import Version, Versioned, current_version, parent_of
from tenants.actors import Actor
from tenants.schemas import Json


class Agent(Versioned):
    """Hosted (it has a `model`), external (an `endpoint`), or only seen in traffic (neither)."""

    prefix, capability = "agt", "agents"

    current = current_version("AgentVersion")

    class Meta(Versioned.Meta):
        default_permissions = ("edit", "publish")

    def prepare(self, actor: Actor, content: Json, previous: Json) -> Json:
        return content_prepare(actor, content, previous)

    def need_publishable(self, content: Json) -> None:
        need_published_pins(content)


class AgentVersion(Version):
    parent = parent_of(Agent)
