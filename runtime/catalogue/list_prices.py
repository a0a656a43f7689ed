"""Published prices of well-known models, from the table that genai-prices ships. Nothing is fetched."""

from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from django.utils import timezone

COLUMNS = {
    "input_price_eur": "input_mtok",
    "cached_input_price_eur": "cache_read_mtok",
    "output_price_eur": "output_mtok",
}


class ListPrice(NamedTuple):
    """`dollars` per million tokens, by our column. With `tiered`, long requests cost more than this."""

    provider: str
    model: str
    dollars: dict[str, Decimal | None]
    tiered: bool

    def euros(self, rate: Decimal) -> dict[str, Decimal | None]:
        return {column: price and round(price * rate, 6) for column, price in self.dollars.items()}


def list_price(model: str, base_url: str | None) -> ListPrice | None:
    """By the address where that names a provider, else by the model's maker, as behind a gateway."""
    from genai_prices.data_snapshot import get_snapshot

    for url in (base_url or None, None):
        with suppress(LookupError):
            provider, found = get_snapshot().find_provider_model(model, None, None, url)
            return _priced(provider.name, found.id, found.get_prices(timezone.now()))
    return None


def _priced(provider: str, model: str, prices: Any) -> ListPrice | None:
    listed = {column: getattr(prices, name, None) for column, name in COLUMNS.items()}
    if listed["input_price_eur"] is None or listed["output_price_eur"] is None:
        return None
    dollars = {column: getattr(price, "base", price) for column, price in listed.items()}
    return ListPrice(provider, model, dollars, dollars != listed)
