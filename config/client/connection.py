"""The API over the standard library alone, which is what keeps a client command quick to start."""

import json
import os
import re
import time
import urllib.request
from collections.abc import Iterator
from functools import cached_property
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urlsplit

Json = dict[str, Any]
TIMEOUT_SECONDS = 120
_TEMPORARY = (429, 502, 503, 504)
_FLAGS = {
    "agent_id": "--agent",
    "agent_version": "--agent-version",
    "endpoint_url": "--endpoint",
    "repeats": "--repeats",
    "format": "--format",
}
_REMEDIES = {"agents": "--agent chooses one", "judge_model": "--judge chooses a judge"}


class Failure(Exception):
    """A command has no result. The message is for the person at the terminal."""


class Unavailable(Failure):
    """Asking again may help."""


def described(failure: BaseException) -> str:
    if isinstance(failure, OSError) and failure.filename:
        return f"{failure.filename}: {failure.strerror}."
    if isinstance(failure, Failure | OSError):
        return str(failure)
    if isinstance(failure, KeyboardInterrupt):
        return "The command was stopped."
    return f"Unexpected {failure!r}. Is CORE_URL a Trialcore server of this version?"


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the key along."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


class Connection:
    def __init__(self, url: str, key: str) -> None:
        self.url, self._key = url.rstrip("/").removesuffix("/api/v1") + "/api/v1", key
        is_local = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
        self._opener = urllib.request.build_opener(
            _NoRedirects, urllib.request.ProxyHandler({} if is_local else None)
        )

    @classmethod
    def from_environment(cls) -> "Connection":
        url, key = (os.environ.get(name, "").strip() for name in ("CORE_URL", "CORE_KEY"))
        if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[!-~]*)?", url):
            raise Failure("Set CORE_URL to the API's address, such as http://127.0.0.1:8000/api/v1.")
        if not re.fullmatch(r"[!-~]+", key):
            raise Failure("Set CORE_KEY to an API key.")
        return cls(url, key)

    def get(self, path: str, patience: float = 0, **query: Any) -> Json:
        """Within `patience` seconds, a server that restarts or throttles is asked again."""
        deadline = time.monotonic() + patience
        while True:
            try:
                return self._json(self.download(path, **query))
            except Unavailable:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(1)

    def post(self, path: str, body: Json) -> Json:
        given = {name: value for name, value in body.items() if value is not None}
        return self._json(self._send(quote(path), json.dumps(given).encode()))

    def each(self, path: str, **query: Any) -> Iterator[Json]:
        page: Json = {"next_cursor": ""}
        while page["next_cursor"] is not None:
            page = self.get(path, **query, cursor=page["next_cursor"])
            yield from page["data"]

    def download(self, path: str, **query: Any) -> bytes:
        return self._send(
            f"{quote(path)}?{urlencode({name: value for name, value in query.items() if value})}"
        )

    def page(self, path: str) -> str:
        """Where the console shows it."""
        return f"{self.url.removesuffix('/api/v1')}/o/{self._organisation_id}{path}"

    @cached_property
    def _organisation_id(self) -> str:
        return self.get("/organisation")["id"]

    def find(self, kind: str, reference: str) -> Json:
        """The suite or agent with this name or id."""
        path, prefix = {"suite": ("/evaluations", "evl"), "agent": ("/agents", "agt")}[kind]
        if re.fullmatch(rf"{prefix}_[0-9A-Z]{{26}}", reference):
            return self.get(f"{path}/{reference}")
        found = list(self.each(path, name=reference)) if reference else []
        if len(found) > 1:
            raise Failure(
                f"Several are named {reference}. Give an id: {', '.join(item['id'] for item in found)}."
            )
        if found:
            return found[0]
        raise Failure(f"There is no {kind} named {reference} that this key may see.")

    def _send(self, target: str, data: bytes | None = None) -> bytes:
        headers = {
            "Authorization": f"Bearer {self._key}",
            "Content-Type": "application/json",
            "User-Agent": "trialcore",
        }
        try:
            with self._opener.open(
                urllib.request.Request(self.url + target, data, headers), timeout=TIMEOUT_SECONDS
            ) as answer:
                return answer.read()
        except HTTPError as error:
            raise (Unavailable if error.code in _TEMPORARY else Failure)(self._explained(error)) from None
        except (OSError, HTTPException) as error:
            raise Unavailable(f"Cannot reach {self.url}: {getattr(error, 'reason', error)}") from None

    def _explained(self, error: HTTPError) -> str:
        if error.headers.get_content_type() != "application/problem+json":
            return f"{self.url} answered {error.code} {error.reason}. Is CORE_URL right?"
        problem = json.load(error)
        return "\n".join(map(_field_error, problem.get("errors", []))) or problem["detail"]

    def _json(self, body: bytes) -> Json:
        try:
            return json.loads(body)
        except ValueError:
            raise Failure(f"{self.url} did not answer with JSON. Is CORE_URL right?") from None


def _field_error(error: Json) -> str:
    field, message = error["field"], error["message"]
    if field in _FLAGS:
        return f"{_FLAGS[field]}: {message}"
    return message if field == "files" else f"{message} ({_REMEDIES.get(field, field)})"
