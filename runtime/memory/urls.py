from runtime.memory.api import MemoryApi, StoreApi
from tenants.api.views import routes

api = [*routes("memory-stores", StoreApi), *routes("memory", MemoryApi)]
