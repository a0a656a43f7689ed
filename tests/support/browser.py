"""Real Chromium against the console, served from this process."""

import os
import shutil
from functools import partial

import pytest
from django.conf import settings
from django.test.testcases import LiveServerThread


@pytest.fixture(scope="module")
def chromium():
    """One for each module: Playwright keeps an event loop running in this thread, which MCP cannot share."""
    from playwright.sync_api import expect, sync_playwright

    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH or in CHROMIUM")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    expect.set_options(timeout=30_000)  # As long as Playwright waits for anything else: machines are busy.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *quiet])


@pytest.fixture(scope="session")
def _server_thread(django_db_setup):
    thread = LiveServerThread("127.0.0.1", lambda handler: handler)
    thread.daemon = True
    thread.start()
    thread.is_ready.wait()
    yield thread
    thread.terminate()


@pytest.fixture
def site(database, _server_thread):
    """The origin of a real HTTP server on the tests' database."""
    return f"http://127.0.0.1:{_server_thread.port}"


def _once_loaded(action, page_of):
    """A page's text is there before its scripts have run, and a test is quicker than any person."""

    def act(target, *args, **options):
        page_of(target).wait_for_load_state()
        return action(target, *args, **options)

    return act


def _page_showing(locator):
    locator.wait_for(state="attached")
    return locator.page


@pytest.fixture
def open_page(chromium, site, monkeypatch):
    """`open_page(operator, "suites")` opens that page of the operator's organisation, signed in.

    A script error or a breach of the content security policy fails the test.
    """
    from playwright.sync_api import Locator

    contexts, faults = [], []
    for name in ("click", "press", "fill", "focus", "check", "uncheck", "select_option"):
        monkeypatch.setattr(Locator, name, _once_loaded(getattr(Locator, name), _page_showing))

    def open_(operator, path="", **options):
        context = chromium.new_context(**{"viewport": {"width": 1360, "height": 860}, **options})
        contexts.append(context)
        if operator:
            cookie = operator.client.cookies[settings.SESSION_COOKIE_NAME]
            context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": site}])
        page = context.new_page()
        page.keyboard.press = partial(_once_loaded(type(page.keyboard).press, lambda _: page), page.keyboard)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(site + path if path.startswith("/") else f"{site}/o/{operator.tenant_id}/{path}")
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults
