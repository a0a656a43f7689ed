from rest_framework.decorators import action

from tenants.api.views import ApiViewSet, endpoint
from tenants.organisations.children import actor_below
from tenants.subjects.schemas import TokenIn, TokenOut
from tenants.subjects.services import subject_erase
from tenants.subjects.tokens import token_create


class SubjectApi(ApiViewSet):
    for_people = False
    lookup_value_converter = "path"  # A person's id is the caller's own, and may hold a slash.

    @endpoint(status=204, also=("management",))
    def destroy(self, id: str) -> None:
        """Erase a person: their conversations, traces, memory and texts in run results."""
        subject_erase(self.actor, id)

    @action(["post"], detail=True)
    @endpoint(body=TokenIn, returns=TokenOut, status=201, also=("threads",))
    def tokens(self, id: str, body: TokenIn) -> TokenOut:
        """Make a short-lived token that can only make and read this person's turns."""
        return token_create(self.actor, id, body)


class ChildSubjectApi(ApiViewSet):
    capability = ("management",)
    for_people = False
    lookup_value_converter = SubjectApi.lookup_value_converter

    @endpoint(status=204)
    def destroy(self, child_id: str, id: str) -> None:
        """Erase a person in an organisation directly below the caller's, where ids are that one's own."""
        subject_erase(actor_below(self.actor, child_id), id)
