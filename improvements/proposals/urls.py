from django.urls import path

from improvements.proposals import views
from improvements.proposals.api import ProposalApi
from tenants.api.views import routes

api = routes("improvements/proposals", ProposalApi, "proposals")

console = [
    path("proposals", views.proposal_list, name="proposals"),
    path("proposals/<id>", views.proposal_page, name="proposal"),
    path("proposals/<id>/preview", views.proposal_preview, name="proposal-preview"),
]
