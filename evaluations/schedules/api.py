from django.db.models import QuerySet
from rest_framework.decorators import action

from evaluations.schedules import services
from evaluations.schedules.models import Firing, Schedule
from evaluations.schedules.schemas import FiringOut, ScheduleFilter, ScheduleIn, ScheduleOut, SchedulePatch
from evaluations.suites.models import NEEDS
from tenants.api.views import ApiViewSet, endpoint


class ScheduleApi(ApiViewSet):
    capability = ("schedules",)

    @endpoint(query=ScheduleFilter, lists=ScheduleOut)
    def list(self, query: ScheduleFilter) -> QuerySet[Schedule]:
        """List the schedules."""
        return services.schedule_list(self.actor).filter(**query.filters())

    @endpoint(body=ScheduleIn, returns=ScheduleOut, status=201, also=(*NEEDS, "threads"))
    def create(self, body: ScheduleIn) -> Schedule:
        """Run an evaluation on a clock."""
        return services.schedule_create(self.actor, body)

    @endpoint(returns=ScheduleOut)
    def retrieve(self, id: str) -> Schedule:
        """Read a schedule."""
        return services.schedule_read(self.actor, id)

    @endpoint(body=SchedulePatch, returns=ScheduleOut, also=(*NEEDS, "threads"))
    def partial_update(self, id: str, body: SchedulePatch) -> Schedule:
        """Change, pause or resume a schedule."""
        return services.schedule_update(self.actor, id, body)

    @endpoint(status=204)
    def destroy(self, id: str) -> None:
        """Delete a schedule. Its runs stay."""
        services.schedule_delete(self.actor, id)

    @action(detail=True)
    @endpoint(lists=FiringOut)
    def firings(self, id: str) -> QuerySet[Firing]:
        """List what came of the latest due moments: started, skipped or refused."""
        return services.schedule_read(self.actor, id).firings.all()
