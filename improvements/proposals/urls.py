from improvements.proposals.api import ProposalApi
from tenants.api.views import routes

api = routes("improvements/proposals", ProposalApi, "proposals")
