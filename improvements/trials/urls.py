from improvements.trials.api import TrialApi
from tenants.api.views import routes

api = routes("improvements/proposals", TrialApi, "trials")
