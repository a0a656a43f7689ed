from evaluations.runs.api import RunApi
from tenants.api.views import routes

api = routes("evaluations/<id>/runs", RunApi, "runs")
