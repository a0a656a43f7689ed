"""What the rest of the product says to a model and hears back, whatever the provider.

A message has the Chat Completions shape, with two optional additions that are never sent as such:
`is_error` on a tool result, and `native` on an assistant message, which holds the provider's own
blocks (thinking, signatures) so that they can go back untouched.
"""

from dataclasses import dataclass, field
from decimal import Decimal

from tenants.schemas import Json

Message = Json


@dataclass(slots=True)
class Usage:
    """`input_tokens` is the whole input: the cached and cache-writing tokens are part of it."""

    input_tokens: int
    output_tokens: int
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Connection:
    """One reachable model. Prices are in euros per million tokens."""

    id: str
    name: str
    provider: str
    base_url: str | None
    upstream_model: str
    api_key: str | None = field(default=None, repr=False)
    parameters: Json = field(default_factory=dict)
    input_price: Decimal | None = None
    cached_input_price: Decimal | None = None
    output_price: Decimal | None = None
    max_concurrency: int = 32
    trusted: bool = False  # Set by the operator of the deployment, so it may be a private address.


@dataclass(slots=True)
class Request:
    """`tools` are `{name, description, parameters}`. `schema` asks for structured output.

    It keeps to what every provider enforces: closed objects, all fields required, no bounds.
    """

    messages: list[Message]
    system: str | None = None
    tools: list[Json] = field(default_factory=list)
    schema: Json | None = None


@dataclass(slots=True)
class Reply:
    """`stop` is `stop`, `tool_calls`, `length`, `refusal` or `content_filter`.

    `seconds` is the successful attempt alone, without any wait for a slot or a retry.
    """

    message: Message
    stop: str
    usage: Usage | None
    seconds: float

    @property
    def text(self) -> str:
        return self.message.get("content") or ""


class ModelError(Exception):
    """No usable reply. `fatal` means that later calls will fare no better (no quota, a wrong key).

    `spent` means that the model was at work all the same, so the provider may charge for it.
    """

    def __init__(
        self, reason: str, *, fatal: bool = False, usage: Usage | None = None, spent: bool = False
    ) -> None:
        super().__init__(reason)
        self.reason, self.fatal, self.usage, self.spent = reason, fatal, usage, spent
