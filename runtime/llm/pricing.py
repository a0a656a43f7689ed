"""What a call cost, and what it may cost. Unknown is None, never zero."""

from decimal import Decimal

from pydantic_core import to_json

from runtime.llm.providers.anthropic import DEFAULT_MAX_TOKENS
from runtime.llm.types import Connection, Request, Usage

MILLION = 1_000_000
CACHE_WRITE_FACTOR = Decimal("1.25")
# Prose has about four bytes to a token; code, numbers and other scripts have fewer.
BYTES_PER_TOKEN = 2
_LIMITS = ("max_completion_tokens", "max_output_tokens", "max_tokens")


def cost(connection: Connection, usage: Usage | None) -> Decimal | None:
    fresh_price, output_price = connection.input_price, connection.output_price
    if fresh_price is None or output_price is None:
        return None
    if usage is None:
        return None if fresh_price or output_price else Decimal(0)
    cached_price = fresh_price if connection.cached_input_price is None else connection.cached_input_price
    fresh = max(usage.input_tokens - usage.cached_input_tokens - usage.cache_write_tokens, 0)
    written = usage.cache_write_tokens * (CACHE_WRITE_FACTOR if connection.provider == "anthropic" else 1)
    input_cost = (fresh + written) * fresh_price + usage.cached_input_tokens * cached_price
    return (input_cost + usage.output_tokens * output_price) / MILLION


def estimate(connection: Connection, request: Request) -> Decimal | None:
    """Errs high: a short count of bytes to a token, no cache, and the whole output limit."""
    size = len(to_json([request.system, request.messages, request.tools, request.schema]))
    limits = [value for name in _LIMITS if isinstance(value := connection.parameters.get(name), int)]
    output = next((limit for limit in limits if limit > 0), DEFAULT_MAX_TOKENS)
    return cost(connection, Usage(size // BYTES_PER_TOKEN + 1, output))
