"""A scripted server on loopback: models in all three protocols, and tools, agents and webhooks."""

import asyncio
import inspect
import itertools
import json
import threading
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web

TOKENS = 50
VERDICT = json.dumps({"reason": "The answer meets the criteria.", "score": 1})
_call_numbers = itertools.count(1)


@dataclass
class Received:
    """`body` is the parsed JSON (None if there is none), and `data` the bytes as they came."""

    method: str
    path: str
    raw_path: str
    query: dict
    headers: dict
    body: object
    data: bytes


@dataclass
class Calls:
    calls: list


def calls(*pairs):
    """Tool calls, each `(name, arguments)`. Arguments given as text go out as they are."""
    return Calls([(f"call_{next(_call_numbers)}", name, arguments) for name, arguments in pairs])


@dataclass
class Raw:
    status: int
    content: object
    headers: dict | None


def raw(status, content=b"", headers=None):
    """This very answer. Content is JSON, bytes, or an async generator of bytes."""
    return Raw(status, content, headers)


def last_user_message(body):
    for message in reversed(body.get("messages") or body["input"]):
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        if message.get("role") == "user" and content:
            return content
    return ""


def wants_structure(body):
    return "response_format" in body or any(
        "format" in body.get(key, {}) for key in ("text", "output_config")
    )


def echo(body):
    return VERDICT if wants_structure(body) else f"You said: {last_user_message(body)}"


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _chat(said):
    message, finish = {"role": "assistant", "content": said}, "stop"
    if isinstance(said, Calls):
        made = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": _text(arguments)}}
            for id, name, arguments in said.calls
        ]
        message, finish = {"role": "assistant", "content": None, "tool_calls": made}, "tool_calls"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": TOKENS, "completion_tokens": TOKENS, "total_tokens": 2 * TOKENS},
    }


def _responses(said):
    output = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said}]}]
    if isinstance(said, Calls):
        output = [
            {"type": "function_call", "call_id": id, "name": name, "arguments": _text(arguments)}
            for id, name, arguments in said.calls
        ]
    return {
        "status": "completed",
        "output": output,
        "usage": {"input_tokens": TOKENS, "output_tokens": TOKENS},
    }


def _messages(said):
    content, stop = [{"type": "text", "text": said}], "end_turn"
    if isinstance(said, Calls):
        content = [
            {"type": "tool_use", "id": id, "name": name, "input": args} for id, name, args in said.calls
        ]
        stop = "tool_use"
    return {
        "content": content,
        "stop_reason": stop,
        "usage": {"input_tokens": TOKENS, "output_tokens": TOKENS},
    }


PROTOCOLS = {"/v1/chat/completions": _chat, "/v1/responses": _responses, "/v1/messages": _messages}


class ScriptedServer:
    def __init__(self):
        self.requests, self._scripts, self._routes = [], {}, {}

    def script(self, model_name, fn):
        """`fn(body)`, sync or async, returns text, `calls(...)` or `raw(...)`."""
        self._scripts[model_name] = fn

    def route(self, path, fn):
        """`fn(request)`, sync or async, returns JSON or `raw(...)`. Gives the route's URL."""
        self._routes[path] = fn
        return self.origin + path

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        self.origin = f"http://127.0.0.1:{runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"
        ready.set()
        await self._stop.wait()
        await runner.cleanup()

    async def _handle(self, request):
        data, body = await request.content.read(), None
        with suppress(ValueError):
            body = json.loads(data)
        received = Received(
            request.method, request.path, request.raw_path, dict(request.query), request.headers, body, data
        )
        self.requests.append(received)
        answer = await self._answer(received)
        if isinstance(answer.content, bytes) or inspect.isasyncgen(answer.content):
            return web.Response(status=answer.status, body=answer.content, headers=answer.headers)
        return web.json_response(answer.content, status=answer.status, headers=answer.headers)

    async def _answer(self, request):
        if request.path in self._routes:
            result, shape = self._routes[request.path](request), lambda result: result
        elif request.path in PROTOCOLS:
            result = self._scripts.get(request.body.get("model"), echo)(request.body)
            shape = PROTOCOLS[request.path]
        else:
            return raw(404, {"error": {"message": f"Nothing is scripted at {request.path}"}})
        if inspect.isawaitable(result):
            result = await result
        return result if isinstance(result, Raw) else raw(200, shape(result))
