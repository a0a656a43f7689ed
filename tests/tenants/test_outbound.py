import asyncio
import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from tenants import background, outbound
from tenants.addresses import is_permitted, is_public
from tenants.outbound import OutboundError
from tenants.redaction import header_secrets, redact_text
from tests.support.asgi_server import closed_port_url
from tests.support.model_server import raw


def get(url, timeout=5, **options):
    return outbound.send("GET", url, body=None, headers={}, timeout=timeout, **options)


def refusal(url, **options):
    with pytest.raises(OutboundError) as caught:
        background.run(get(url, **options))
    return caught.value


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0"),
        *("224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1%eth0", "fd00::1", "fec0::1", "ff0e::1"),
        *("::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:a00:1::", "::10.0.0.1"),
    ],
)
def test_private_addresses_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34"])
def test_public_addresses(address):
    assert is_public(address)


def test_a_listed_network_covers_only_its_addresses(settings):
    settings.OUTBOUND_ALLOW = ["tools.internal", "10.1.0.0/16"]
    assert [is_permitted(a) for a in ("10.1.2.3", "::ffff:10.1.2.3", "10.2.0.1")] == [True, True, False]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_and_the_setting_named(server, settings, host):
    settings.OUTBOUND_ALLOW = []
    error = refusal(server.origin.replace("127.0.0.1", host))
    assert "CORE_OUTBOUND_ALLOW" in error.reason
    assert (error.started, error.retryable, server.requests) == (False, False, [])


@pytest.mark.parametrize("entry", ["localhost", "LOCALHOST:{port}", "127.0.0.0/8", "127.0.0.1"])
def test_a_listed_host_is_reached(server, settings, entry):
    port = server.origin.rpartition(":")[2]
    settings.OUTBOUND_ALLOW = [entry.format(port=port)]
    assert background.run(get(f"http://localhost:{port}/")).status == 404


def test_a_listed_port_opens_no_other(server, settings):
    settings.OUTBOUND_ALLOW = ["127.0.0.1:1"]
    assert "CORE_OUTBOUND_ALLOW" in refusal(server.origin).reason


def test_a_trusted_connection_is_not_lent_to_a_guarded_call(server, settings):
    settings.OUTBOUND_ALLOW = []

    async def both():
        await get(server.origin, trusted=True)
        await get(server.origin)

    with pytest.raises(OutboundError, match="CORE_OUTBOUND_ALLOW"):
        background.run(both())
    assert len(server.requests) == 1


def test_no_redirect_is_followed_and_no_cookie_kept(server):
    url = server.route("/a", lambda _: raw(302, headers={"Location": "/b", "Set-Cookie": "who=anna"}))
    url = url.replace("127.0.0.1", "localhost")

    async def twice():
        return [(await get(url)).status for _ in range(2)]

    assert background.run(twice()) == [302, 302]
    assert [(r.path, r.headers.get("Cookie")) for r in server.requests] == [("/a", None)] * 2


def test_a_dripping_answer_ends(server):
    async def drip():
        while True:
            yield b" "
            await asyncio.sleep(0.02)

    error = refusal(server.route("/drip", lambda _: raw(200, drip())), timeout=2)
    assert "timed out" in error.reason
    assert (error.started, error.retryable) == (True, False)


def test_the_size_limit_counts_after_decompression(server):
    packed = gzip.compress(bytes(outbound.MAX_BYTES + 1), 1)
    url = server.route("/big", lambda _: raw(200, packed, {"Content-Encoding": "gzip"}))
    assert refusal(url).reason == "The answer is larger than 16 MB"


def test_no_connection_surely_did_not_start():
    error = refusal(closed_port_url() + "/?token=canary-123")
    assert (error.started, error.retryable) == (False, True)
    assert "canary" not in error.reason


def test_a_dropped_request_is_not_repeated():
    seen = []

    async def hang_up(reader, writer):
        seen.append(await reader.readuntil(b"\r\n\r\n"))
        writer.close()

    async def ask():
        async with await asyncio.start_server(hang_up, "127.0.0.1", 0) as listener:
            await get(f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}")

    with pytest.raises(OutboundError) as caught:
        background.run(ask())
    assert (len(seen), caught.value.started) == (1, True)


def test_a_session_ends_with_its_loop(server):
    before = set(outbound._sessions)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, get(server.origin)).result()
    assert set(outbound._sessions) == before


@given(st.text(max_size=8).map(lambda text: f"<canary{text}>"))
def test_no_spelling_of_a_secret_survives(secret):
    echoed = f"{secret} {json.dumps(secret)} {json.dumps(secret, ensure_ascii=False)} {quote(secret)}"
    assert "canary" not in redact_text(echoed, [secret])


def test_ordinary_header_values_are_not_masked():
    headers = {"Authorization": "Bearer canary-123", "Accept": "application/json", "V": "2", "K": "anything"}
    assert set(header_secrets(headers)) == {"Bearer canary-123", "canary-123"}


@pytest.mark.parametrize(
    "url",
    [
        "",
        "example.com",
        "ftp://a.test",
        "http://u:p@a.test",
        "http://a.test/a b",
        "http://{{h}}/",
        "http://a:b",
    ],
)
def test_bad_urls(url):
    with pytest.raises(ValidationError):
        TypeAdapter(outbound.Url).validate_python(url)


@pytest.mark.parametrize("headers", [{"A": "b\r\nC: d"}, {"A b": "c"}, {"Host": "a"}, {"A": "é"}])
def test_bad_headers(headers):
    with pytest.raises(ValidationError):
        TypeAdapter(outbound.Headers).validate_python(headers)
