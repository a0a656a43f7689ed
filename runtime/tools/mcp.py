"""MCP servers, through the official SDK. Importing it takes about a second, so import this module late."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import httpx2
from django.conf import settings
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from pydantic_core import to_json

from tenants import outbound
from tenants.outbound import OutboundError
from tenants.redaction import header_secrets, redact_text
from tenants.schemas import Json

MAX_TOOLS = 1000
MAX_PAGES = 200
# The SDK logs its URL and follows some redirects, so it never learns the real one or the credentials.
_STAND_IN_URL = "http://connector.invalid/mcp"
_HIDDEN_HEADERS = {"host", "location", "content-length", "content-encoding", "accept-encoding", "connection"}


async def list_tools(url: str, headers: dict[str, str]) -> list[Json]:
    """Each as `{name, description, parameters}`. Raises OutboundError."""
    tools: dict[str, Json] = {}
    seen: set[str | None] = set()
    cursor = None
    async with _connected(url, headers) as client:
        while cursor not in seen and len(tools) <= MAX_TOOLS and len(seen) <= MAX_PAGES:
            seen.add(cursor)
            page = await client.list_tools(cursor=cursor)
            tools |= {tool.name: _declaration(tool) for tool in page.tools}
            cursor = page.next_cursor
    if len(tools) > MAX_TOOLS or len(seen) > MAX_PAGES:
        raise OutboundError(
            f"The MCP server lists more than {MAX_TOOLS} tools or {MAX_PAGES} pages", True, False
        )
    return list(tools.values())


async def call_tool(url: str, headers: dict[str, str], name: str, arguments: Json) -> tuple[str, bool]:
    """The result as text, and whether the server marked it as an error. Raises OutboundError."""
    async with _connected(url, headers) as client:
        result = await client.call_tool(name, arguments)
    if not result.content and result.structured_content is not None:
        return to_json(result.structured_content).decode(), result.is_error
    return "\n".join(map(_block_text, result.content)), result.is_error


def _declaration(tool: Any) -> Json:
    return {"name": tool.name, "description": tool.description or "", "parameters": tool.input_schema}


def _block_text(block: Any) -> str:
    if block.type == "resource_link":
        return f"{block.name}: {block.uri}"
    return getattr(getattr(block, "resource", block), "text", f"[{block.type} left out]")


@asynccontextmanager
async def _connected(url: str, headers: dict[str, str]) -> AsyncIterator[Client]:
    transport = _Transport(url, headers)
    try:
        async with asyncio.timeout(settings.TOOL_TIMEOUT), httpx2.AsyncClient(transport=transport) as http:
            stream = streamable_http_client(_STAND_IN_URL, http_client=http, max_sse_event_size=None)
            async with Client(stream, validate_tool_results=False, cache=None) as client:
                yield client
    except Exception as error:  # The SDK raises many kinds, wrapped in groups.
        reason = redact_text(_reason(error, transport), header_secrets(headers))
        raise OutboundError(reason, True, False) from None


def _reason(error: BaseException, transport: "_Transport") -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"The MCP server timed out: no complete answer in {settings.TOOL_TIMEOUT:g} seconds"
    if transport.failure:
        return transport.failure
    status = f" (HTTP {transport.status})" if transport.status >= 300 else ""
    return f"The MCP server failed{status}: {error if isinstance(error, MCPError) else 'unreadable answer'}"


class _Transport(httpx2.AsyncBaseTransport):
    """Sends the SDK's requests through the outbound client, with its address guard and size limit."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self.url, self.headers = url, headers
        self.status, self.failure = 0, ""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.method == "GET" and "last-event-id" not in request.headers:
            return httpx2.Response(405)  # The standing stream is for notices, which nobody here awaits.
        headers = outbound.with_defaults(_passed(request.headers), self.headers)
        stack, body = AsyncExitStack(), await request.aread()
        opening = outbound.opened(
            request.method, self.url, body=body or None, headers=headers, timeout=settings.TOOL_TIMEOUT
        )
        try:
            response = await stack.enter_async_context(opening)
        except OutboundError as error:
            self.failure = error.reason
            raise
        if request.method == "POST":
            self.status = response.status
        return httpx2.Response(
            response.status, headers=_passed(response.headers), stream=_Body(self, response, stack)
        )


class _Body(httpx2.AsyncByteStream):
    def __init__(self, transport: _Transport, response: Any, stack: AsyncExitStack) -> None:
        self.transport, self.response, self.stack = transport, response, stack

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async with self.stack:
                async for chunk in outbound.chunks(self.response):
                    yield chunk
        except OutboundError as error:
            self.transport.failure = error.reason
            raise

    async def aclose(self) -> None:
        await self.stack.aclose()


def _passed(headers: Any) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() not in _HIDDEN_HEADERS}
