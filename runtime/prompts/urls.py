from runtime.prompts import schemas, views
from runtime.prompts.models import Prompt
from runtime.versions.api import versioned_routes

api = versioned_routes(
    Prompt,
    new=schemas.PromptIn,
    patch=schemas.PromptPatch,
    content=schemas.PromptContent,
    out=schemas.PromptOut,
    version_out=schemas.PromptVersionOut,
)

console = views.pages.routes()
