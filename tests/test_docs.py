"""The manual's examples run, and its links lead somewhere."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support.model_server import ScriptedServer
from tests.support.running import work

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SECONDS = 120
_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
_NEEDS_A_SERVER = re.compile(
    r"\$\{?CORE_URL|\bapi [A-Z]+ |^trialcore (run|suites|runs) |^cat > ?[\w.-]+ ", re.MULTILINE
)
# A failure is also noted in a file, since bash ignores one inside a condition or an argument.
_PRELUDE = """
set -o pipefail
curl() {
  command curl -sS --fail-with-body --noproxy '*' --connect-to "::$SERVER" "$@" | tee .answer ||
    { echo "curl $*: $(cat .answer)" >> "$REFUSED"; return 1; }
}
"""


def examples(page):
    blocks = [code for _, language, code in _BLOCK.findall(page.read_text()) if language == "sh"]
    return [code for code in blocks if _NEEDS_A_SERVER.search(code)]


@pytest.fixture
def shell(api, site, server, tmp_path, scripted_only):
    """Runs a script while this process does the workers' job. Gives what went wrong, if anything."""
    log, refused = tmp_path / ".log", tmp_path / ".refused"
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "CORE_URL": f"{site}/api/v1",
        "CORE_KEY": api.secret,
        "MODEL_URL": server.url,
        "SERVER": site.removeprefix("http://"),
        "REFUSED": str(refused),
    }

    def run(script):
        refused.write_text("")
        with log.open("w") as output:
            process = subprocess.Popen(
                ["bash", "-ec", _PRELUDE + script],
                cwd=tmp_path,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        deadline = time.monotonic() + SECONDS
        try:
            while process.poll() is None and time.monotonic() < deadline:
                work()
                time.sleep(0.02)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        ending = process.wait() and f"Exit {process.returncode}: {log.read_text(errors='replace')[-1500:]}"
        return refused.read_text() or ending

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, shell):
    set_up = (
        examples(ROOT / "docs/start.md") if "(start.md#setting-up-the-examples)" in page.read_text() else []
    )
    if fault := shell("\n".join(set_up + examples(page))):
        pytest.fail(fault, pytrace=False)


def test_a_refusal_that_bash_would_overlook_fails_an_example(shell):
    assert "unauthenticated" in shell('echo "$(curl "$CORE_URL/keys" | jq .)"')


def test_an_address_in_an_example_is_not_contacted(shell, api):
    with ScriptedServer() as other:
        webhook = api.post("/webhooks", {"url": other.url})
        assert not shell(
            f'curl -X POST "$CORE_URL/webhooks/{webhook["id"]}/test" -H "Authorization: Bearer $CORE_KEY"'
        )
        work()
    assert other.requests == []
    assert "only the scripted" in api.list(f"/webhooks/{webhook['id']}/deliveries")[0]["error"]


def test_every_test_that_the_reliability_page_names_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/reliability.md").read_text()))
    code = "\n".join(path.read_text() for path in (ROOT / "tests").rglob("*.py"))
    assert named and named - set(re.findall(r"^def (test_\w+)\(", code, re.MULTILINE)) == set()


def prose(page):
    return _BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not resolves(page, link)] == []
