from django.urls import path

from runtime.agents import schemas, views
from runtime.agents.models import Agent
from runtime.versions.api import versioned_routes

api = versioned_routes(
    Agent,
    new=schemas.AgentIn,
    patch=schemas.AgentPatch,
    content=schemas.AgentContent,
    out=schemas.AgentOut,
    version_out=schemas.AgentVersionOut,
)

console = [*views.pages.routes(), path("agents/<id>/try", views.agent_try, name="agent-try")]
