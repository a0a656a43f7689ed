from django.db.models import QuerySet

from tenants.api.views import ApiViewSet, endpoint
from tenants.usage.models import UsageLine
from tenants.usage.schemas import UsageFilter, UsageLineOut


class UsageApi(ApiViewSet):
    for_people = False

    @endpoint(query=UsageFilter, lists=UsageLineOut)
    def list(self, query: UsageFilter) -> QuerySet[UsageLine]:
        """List model calls and analyses. Without `management`, a key sees only its own."""
        return UsageLine.visible_to(self.actor).filter(**query.filters())
