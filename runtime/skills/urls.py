from runtime.skills import schemas, views
from runtime.skills.models import Skill
from runtime.versions.api import versioned_routes

api = versioned_routes(
    Skill,
    new=schemas.SkillIn,
    patch=schemas.SkillContent,
    content=schemas.SkillContent,
    out=schemas.SkillOut,
    version_out=schemas.SkillVersionOut,
)

console = views.pages.routes()
