from evaluations.suites import schemas
from evaluations.suites.api import ScenarioApi
from evaluations.suites.models import Suite
from runtime.versions.api import versioned_routes
from tenants.api.views import routes

api = [
    *versioned_routes(
        Suite,
        new=schemas.SuiteIn,
        patch=schemas.SuitePatch,
        content=schemas.SuiteContent,
        out=schemas.SuiteOut,
        version_out=schemas.SuiteVersionOut,
        needs=("agents",),
    ),
    *routes("evaluations/<id>/scenarios", ScenarioApi, "scenarios"),
]
