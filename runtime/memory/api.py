from django.db.models import QuerySet

from runtime.memory import services
from runtime.memory.models import Memory, MemoryStore
from runtime.memory.schemas import MemoryFilter, MemoryIn, MemoryOut, MemoryPatch, StoreIn, StoreOut
from tenants.api.views import ApiViewSet, endpoint


class StoreApi(ApiViewSet):
    capability = ("memory",)

    @endpoint(lists=StoreOut)
    def list(self) -> QuerySet[MemoryStore]:
        """List the memory stores."""
        return MemoryStore.visible_to(self.actor)

    @endpoint(body=StoreIn, returns=StoreOut, status=201)
    def create(self, body: StoreIn) -> MemoryStore:
        """Make a memory store."""
        return services.store_create(self.actor, body)

    @endpoint(returns=StoreOut)
    def retrieve(self, id: str) -> MemoryStore:
        """Read a memory store."""
        return MemoryStore.find(self.actor, id)

    @endpoint(body=StoreIn, returns=StoreOut)
    def partial_update(self, id: str, body: StoreIn) -> MemoryStore:
        """Rename a memory store."""
        return services.store_rename(self.actor, id, body)

    @endpoint(status=204)
    def destroy(self, id: str) -> None:
        """Delete a memory store and its records, if no agent's latest version uses it."""
        services.store_delete(self.actor, id)


class MemoryApi(ApiViewSet):
    capability = ("memory",)

    @endpoint(query=MemoryFilter, lists=MemoryOut)
    def list(self, query: MemoryFilter) -> QuerySet[Memory]:
        """List memory records."""
        return Memory.visible_to(self.actor).filter(**query.filters())

    @endpoint(body=MemoryIn, returns=MemoryOut, status=201)
    def create(self, body: MemoryIn) -> Memory:
        """Add a record. Without a subject it is shared."""
        return services.memory_create(self.actor, body)

    @endpoint(returns=MemoryOut)
    def retrieve(self, id: str) -> Memory:
        """Read a record."""
        return Memory.find(self.actor, id)

    @endpoint(body=MemoryPatch, returns=MemoryOut)
    def partial_update(self, id: str, body: MemoryPatch) -> Memory:
        """Change a record's text or kind. Whose it is stays."""
        return services.memory_update(self.actor, id, body)

    @endpoint(status=204)
    def destroy(self, id: str) -> None:
        """Delete a record."""
        services.memory_delete(self.actor, id)
