from django.urls import path

from improvements.trials import views
from improvements.trials.api import TrialApi
from tenants.api.views import routes

api = routes("improvements/proposals", TrialApi, "trials")
console = [
    path("proposals/<id>/proof", views.proof, name="proposal-proof"),
    path("proposals/<id>/trial", views.trial_start, name="proposal-trial"),
]
