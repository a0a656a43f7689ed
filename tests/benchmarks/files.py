"""Import and export of a large suite, how soon oversized files are refused, and the client's start."""

import base64
import io
import json
import time
import zipfile

from tests.support.instance import running

SCENARIOS, STEPS = 1000, 4
FORMATS = ("yaml", "json", "csv", "xlsx")


def suite():
    checks = [{"kind": "contains_text", "expected": "refund"}, {"kind": "max_latency", "max_seconds": 5}]
    steps = [
        {"input": f"I was charged twice for order {n}. Can you help?", "checks": checks} for n in range(STEPS)
    ]
    scenarios = [{"title": f"Case {n}", "steps": steps} for n in range(SCENARIOS)]
    return {"name": "Large", "agents": ["shop"], "scenarios": scenarios}


def oversized():
    aliases = "".join(f"x-{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(30))
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/sharedStrings.xml", b" " * 60_000_000)
    return {
        "aliases.yaml": f"x-0: &a0 [a]\n{aliases}".encode(),
        "deep.yaml": b"[" * 1_000_000,
        "deep.json": b"[" * 1_000_000,
        "long.yaml": b"name: a\nscenarios:\n" + b"- {title: a, steps: [{input: b}]}\n" * 250_000,
        "long.csv": b"input\n" + b"a\n" * 4_000_000,
        "large.csv": b"a" * 11_000_000,
        "unpacks.xlsx": archive.getvalue(),
    }


def timed(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return round(time.perf_counter() - started, 2)


def measure():
    with running(env={"CORE_MAX_SCENARIOS": str(SCENARIOS)}) as instance:
        instance.env |= {"CORE_URL": instance.api_url, "CORE_KEY": instance.key}
        instance.api("POST", "/models", {"name": "unused", "provider": "openai", "base_url": instance.url})
        instance.api("POST", "/agents", {"name": "shop", "model": "unused"})
        upload = {"name": "suite.json", "content": base64.b64encode(json.dumps(suite()).encode()).decode()}
        instance.api("POST", "/evaluations/import", {"files": [upload | {"encoding": "base64"}]})
        return _figures(instance)


def _figures(instance):
    def command(*arguments, expect=0):
        done = instance.run("suites", *arguments)
        assert done.returncode == expect, done.stderr

    figures = {"suite": f"{SCENARIOS} scenarios of {STEPS} steps, through the command line"}
    for name in FORMATS:
        file = f"suite.{name}"
        figures[f"{name} (s)"] = {
            "export": timed(command, "export", "Large", "-o", file),
            "preview": timed(command, "import", file, "--replace", "--name", "Large", "--dry-run"),
            "import": timed(command, "import", file, "--name", name, "--agent", "shop"),
        }
    for name, data in oversized().items():
        (instance.folder / name).write_bytes(data)
        figures[f"refusing {name} (s)"] = timed(lambda name=name: command("import", name, expect=2))
    starts = (timed(lambda: command("export", "none", expect=2)) for _ in range(10))
    return figures | {"a client command with one request, best of 10 (s)": min(starts)}
