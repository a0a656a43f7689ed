"""An instance whose web process is held to a cap on memory and processor time."""

import contextlib
import http.client
import json
import threading
from urllib.parse import urlencode

import psutil

from tests.support.instance import eventually

MIB = 2**20
# Processor time and not the clock, so that a busy machine fails nothing.
REFUSING = {"seconds": 3, "memory": 400 * MIB}
WORKING = {"seconds": 20, "memory": 1024 * MIB}
CSRF = "a" * 32


class Guarded:
    def __init__(self, instance):
        self.instance, self.api = instance, instance.api
        self.tenant_id = instance.api("GET", "/organisation")["id"]
        self.cookie = f"{instance.sign_in()['Cookie']}; csrftoken={CSRF}"

    def agent(self, name, **fields):
        """One whose model is never called."""
        self.api("POST", "/models", {"name": name, "provider": "openai", "base_url": self.instance.url})
        return self.api("POST", "/agents", {"name": name, "model": name, **fields})

    @property
    def web(self):
        eventually(self.instance.healthy)
        return eventually(lambda: self.instance.processes("web"))[-1]

    @contextlib.contextmanager
    def capped(self, seconds, memory):
        """Past a cap the process is killed, so that one fault takes neither the machine nor the next test."""
        web, done, used = self.web, threading.Event(), {"seconds": 0, "memory": 0}
        began, held = sum(web.cpu_times()[:2]), web.memory_info().rss

        def within():
            return used["seconds"] <= seconds and used["memory"] <= memory

        def watch():
            while within() and not done.wait(0.01):
                used["seconds"] = sum(web.cpu_times()[:2]) - began
                used["memory"] = max(used["memory"], web.memory_info().rss - held)
            if not within():
                web.kill()

        (watcher := threading.Thread(target=watch)).start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
            print(figures := f"{used['seconds']:.2f} s, {used['memory'] // MIB} MiB")
            assert within(), f"Past the cap: {figures}"
        assert self.web == web and self.api("GET", "/organisation")
        self._renew(web)

    def _renew(self, web):
        """Memory that was freed and kept would hide what the next request takes."""
        if web.memory_info().rss > 300 * MIB:
            web.kill()
            psutil.wait_procs([web], 10)
            eventually(self.instance.healthy)

    def post(self, path, body, headers=None, method="POST"):
        """The status and the text of an API call. A list of bytes is sent in chunks, without a length."""
        given = {"Authorization": f"Bearer {self.instance.key}", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        return self._send(method, f"/api/v1{path}", data, given | (headers or {}))

    def page(self, path):
        return self._send("GET", f"/o/{self.tenant_id}/{path}", None, {"Cookie": self.cookie})

    def form(self, path, fields):
        return self._submit(path, urlencode(fields).encode(), "application/x-www-form-urlencoded")

    def upload(self, path, field, files, headers=None):
        head = '--edge\r\nContent-Disposition: form-data; name="{}"; filename="{}"\r\n\r\n'
        parts = [head.format(field, name).encode() + data + b"\r\n" for name, data in files.items()]
        body = b"".join(parts) + b"--edge--\r\n"
        return self._submit(path, body, "multipart/form-data; boundary=edge", headers)

    def _submit(self, path, body, kind, headers=None):
        given = {"Cookie": self.cookie, "X-CSRFToken": CSRF, "Content-Type": kind}
        return self._send("POST", f"/o/{self.tenant_id}/{path}", body, given | (headers or {}))

    def _send(self, method, path, body, headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.instance.port, timeout=300)
        with contextlib.closing(connection):
            # A refusal may come, and the connection close, before the whole body has gone.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode(errors="replace")
