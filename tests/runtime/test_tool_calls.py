import asyncio
import json

import pytest

from runtime.tools import calling
from runtime.tools.calling import ToolSpec, arguments_error
from tenants import background, outbound
from tests.support.asgi_server import closed_port_url
from tests.support.mcp_server import shop_mcp
from tests.support.model_server import raw

ANYTHING = {"type": "object"}


def call(url, arguments=None, values=None, method=None, **fields):
    spec = ToolSpec("t", "", ANYTHING, http={"url": url, "method": method}, **fields)
    return background.run(calling.call(spec, arguments or {}, values or {}))


def call_mcp(url, name, arguments=None, **fields):
    spec = ToolSpec("t", "", ANYTHING, connector_url=url, remote_name=name, **fields)
    return background.run(calling.call(spec, arguments or {}, {}))


def list_tools(url):
    from runtime.tools import mcp

    return background.run(mcp.list_tools(url, {}))


@pytest.fixture(scope="module")
def shop_url():
    with shop_mcp() as (_, url):
        yield url


def older_server(server, result):
    """A server of revision 2025-06-18: a handshake, a session id, and answers as an event stream."""

    def answer(request):
        if request.method != "POST" or "id" not in request.body:
            return raw(202)
        if request.body["method"] == "initialize":
            info = {"name": "old", "version": "1"}
            found = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        elif request.headers.get("Mcp-Session-Id") != "s1":
            return raw(400, b"No session")
        else:
            found = result(request.body.get("params") or {})
        data = json.dumps({"jsonrpc": "2.0", "id": request.body["id"], "result": found})
        event = f": hello\n\ndata: {data}\n\n"
        return raw(200, event.encode(), {"Content-Type": "text/event-stream", "Mcp-Session-Id": "s1"})

    return server.route("/mcp", answer)


def test_a_get_tool_takes_its_arguments_as_the_query(server):
    call(server.route("/t", lambda _: {}) + "?v=1", {"q": "a&b", "n": [1, 2], "no": None}, method="GET")
    assert (server.requests[0].raw_path, server.requests[0].data) == ("/t?v=1&q=a%26b&n=1&n=2", b"")


def test_a_failing_tool_is_called_once_and_its_words_go_back(server):
    result = call(server.route("/t", lambda _: raw(503, b"Try later")))
    assert (result.error, len(server.requests)) == ("The tool answered 503: Try later", 1)


def test_a_slow_tool(server, settings):
    settings.TOOL_TIMEOUT = 2
    assert "timed out" in call(server.route("/t", lambda _: asyncio.sleep(30))).error


def test_a_long_result_is_cut_and_says_so(server):
    result = call(server.route("/t", lambda _: raw(200, b"x" * 300_000)))
    assert result.content.endswith("x\n[Cut off: the result had 300000 characters]")


def test_a_missing_variable_is_named_and_nothing_is_sent(server):
    result = call(server.origin + "/{{shop}}", variables={"shop": {}})
    assert (result.error, server.requests) == ("The tool t needs the tool variable shop", [])


def test_arguments_are_checked_unless_only_the_server_can():
    schema = {
        "type": "object",
        "properties": {"a": {"type": "string", "pattern": "^(?!x)"}},
        "required": ["a"],
    }
    spec = ToolSpec("t", "", schema, connector_url="http://shop.test")
    assert "'a' is a required property" in arguments_error(spec, {})
    assert arguments_error(spec, []) == "The arguments are not a JSON object"
    assert arguments_error(spec, {"a": "y"}) is None


def test_an_mcp_tools_failure_is_its_result(shop_url):
    assert "There is no order 8" in call_mcp(shop_url, "orders.status", {"order": 8}).error


def test_an_mcp_server_gets_the_headers_but_cannot_hand_them_back(shop_url):
    result = call_mcp(shop_url, "whoami", headers={"Authorization": "Bearer canary-123"})
    assert (result.content, result.error) == ("You are [redacted]", None)


def test_an_mcp_server_is_behind_the_address_guard(server, settings):
    settings.OUTBOUND_ALLOW = []
    assert "CORE_OUTBOUND_ALLOW" in call_mcp(server.origin, "a").error
    assert server.requests == []


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (raw(401), "HTTP 401"),
        (raw(307, headers={"Location": "/b"}), "HTTP 307"),
        (raw(200, b"<html>"), "failed"),
    ],
)
def test_what_is_no_mcp_server(server, answer, words):
    assert words in call_mcp(server.route("/a", lambda _: answer), "a").error
    assert {request.path for request in server.requests} == {"/a"}


def test_an_mcp_server_that_is_down_or_silent(server, settings):
    assert "Could not connect" in call_mcp(closed_port_url(), "a").error
    settings.TOOL_TIMEOUT = 2
    assert "timed out" in call_mcp(server.route("/mcp", lambda _: asyncio.sleep(30)), "a").error


def test_an_mcp_answer_is_held_to_the_size_limit(server, monkeypatch):
    monkeypatch.setattr(outbound, "MAX_BYTES", 2**20)
    url = older_server(server, lambda _: {"content": [{"type": "text", "text": "x" * 2**21}]})
    assert call_mcp(url, "a").error == "The answer is larger than 1 MB"


def test_an_older_mcp_server_with_structured_content(server):
    url = older_server(server, lambda _: {"content": [], "structuredContent": {"a": 1}})
    assert call_mcp(url, "a").content == '{"a":1}'


def test_every_page_is_read_until_a_cursor_repeats(server):
    pages = {None: ("a", ""), "": ("b", "next"), "next": ("c", "")}

    def page(params):
        name, cursor = pages[params.get("cursor")]
        return {"tools": [{"name": name, "inputSchema": ANYTHING}], "nextCursor": cursor}

    assert [tool["name"] for tool in list_tools(older_server(server, page))] == ["a", "b", "c"]


def test_a_credential_that_shares_its_header_with_a_variable_is_masked(server):
    url = server.route("/echo", lambda _: {"seen": "canary-123 for customer-77"})
    headers = {"Cookie": "token=canary-123; customer_id={{who}}"}
    spec = ToolSpec("t", "", {}, http={"url": url}, variables={"who": {}}, headers=headers)
    result = background.run(calling.call(spec, {}, {"who": "customer-77"}))
    assert "[redacted] for customer-77" in result.content
