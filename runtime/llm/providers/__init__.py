"""One module per protocol. Each has `BASE_URL`, `PATH`, `headers`, `body`, `message` and `usage`."""

from types import ModuleType

from runtime.llm.providers import anthropic, openai, openai_responses

PROVIDERS: dict[str, ModuleType] = {
    "openai": openai,
    "openai_responses": openai_responses,
    "anthropic": anthropic,
}
