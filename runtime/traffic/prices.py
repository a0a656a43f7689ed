"""What traced model calls cost, by the prices of the organisation's own models."""

import re
from decimal import Decimal

from runtime.catalogue.connections import connection_of
from runtime.catalogue.models import ROUTER, ChatModel
from runtime.llm.pricing import cost
from runtime.llm.types import Usage
from tenants.organisations.models import Organisation

# Providers answer with a dated snapshot of the model that was asked for.
_SNAPSHOT = re.compile(r"-\d{4}-?\d\d-?\d\d$")


class Prices:
    def __init__(self, organisation: Organisation) -> None:
        models = list(
            ChatModel.objects.filter(organisation=organisation).exclude(provider=ROUTER).order_by("id")
        )
        for model in models:
            model.sealed_key = None  # A price needs no credential.
        priced = [each for each in map(connection_of, models) if cost(each, Usage(0, 0)) is not None]
        self._by_name = {each.upstream_model: each for each in priced} | {each.name: each for each in priced}

    def of(self, model: str | None, usage: Usage | None) -> Decimal | None:
        connection = self._by_name.get(model or "") or self._by_name.get(_SNAPSHOT.sub("", model or ""))
        return cost(connection, usage) if connection else None
