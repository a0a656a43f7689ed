"""The one client for URLs that a tenant types: models, tools, external agents and webhooks."""

import asyncio
import re
import socket
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any

from django.conf import settings
from django.utils.translation import gettext
from pydantic import AfterValidator, Field, StringConstraints
from yarl import URL

from tenants.addresses import is_listed, is_permitted
from tenants.redaction import redact, redact_text

if TYPE_CHECKING:
    from aiohttp import ClientResponse, ClientSession, ClientTimeout

MAX_BYTES = 16 * 2**20
CONNECT_SECONDS = 10
# Below the five seconds after which Node and uvicorn hang up, so a call rarely meets a closing socket.
KEEP_ALIVE_SECONDS = 4
JSON_HEADERS = {"Content-Type": "application/json"}

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,200}")
_HEADER_VALUE = re.compile(r"[\t -~]{0,8192}")
_FRAMING_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "upgrade"}


@dataclass(slots=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", errors="replace")


class OutboundError(Exception):
    """No answer. `started` is false only when the request surely did not reach the server."""

    def __init__(self, reason: str, started: bool, retryable: bool) -> None:
        super().__init__(reason)
        self.reason, self.started, self.retryable = reason, started, retryable


async def send(
    method: str,
    url: str,
    *,
    body: bytes | None,
    headers: Mapping[str, str],
    timeout: float,
    trusted: bool = False,
    secrets: Sequence[str] = (),
) -> Answer:
    try:
        async with opened(method, url, body=body, headers=headers, timeout=timeout, trusted=trusted) as reply:
            content = b"".join([chunk async for chunk in chunks(reply)])
    except OutboundError as error:
        raise OutboundError(redact_text(error.reason, secrets), error.started, error.retryable) from None
    return Answer(reply.status, reply.headers, redact(content, secrets))


@asynccontextmanager
async def opened(
    method: str,
    url: str,
    *,
    body: bytes | None,
    headers: Mapping[str, str],
    timeout: float,
    trusted: bool = False,
) -> AsyncIterator["ClientResponse"]:
    """A response whose body is still to be read, with `chunks`. `timeout` covers that reading too."""
    import aiohttp

    target, listed, limits = _plan(url, timeout, tuple(settings.OUTBOUND_ALLOW))
    session = await _session(trusted or listed)
    try:
        async with session.request(
            method, target, data=body, headers=headers, timeout=limits, allow_redirects=False
        ) as response:
            yield response
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise _explained(error, target.host_port_subcomponent, timeout) from None


async def chunks(response: "ClientResponse") -> AsyncIterator[bytes]:
    size = 0
    while chunk := await response.content.readany():
        size += len(chunk)
        if size > MAX_BYTES:
            raise OutboundError(f"The answer is larger than {MAX_BYTES // 2**20} MB", True, False)
        yield chunk


def with_defaults(headers: Mapping[str, str], defaults: Mapping[str, str]) -> dict[str, str]:
    given = {name.lower() for name in headers}
    return {name: value for name, value in defaults.items() if name.lower() not in given} | dict(headers)


@lru_cache(maxsize=256)
def _plan(url: str, timeout: float, allowed: tuple[str, ...]) -> tuple[URL, bool, "ClientTimeout"]:
    """Where a call goes, whether the operator has listed that host, and how long it may take."""
    from aiohttp import ClientTimeout

    try:
        target = URL(url)
    except ValueError:
        raise OutboundError("The URL is not valid", False, False) from None
    limits = ClientTimeout(total=timeout, connect=min(CONNECT_SECONDS, timeout / 2))
    return target, is_listed(target.host or "", target.port, allowed), limits


class _Blocked(OSError):
    """An OSError, so that the connector goes on to a host's other addresses."""


def _guarded_socket(info: tuple[Any, ...]) -> socket.socket:
    family, kind, protocol, _, address = info
    if not is_permitted(address[0]):
        raise _Blocked("not a public address")
    return socket.socket(family, kind, protocol)


def _explained(error: Exception, host: str | None, timeout: float) -> OutboundError:
    """Never quotes the library's message, which may hold the whole URL and so a credential."""
    import aiohttp

    match error:
        case aiohttp.ClientConnectorError(os_error=_Blocked()):
            reason = f"{host} is a private or local address. To allow it, list it in CORE_OUTBOUND_ALLOW"
            return OutboundError(reason, False, False)
        case aiohttp.ClientSSLError():
            return OutboundError(f"No secure connection to {host}: {error.os_error}", False, False)
        case aiohttp.ClientConnectorDNSError():
            return OutboundError(f"Could not connect to {host}: the name was not found", False, True)
        case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
            return OutboundError(f"Could not connect to {host}", False, True)
        case TimeoutError():
            return OutboundError(f"{host} timed out: no complete answer in {timeout:g} seconds", True, False)
        case ValueError() | aiohttp.NonHttpUrlClientError():
            return OutboundError(f"The URL or a header for {host} is not valid", False, False)
    return OutboundError(f"The connection to {host} broke ({type(error).__name__})", True, True)


_sessions: dict[tuple[asyncio.AbstractEventLoop, bool], tuple["ClientSession", AsyncGenerator[Any]]] = {}


async def _session(exempt: bool) -> "ClientSession":
    """Exempt calls have a pool of their own, or a guarded call could reuse their connections."""
    key = (asyncio.get_running_loop(), exempt)
    if key not in _sessions:
        lifetime = _session_lifetime(key)
        _sessions[key] = (await anext(lifetime), lifetime)
    return _sessions[key][0]


async def _session_lifetime(key: tuple[asyncio.AbstractEventLoop, bool]) -> AsyncGenerator["ClientSession"]:
    """A generator, because a loop that ends closes its generators: no caller has to close the session."""
    import aiohttp

    factory = None if key[1] else _guarded_socket
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS, socket_factory=factory)
    jar, headers = aiohttp.DummyCookieJar(), {"User-Agent": "Trialcore"}
    async with aiohttp.ClientSession(connector=connector, cookie_jar=jar, headers=headers) as session:
        # aiohttp repeats a GET, PUT or DELETE after a dropped connection; a tool must not run twice.
        session._retry_connection = False
        try:
            yield session
        finally:
            del _sessions[key]


def _url(text: str) -> str:
    try:
        url = URL(text)
    except ValueError:
        raise ValueError(gettext("Input should be a valid URL")) from None
    if url.scheme not in ("http", "https") or not url.host or re.search(r"[\s\x00-\x1f]", text):
        raise ValueError(gettext("Input should be an http or https URL without spaces"))
    if url.user is not None or url.password is not None:
        raise ValueError(
            gettext("A URL is shown to others, so give credentials as a key or a header instead")
        )
    if "{" in url.host:
        raise ValueError(gettext("The host cannot hold a variable"))
    return text


def _header_value(value: str) -> str:
    if not _HEADER_VALUE.fullmatch(value := value.strip()):
        raise ValueError(gettext("Input should be one line of at most 8192 ASCII characters"))
    return value


def _header_names(headers: dict[str, str]) -> dict[str, str]:
    for name in headers:
        if not _HEADER_NAME.fullmatch(name) or name.lower() in _FRAMING_HEADERS:
            raise ValueError(gettext("%(name)s cannot be set as a header") % {"name": f"{name[:50]!r}"})
    return headers


Url = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(_url)]
HeaderValue = Annotated[str, AfterValidator(_header_value)]
ApiKey = HeaderValue
Headers = Annotated[dict[str, HeaderValue], Field(max_length=50), AfterValidator(_header_names)]
