"""The curl examples of the API's Dutch description, run as they are printed."""

import json
import os
import re
import subprocess

import pytest

from tests.support.recordings import SHARED
from tests.support.running import work

PAGE = SHARED / "spec/source/evaluaties.nl.txt"
pytestmark = pytest.mark.skipif(not PAGE.exists(), reason=f"{PAGE} is absent")


def test_the_printed_curl_examples_work(site, api, build, agent):
    examples = iter(re.findall(r"^curl .*?(?=\n\n)", PAGE.read_text(), re.MULTILINE | re.DOTALL))
    ids, judge = {"key": api.key_id, "agt": agent["id"], "sch": "sch_none"}, build.model()
    environment = {"PATH": os.environ["PATH"], "CORE_URL": f"{site}/api/v1", "CORE_KEY": api.secret}

    def curl(status):
        command = re.sub(r"\b([a-z]{3})_\w+\.\.\.", lambda match: ids[match[1]], next(examples))
        command = command.replace("<een model-id>", judge) + r" -w '\n%{http_code}'"
        printed = subprocess.check_output(["sh", "-c", command], env=environment, text=True)
        body, _, code = printed.rpartition("\n")
        assert int(code) == status, body
        return json.loads(body)

    ids["evl"] = curl(201)["id"]
    first, second = curl(201), curl(201)
    assert [len(step["checks"]) for step in first["steps"]] == [2, 1] and second["variables"][
        "tier"
    ] == "goud"
    ids["evs"] = first["id"]
    assert [each["id"] for each in curl(201)["scenarios"]] == [first["id"]]
    ids["evr"] = curl(202)["data"][0]["id"]
    assert curl(200)["data"] == []
    assert curl(202)["data"][0]["subject_id"] == "anna"
    work()
    assert curl(200)["results"][0]["status"] == "passed"
    assert next(examples, None) is None
