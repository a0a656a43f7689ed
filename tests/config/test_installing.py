"""What users install is a package, far from this checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="Needs uv, which `make test` provides")


def run(*command):
    result = subprocess.run([*map(str, command)], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def wheel(folder):
    run("uv", "build", "--wheel", "--out-dir", folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("This copy is not a git repository")
    return f"trialcore @ git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """It has the locked dependencies and none of the development tools."""
    folder = tmp_path_factory.mktemp("installed")
    run("uv", "export", "--frozen", "--no-dev", "--no-emit-project", "--output-file", folder / "locked.txt")
    run("uv", "venv", "--python", sys.executable, folder / "venv")
    run("uv", "pip", "install", "--python", folder / "venv", "--requirements", folder / "locked.txt")
    return folder / "venv"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_package_serves_styled_pages_and_runs_a_suite(
    source, environment, instances, make_suite, run_suite, tmp_path
):
    run("uv", "pip", "install", "--python", environment, "--reinstall-package", "trialcore", source(tmp_path))
    instance = instances(command=[str(environment / "bin" / "trialcore")])
    # A user's own project often has a package of this name.
    (instance.folder / "config").mkdir()
    (instance.folder / "config" / "__init__.py").write_text("raise SystemExit('the wrong config')")
    status, page = instance.start("--demo").get("/", {"Accept-Language": "nl"})
    assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page)
    assert status == 200 and any(".css" in asset for asset in assets)
    assert {instance.get(asset)[0] for asset in assets} == {200}
    assert "Inloggen" in page
    assert instance.example_link() and "version 2: failed" in instance.output
    run_suite(instance, make_suite(instance))
