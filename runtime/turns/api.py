from django.db.models import QuerySet
from rest_framework.decorators import action

from runtime.turns import schemas, services
from runtime.turns.models import Response, Thread, Trace
from tenants.api.views import ApiViewSet, endpoint


class ResponseApi(ApiViewSet):
    for_tokens = True

    @endpoint(query=schemas.ResponseFilter, lists=schemas.ResponseOut)
    def list(self, query: schemas.ResponseFilter) -> QuerySet[Response]:
        """List turns. `threads` reads the key's own and those of runs; `traces` reads all."""
        return services.spoken_list(self.actor, Response, query)

    @endpoint(body=schemas.TurnIn, returns=schemas.ResponseOut, status=201, also=("threads",))
    def create(self, body: schemas.TurnIn) -> Response:
        """Send a message to an agent, and wait for its answer."""
        turn = services.turn_make(self.actor, body)
        if turn.refusal:
            raise turn.refusal
        return turn.response

    @endpoint(returns=schemas.ResponseOut)
    def retrieve(self, id: str) -> Response:
        """Read a turn."""
        services.need_reader(self.actor)
        return Response.find(self.actor, id)

    @action(detail=True)
    @endpoint(returns=schemas.TraceOut, also=("traces",))
    def trace(self, id: str) -> Trace:
        """Read a turn's model and tool exchanges."""
        return services.trace_read(self.actor, id)

    @action(detail=True, methods=["post"])
    @endpoint(body=schemas.FeedbackIn, returns=schemas.ResponseOut, also=("threads",))
    def feedback(self, id: str, body: schemas.FeedbackIn) -> Response:
        """Rate a turn. A later rating replaces an earlier one."""
        return services.feedback_give(self.actor, id, body)


class ThreadApi(ApiViewSet):
    for_tokens = True

    @endpoint(query=schemas.ThreadFilter, lists=schemas.ThreadOut)
    def list(self, query: schemas.ThreadFilter) -> QuerySet[Thread]:
        """List conversations. `threads` reads the key's own and those of runs; `traces` reads all."""
        return services.spoken_list(self.actor, Thread, query)

    @endpoint(returns=schemas.WholeThreadOut)
    def retrieve(self, id: str) -> Thread:
        """Read a conversation with its turns."""
        services.need_reader(self.actor)
        return Thread.find(self.actor, id)
