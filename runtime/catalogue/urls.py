from runtime.catalogue.api import ModelApi
from tenants.api.views import routes

api = routes("models", ModelApi)
