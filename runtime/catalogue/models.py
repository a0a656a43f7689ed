from django.db import models

from tenants.actors import Actor
from tenants.columns import Document, Euros, Id, Text, Texts
from tenants.owned import Owned

ROUTER = "router"


class ChatModel(Owned):
    """A model of the organisation, or a router over some of them. Prices are per million tokens."""

    prefix = "mdl"
    from_deployment = False  # True on the unsaved rows that stand for the models in the environment.

    name = Text()
    provider = Id()
    base_url = Text(null=True)
    sealed_key = Text(null=True)
    upstream_model = Text(null=True)
    parameters = Document(default=dict)
    input_price_eur = Euros(null=True)
    cached_input_price_eur = Euros(null=True)
    output_price_eur = Euros(null=True)
    max_concurrency = models.PositiveIntegerField(default=32)
    routes_to = Texts()

    class Meta(Owned.Meta):
        verbose_name = "model"
        constraints = [models.UniqueConstraint(fields=["organisation", "name"], name="model_name")]

    def __str__(self) -> str:
        return str(self.name)

    @classmethod
    def reach(cls, actor: Actor) -> models.Q:
        return actor.allowed("models")

    @property
    def has_api_key(self) -> bool:
        return self.sealed_key is not None

    @property
    def shown_url(self) -> str | None:
        """The deployment's address is not a tenant's business, and may hold a credential."""
        return None if self.from_deployment else self.base_url
