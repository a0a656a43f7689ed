"""Calls a tool. Whatever goes wrong is a result that the model can read, never an exception."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from django.conf import settings
from pydantic_core import to_json
from yarl import URL

from runtime.json_schemas import Undecidable, mismatch
from runtime.placeholders import PLACEHOLDER, as_text, fill_header, fill_url, names_in
from runtime.tools.failures import MAX_REASON, failure
from tenants import outbound
from tenants.redaction import header_secrets, redact_text
from tenants.schemas import Json

MAX_RESULT = 200_000


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """`http` is `{url, method}`; `variables` is `{name: {secret}}`; `headers` are in the clear."""

    name: str
    description: str
    parameters: Json
    http: Json | None = None
    connector_url: str | None = None
    remote_name: str | None = None
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    variables: Json = field(default_factory=dict)

    @property
    def declaration(self) -> Json:
        """What a model is told. Providers refuse a schema that does not say that it is an object."""
        parameters = {"type": "object"} | self.parameters
        return {"name": self.name, "description": self.description, "parameters": parameters}


@dataclass(frozen=True, slots=True)
class ToolResult:
    content: str
    error: str | None = None

    @classmethod
    def failed(cls, reason: str) -> Self:
        return cls(f"Error: {reason}", reason[:MAX_REASON])


def arguments_error(spec: ToolSpec, arguments: Any) -> str | None:
    if not isinstance(arguments, dict):
        return "The arguments are not a JSON object"
    try:
        problem = mismatch(spec.parameters, arguments)
    except Undecidable as error:
        # An MCP server checks its own schema, also the parts that we cannot (a look-ahead, say).
        return None if spec.connector_url else str(error)
    return problem and f"The arguments do not fit the tool's schema: {problem}"


async def call(
    spec: ToolSpec, arguments: Json, variables: Json, beside: Iterable[ToolSpec] = ()
) -> ToolResult:
    """Never retried: the first attempt may have had its effect.

    Tools often share a server, so what any tool `beside` this one holds secret is masked as well.
    """
    values = {name: variables[name] for name in spec.variables if name in variables}
    hidden = {name for tool in (spec, *beside) for name, rule in tool.variables.items() if rule.get("secret")}
    secrets = [as_text(value) for name, value in variables.items() if name in hidden]
    try:
        url, headers = _destination(spec, values)
    except ValueError as error:
        return ToolResult.failed(str(error))
    secrets += _written_secrets(spec.headers)
    try:
        return _shown(await _dispatch(spec, url, headers, arguments), secrets)
    except outbound.OutboundError as error:
        return _shown(ToolResult.failed(error.reason), secrets)


def _written_secrets(headers: dict[str, str]) -> list[str]:
    """Judged before filling in, so that a value such as an order number stays readable."""
    fixed = {name: value for name, value in headers.items() if not names_in(value)}
    beside_variables = [
        {name: word}
        for name, value in headers.items()
        if names_in(value)
        for word in re.split(r'[\s;,:&"]+|\b[a-z_]+=', PLACEHOLDER.sub(" ", value))
    ]
    return [secret for each in (fixed, *beside_variables) for secret in header_secrets(each)]


def _destination(spec: ToolSpec, values: Json) -> tuple[str, dict[str, str]]:
    url = spec.http["url"] if spec.http else spec.connector_url
    if url is None:
        raise ValueError(f"The tool {spec.name} is only a declaration: it has no URL, so it needs a mock")
    if missing := sorted(names_in([url, spec.headers]) - values.keys()):
        raise ValueError(f"The tool {spec.name} needs the tool variable {', '.join(missing)}")
    return fill_url(url, values), {name: fill_header(value, values) for name, value in spec.headers.items()}


async def _dispatch(spec: ToolSpec, url: str, headers: dict[str, str], arguments: Json) -> ToolResult:
    if spec.http:
        return await _request(spec.http.get("method") or "POST", url, headers, arguments)
    from runtime.tools.mcp import call_tool

    content, is_error = await call_tool(url, headers, spec.remote_name or spec.name, arguments)
    return ToolResult(content, (content or "The tool reported an error") if is_error else None)


async def _request(method: str, url: str, headers: dict[str, str], arguments: Json) -> ToolResult:
    body: bytes | None = to_json(arguments)
    if method == "GET":
        url, body = str(URL(url).extend_query(_query(arguments))), None
    else:
        headers = outbound.with_defaults(headers, outbound.JSON_HEADERS)
    answer = await outbound.send(method, url, body=body, headers=headers, timeout=settings.TOOL_TIMEOUT)
    if answer.ok:
        return ToolResult(answer.text)
    reason = f"The tool answered {answer.status}: {answer.text}".removesuffix(": ")
    return ToolResult(f"Error: {reason}", reason)


def _query(arguments: Json) -> list[tuple[str, str]]:
    lists = {name: value if isinstance(value, list) else [value] for name, value in arguments.items()}
    return [(name, as_text(item)) for name, items in lists.items() for item in items if item is not None]


def _shown(result: ToolResult, secrets: list[str]) -> ToolResult:
    """Masks before it cuts, or half a secret could stay."""
    content = redact_text(result.content, secrets)
    error = redact_text(result.error, secrets)[:MAX_REASON] if result.error else failure(content)
    if len(content) > MAX_RESULT:
        content = f"{content[:MAX_RESULT]}\n[Cut off: the result had {len(content)} characters]"
    return ToolResult(content, error)
