from runtime.turns.api import ResponseApi, ThreadApi
from tenants.api.views import routes

api = [*routes("responses", ResponseApi), *routes("threads", ThreadApi)]
