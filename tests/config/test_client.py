import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from django.utils import timezone
from junitparser import JUnitXml

from config.client.gate import decide
from config.client.uploads import _beside
from evaluations.runs.models import Run
from tests.support.files import suite_yaml
from tests.support.model_server import raw
from tests.support.running import contains, scenario, step, work

COMMAND = Path(sys.executable).with_name("trialcore")


@pytest.fixture
def cli(api, site, tmp_path):
    """Runs the real command in `tmp_path`, while this process does the workers' job."""

    def run(*arguments, expect=0, worker=work, **variables):
        own = {"CORE_URL": f"{site}/api/v1", "CORE_KEY": api.secret, "COLUMNS": "120"}
        environment = os.environ | own | variables
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            process = subprocess.Popen(
                [COMMAND, *arguments], cwd=tmp_path, env=environment, stdout=out, stderr=err
            )
            while process.poll() is None:
                worker()
                time.sleep(0.01)
            out.seek(0), err.seek(0)
            done = subprocess.CompletedProcess(arguments, process.returncode, out.read(), err.read())
        assert done.returncode == expect and "Traceback" not in done.stderr, done
        return done

    return run


@pytest.fixture
def shop(build):
    return build.agent(name="shop")


def test_the_client_imports_no_heavy_library():
    code = "import sys, config.cli, config.client.running, config.client.suites; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "config.client.running" in loaded and not {
        "django",
        "pydantic",
        "aiohttp",
        "yaml",
        "psycopg",
    } & set(loaded)


def test_a_suite_passes_by_name_with_a_key_for_ci(cli, api, suites, shop):
    suites.make(shop, scenario(step("Hi", contains("Hi"), contains("x", required=False))), name="My suite")
    done = cli(
        "run",
        "My suite",
        "--repeats",
        "2",
        CORE_KEY=api.with_key(["evaluations", "agents", "threads"]).secret,
    )
    assert (
        "Passed: shop version 1" in done.stdout
        and "warning 2/2" in done.stdout
        and "2 of 2 steps" in done.stderr
    )


def test_the_log_links_to_the_runs_page_and_marks_an_optional_miss(cli, admin, site, suites, shop):
    log = cli("run", suites.make(shop, scenario(step("Hi", contains("x", required=False))))["id"]).stdout
    assert "contains_text (optional)" in log and "Only optional checks missed" in log
    assert Run.objects.get().id in admin.client.get(log.split()[-1].removeprefix(site)).text


def test_a_failure_is_reported_in_every_form_and_an_answer_stays_text(cli, build, suites, tmp_path):
    agent = build.agent(lambda body: "\x1b[2J\n::error::x | ![i](http://example.com/i) `@all`")
    suite = suites.make(agent, scenario(step("Hi", contains("refund")), "Bye", title="Returns"))
    done = cli("run", suite["id"], "--junit", "out/j.xml", "--markdown", "m.md", expect=1)
    assert "Returns" in done.stdout and "1 of 2 steps passed (1 without checks)" in done.stdout
    assert "\x1b" not in done.stdout and not any(
        line.lstrip().startswith("::") for line in done.stdout.splitlines()
    )
    report = JUnitXml.fromfile(str(tmp_path / "out/j.xml"))
    assert (report.tests, report.failures) == (2, 1)
    assert "| `` [2J ::error::x ¦ ![i](http://example.com/i) `@all` `` |" in (tmp_path / "m.md").read_text()
    outcome = json.loads(cli("run", suite["id"], "--min-score", "0.5", "--json").stdout)
    assert (outcome["exit_code"], outcome["runs"][0]["run"]["score"]) == (0, 0.5)


def test_a_judge_that_is_down_is_no_result(cli, build, suites, shop):
    judge = build.model(script=lambda body: raw(401))
    suite = suites.make(shop, scenario(step("Hi", {"kind": "polite_tone"})), judge_model=judge)
    log = cli("run", suite["id"], "--min-score", "0", expect=2).stdout
    assert "The only misses are errors" in log and "0 of 1 steps passed, 1 errored" in log


def test_a_judge_that_is_down_clears_no_gate_when_its_step_fails_anyway(cli, build, suites, shop):
    judge = build.model(script=lambda body: raw(401))
    steps = step("Hi", contains("x"), {"kind": "polite_tone"}), "Bye"
    suite = suites.make(shop, scenario(*steps), judge_model=judge)
    assert "clears no gate" in cli("run", suite["id"], "--min-score", "0.5", expect=2).stdout
    cli("run", suite["id"], expect=1)


def test_a_step_without_an_answer_is_reported_by_its_cause(cli, build, suites, tmp_path):
    suite = suites.make(build.agent(lambda body: raw(401)), scenario(step("Hi", contains("Hi"))))
    cli("run", suite["id"], "--junit", "j.xml", "--markdown", "m.md", expect=2)
    ((case,),) = JUnitXml.fromfile(str(tmp_path / "j.xml"))
    assert "answered 401" in case.result[0].message
    assert "answered 401" in (tmp_path / "m.md").read_text().splitlines()[-1]


def test_a_wrong_option_is_named_as_it_was_typed(cli, suites, shop):
    suite = suites.make(shop, scenario("Hi"))
    wrong = {"--repeats": "0", "--agent-version": "9", "--judge": "m", "--min-score": "x", "--timeout": "nan"}
    for flag, value in (wrong | dict.fromkeys(["--agent", "--baseline", "--junit"], "")).items():
        assert flag in cli("run", suite["id"], flag, value, expect=2).stderr.splitlines()[-1]
    assert "none.yaml: No such file" in cli("run", "none.yaml", expect=2).stderr
    assert not Run.objects.exists()


def test_no_server_is_no_result_and_replaces_an_old_report(cli, tmp_path):
    (tmp_path / "j.xml").write_text("<testsuites/>")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = cli(
            "run", "any", "--junit", "j.xml", CORE_URL=f"http://127.0.0.1:{closed.getsockname()[1]}", expect=2
        )
    assert "Cannot reach" in done.stderr and JUnitXml.fromfile(str(tmp_path / "j.xml")).errors == 1
    assert "unknown, disabled or expired" in cli("run", "any", CORE_KEY="wrong", expect=2).stderr
    assert "no suite named any" in cli("run", "any", expect=2).stderr


def test_a_redirect_is_not_followed(cli, server):
    server.route("/api/v1/evaluations", lambda request: raw(302, headers={"Location": "/elsewhere"}))
    assert "answered 302" in cli("run", "any", CORE_URL=server.origin, expect=2).stderr
    assert len(server.requests) == 1


def test_a_run_that_times_out_is_cancelled(cli, suites, shop):
    suite = suites.make(shop, scenario("Hi"))
    assert "waiting for a worker" in cli("run", suite["id"], "--timeout", "0.1", worker=list, expect=2).stderr
    assert Run.objects.get().status == "cancelled"


def test_a_preview_deployment_is_called_in_the_agents_place(cli, build, server, suites):
    live, preview = (
        server.route(f"/{name}", lambda request, name=name: {"text": name}) for name in ("live", "preview")
    )
    endpoint = {"url": live, "protocol": "http", "request": {"q": "{{input}}"}, "answer_path": "text"}
    suite = suites.make(build.agent(name="web", endpoint=endpoint), scenario(step("Hi", contains("preview"))))
    cli("run", suite["id"], "--agent", "web", "--endpoint", preview)
    assert Run.objects.get().purpose == "preview"


def test_a_file_without_ids_is_compared_with_an_earlier_run_of_it(cli, api, build, tmp_path):
    answers = iter(["a b", "a b", "a b", "a b", "a", "a", "a", "a"])
    build.agent(lambda body: next(answers), name="shop")
    (tmp_path / "s.yaml").write_text(suite_yaml("b", "c"))
    baseline = json.loads(cli("run", "s.yaml", "--json", expect=1).stdout)["runs"][0]["run"]["id"]
    same = cli("run", "s.yaml", "--baseline", baseline).stdout
    assert "cannot_tell" in same and "would settle it" in same
    worse = cli("run", "s.yaml", "--baseline", baseline, expect=1).stdout
    assert "1 step regressed" in worse and "-50.0 points, 95% interval" in worse
    (tmp_path / "other.yaml").write_text(suite_yaml("a"))
    assert "nothing was compared" in cli("run", "other.yaml", "--baseline", baseline, expect=2).stdout
    assert api.list("/evaluations") == []


def test_the_last_scheduled_run_is_the_baseline_of_a_file(cli, suites, shop, tmp_path):
    suite = suites.make(shop, scenario(step("a", contains("a")), title="Case 1"), name="Support")
    (tmp_path / "s.yaml").write_text(suite_yaml("a"))
    assert "No scheduled run" in cli("run", "s.yaml", "--baseline", "last-scheduled", expect=2).stderr
    nightly, _ = suites.run(suite), suites.run(suite)
    Run.objects.filter(pk=nightly["id"]).update(schedule_id="sch_1", fired_for=timezone.now())
    assert f"baseline {nightly['id']}" in cli("run", "s.yaml", "--baseline", "last-scheduled").stdout


def test_a_scheduled_run_that_only_missed_its_judge_is_no_baseline(cli, build, server, suites, shop):
    judge = build.model()
    suite = suites.make(shop, scenario("Hi", step("Bye", {"kind": "polite_tone"})), judge_model=judge)
    good = suites.run(suite)
    server.script(judge, lambda body: raw(401))
    undecided = suites.run(suite)
    Run.objects.update(schedule_id="sch_1", fired_for=timezone.now())
    server.script(judge, lambda body: '{"score": 0, "reason": "Rude."}')
    assert good["id"] in cli("run", suite["id"], "--baseline", "last-scheduled", expect=1).stdout
    assert (
        "errored in the baseline" in cli("run", suite["id"], "--baseline", undecided["id"], expect=2).stdout
    )


def test_a_key_may_gate_an_agent_that_only_the_suites_key_can_see(cli, api, suites, shop):
    suite = suites.make(shop, scenario("Hi"), run_as_key_id=api.key_id)
    assert (
        shop["id"] in cli("run", suite["id"], CORE_KEY=api.with_key(policy={"agents": ["x"]}).secret).stdout
    )


def test_an_answer_that_is_not_trialcores_is_no_result(cli, server, tmp_path):
    server.route("/api/v1/evaluations", lambda request: {"hello": "world"})
    cli("run", "any", "--junit", "j.xml", CORE_URL=server.origin, expect=2)
    assert JUnitXml.fromfile(str(tmp_path / "j.xml")).errors == 1


def test_a_job_that_is_stopped_cancels_its_run_and_replaces_an_old_report(api, site, suites, shop, tmp_path):
    (report := tmp_path / "j.xml").write_text("<testsuites/>")
    command = [COMMAND, "run", suites.make(shop, scenario("Hi"))["id"], "--junit", report]
    environment = os.environ | {"CORE_URL": site, "CORE_KEY": api.secret}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        process.terminate()
        assert process.wait() == 130
    assert (Run.objects.get().status, JUnitXml.fromfile(str(report)).errors) == ("cancelled", 1)


def finished(kinds):
    outcomes = {"pass": "passed", "fail": "failed", "judge down": "errored"}
    results = [
        {
            "scenario_id": "s",
            "step_id": number,
            "status": "passed" if kind == "pass" else "failed",
            "checks": [{"required": True, "outcome": outcomes[kind]}],
        }
        for number, kind in enumerate(kinds)
    ]
    counts = {"failed_steps": len(kinds) - kinds.count("pass"), "undecided_steps": kinds.count("judge down")}
    return {"status": "failed", "results": results, "score": kinds.count("pass") / len(kinds), **counts}


def compared(changes, verdict):
    steps = [{"scenario_id": "s", "step_id": n, "change": change} for n, change in enumerate(changes)]
    return {"steps": steps, "verdict": verdict}


@pytest.mark.parametrize(
    ("kinds", "min_score", "changes", "verdict", "code"),
    [
        (["pass", "fail", "judge down"], None, None, None, 1),
        (["pass", "fail", "judge down"], 0.3, None, None, 2),
        (["pass", "fail", "judge down"], 0.9, None, None, 1),
        (["pass", "fail"], 0.5, None, None, 0),
        (["pass", "fail"], None, ["same"], "no_worse", 0),
        (["pass", "fail"], None, ["same"], "worse", 1),
        (["pass", "fail"], None, ["improved", "regressed"], "better", 1),
        (["pass", "fail"], 0.9, ["same"], "no_worse", 1),
        (["fail", "judge down"], None, ["same"], "cannot_tell", 2),
        (["pass", "fail"], None, ["same", "unknown"], "cannot_tell", 2),
        (["pass", "fail"], None, ["unknown", "same"], "cannot_tell", 0),
        (["fail", "fail"], None, ["regressed", "unknown"], "cannot_tell", 1),
    ],
)
def test_exit_codes(kinds, min_score, changes, verdict, code):
    assert decide(finished(kinds), changes and compared(changes, verdict), min_score).code == code


def test_the_gate_says_what_it_did_not_compare():
    comparison = compared(["same", "edited", "added", "removed"], "cannot_tell")
    reason = decide(finished(["pass", "fail", "pass"]), comparison, None).reason
    assert reason.endswith("Not compared: 1 step added, 1 step edited (1 failed), 1 step removed.")


def test_the_gate_says_when_errors_lowered_the_score():
    assert "with 1 step that errored" in decide(finished(["pass", "fail", "judge down"]), None, 0.6).reason


def test_a_file_past_the_limit_is_refused_before_it_is_sent(cli, server, tmp_path):
    (tmp_path / "s.csv").write_bytes(bytes(10_000_001))
    done = cli("suites", "import", "s.csv", CORE_URL=server.origin, expect=2)
    assert "s.csv: An import takes at most 10 MB" in done.stderr and not server.requests


def test_suites_that_share_a_name_are_pulled_and_pushed(cli, suites, shop, tmp_path):
    for text in ("Hi", "Bye"):
        suites.make(shop, scenario(text), name="Twin")
    cli("suites", "pull")
    assert cli("suites", "push").stdout.count("unchanged") == 2
    (tmp_path / "suites/copy.yaml").write_bytes(next(tmp_path.glob("suites/twin*")).read_bytes())
    assert "More than one file holds the suite Twin" in cli("suites", "push", expect=2).stderr


def test_push_says_which_files_of_a_folder_it_passes_over(cli, shop, tmp_path):
    (tmp_path / "a.yaml").write_text(suite_yaml("a"))
    for name in ("b.csv", "notes.md"):
        (tmp_path / name).write_text("input\nHello")
    told = cli("suites", "push", ".").stderr
    assert "b.csv: A folder stands for its YAML files" in told and "notes.md" not in told


def test_push_publishes_no_file_of_which_a_part_was_left_out(cli, api, shop, tmp_path):
    (tmp_path / "s.yaml").write_text(f"{suite_yaml('a')}- title: B\n  steps:\n  - input: Order #A12?\n")
    assert "s.yaml, line 7" in cli("suites", "push", "s.yaml", expect=2).stderr
    assert api.list("/evaluations") == []
    assert "created" in cli("suites", "push", "s.yaml", "--partial").stdout


def test_pull_and_push_round_trip(cli, api, suites, shop, tmp_path):
    suite = suites.make(shop, scenario(step("Hi\nthere", contains("007"))), name="../My suite")
    cli("suites", "pull")
    pulled = (path := tmp_path / "suites/my-suite.yaml").read_text()
    assert "unchanged" in cli("suites", "push").stdout
    path.write_text(pulled.replace("007", "009"))
    assert "would be updated (scenarios: 1 changed)" in cli("suites", "push", "--dry-run").stdout
    (tmp_path / "suites/z.yaml").write_text(suite_yaml("a", agent="nobody"))
    assert "trialcore: suites/z.yaml, line 2" in cli("suites", "push", expect=2).stderr
    assert api.get(f"/evaluations/{suite['id']}") == suite
    assert "updated, version 3" in cli("suites", "push", str(path)).stdout
    assert cli("suites", "export", suite["id"]).stdout == path.read_text()


def test_a_promptfoo_config_imports_with_the_files_beside_it(cli, suites, shop, tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p/c.yaml").write_text("prompts: [file://prompt.txt]\ntests: file://t*.csv\n")
    (tmp_path / "p/prompt.txt").write_text("Say {{q}}")
    (tmp_path / "p/tests.csv").write_text("q,__expected\nHi,contains: Hi\nBye,fn:true\n")
    assert "--partial" in cli("run", "p/c.yaml", "--agent", "shop", expect=2).stderr
    assert "--agent chooses" in cli("run", "p/c.yaml", "--partial", expect=2).stderr
    done = cli("suites", "import", "p/c.yaml", "--agent", "shop", "--name", "Moved")
    assert "Moved created" in done.stdout and "tests.csv, row 3: The javascript assertion" in done.stderr
    run = suites.run(suites.api.list("/evaluations")[0])
    cli("runs", "export", run["id"], "-o", "out/run.csv")
    assert "You said: Say Hi" in (tmp_path / "out/run.csv").read_text()


def test_only_files_that_the_config_names_in_its_own_folder_are_sent(tmp_path):
    (folder := tmp_path / "config").mkdir()
    for path in (tmp_path / "outside.txt", folder / "named.txt", folder / "private.txt"):
        path.write_text("x")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    named = ["named.txt", "../outside.txt", "link.txt", str(tmp_path / "outside.txt")]
    assert list(_beside(folder, [*named, "private.txt"], [" ".join(named).encode()])) == ["named.txt"]


def test_without_a_server_a_file_runs_on_a_throw_away_instance(cli, server, tmp_path):
    agent = "{name: shop, model: small, tools: [find], prompt: {template: Be brief.}}"
    model = f"{{name: small, provider: openai, base_url: '{server.url}', api_key: '${{MY_KEY}}'}}"
    (tmp_path / "s.yaml").write_text(
        f"{suite_yaml('a', 'b:c', agent=agent)}models: [{model}]\ntools: [{{name: find}}]\n"
    )
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        done = cli("run", "s.yaml", expect=1, worker=list, CORE_URL="", MY_KEY="canary-123", TMPDIR=scratch)
        assert not list(Path(scratch).iterdir())
    assert "1 of 2 steps passed" in done.stdout and "canary" not in done.stdout + done.stderr
    assert "/runs/" not in done.stdout + done.stderr
    request = server.requests[0]
    assert (
        request.headers["Authorization"] == "Bearer canary-123"
        and request.body["messages"][0]["content"] == "Be brief."
    )
