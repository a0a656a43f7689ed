from improvements.analyses.api import AnalysisApi
from tenants.api.views import routes

api = routes("improvements/analyses", AnalysisApi, "analyses")
