from django.db.models import QuerySet

from tenants.api.views import ApiViewSet, endpoint
from tenants.audit.models import AuditEntry
from tenants.audit.schemas import AuditEntryOut, AuditFilter
from tenants.audit.services import audit_list


class AuditApi(ApiViewSet):
    capability = ("management",)
    for_people = False

    @endpoint(query=AuditFilter, lists=AuditEntryOut)
    def list(self, query: AuditFilter) -> QuerySet[AuditEntry]:
        """List who did what to which id."""
        return audit_list(self.actor, query)
