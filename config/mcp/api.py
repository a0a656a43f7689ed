from django.http import HttpResponse
from rest_framework.request import Request

from tenants.api.documents import body_read
from tenants.api.views import ApiViewSet
from tenants.json_limits import need_few_values


class McpApi(ApiViewSet):
    for_people = False

    def create(self, request: Request) -> HttpResponse:
        from config.mcp.server import answer

        need_few_values(body := body_read(request._request))
        return answer(request._request, self.actor, body)
