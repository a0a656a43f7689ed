"""The settings, and the analysis model."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from improvements.analyses.models import Analysis
from improvements.proposals.changes import KINDS
from improvements.proposals.models import Proposal
from tests.support.planting import CHECK

SETTINGS = "/improvements/settings"
ALL_THREE = ["agent_version", "prompt_version", "agent_create", "skill_rewrite", "skill_create"]
LEVELS = dict.fromkeys(ALL_THREE, ("draft", "publish")) | {"memory_shared_fact": ("publish",)}
CHECKS = {
    "missing_tool": (True, 0.2),
    "failing_skill": (True, 0.25),
    "off_purpose_agent": (True, 0.2),
    "repeated_first_call": (True, 0.8),
    "shared_fact": (True, 5),
    "episode_patterns": (True, 3),
    "failing_tool": (True, 0.1),
    "recurring_failure": (True, 5),
    "unused_skill": (False, None),
    "instruction_procedure": (False, 150),
    "shared_procedure": (False, 2),
    "evaluation_drafts": (False, None),
    "leaner_agent": (False, None),
}


def test_analyses_are_off_until_the_organisation_consents(api):
    shown = api.get(SETTINGS)
    assert {name: shown[name] for name in shown.keys() - {"id", "object", "checks", "apply_level"}} == {
        "enabled": False,
        "cron": "0 3 * * 1",
        "timezone": "UTC",
        "window_days": 14,
        "min_turns": 20,
        "dismiss_quiet_days": 30,
        "max_model_calls": 200,
        "pseudonymisation": {"extra_terms": [], "keep_terms": []},
        "trial_key_id": None,
        "prove_automatically": False,
        "next_run_at": None,
        "last_month": {"analyses": 0, "proposals": 0, "model_calls": 0, "cost_eur": 0},
    }


def test_every_check_is_listed_with_its_default_threshold_and_five_are_off(api):
    checks = api.get(SETTINGS)["checks"]
    assert {name: (check["enabled"], check["threshold"]) for name, check in checks.items()} == CHECKS


def test_turning_them_on_sets_the_next_run_by_the_clock_in_its_zone(api):
    clock = {"enabled": True, "cron": "0 3 * * 1-5", "timezone": "Europe/Amsterdam"}
    due = datetime.fromisoformat(api.patch(SETTINGS, clock)["next_run_at"])
    local = due.astimezone(ZoneInfo("Europe/Amsterdam"))
    assert (local.hour, local.minute) == (3, 0) and local.weekday() < 5 and due > timezone.now()
    assert api.patch(SETTINGS, {"enabled": False})["next_run_at"] is None


def test_you_send_only_what_changes_at_any_depth(api):
    api.patch(SETTINGS, {"checks": {CHECK: {"enabled": False}}, "pseudonymisation": {"keep_terms": ["Acme"]}})
    expected = api.get(SETTINGS)
    expected["checks"][CHECK]["threshold"], expected["pseudonymisation"]["extra_terms"] = 0.3, ["Zed"]
    change = {"checks": {CHECK: {"threshold": 0.3}}, "pseudonymisation": {"extra_terms": ["Zed"]}}
    assert api.patch(SETTINGS, change) == expected
    assert not expected["checks"][CHECK]["enabled"]


def test_a_refused_change_names_its_field_and_changes_nothing(api):
    before = api.get(SETTINGS)
    for field, value in [
        ("cron", "0 3 * *"),
        ("timezone", "Mars/Olympus"),
        ("window_days", 0),
        ("min_turns", "20"),
        ("max_model_calls", None),
        ("next_run_at", "2030-01-01T00:00:00Z"),
        ("pseudonymisation.enabled", False),
        ("checks.unknown", {}),
        (f"checks.{CHECK}.threshold", 1.5),
        ("apply_level.unknown", "draft"),
        ("trial_key_id", "key_unknown"),
    ]:
        for name in reversed(field.split(".")):
            value = {name: value}
        assert api.invalid("PATCH", SETTINGS, {"enabled": True, **value}) == [field]
    assert api.get(SETTINGS) == before


def test_the_settings_name_every_kind_at_propose(api):
    assert api.get(SETTINGS)["apply_level"] == dict.fromkeys(KINDS, "propose")
    assert len(KINDS) == 11


@pytest.mark.parametrize("level", ["draft", "publish"])
def test_a_level_that_a_kind_does_not_know_is_422_on_that_kind(api, level):
    for kind in KINDS:
        change = {"apply_level": {kind: level}}
        if level in LEVELS.get(kind, ()):
            assert api.patch(SETTINGS, change)["apply_level"][kind] == level
        else:
            assert api.invalid("PATCH", SETTINGS, change) == [f"apply_level.{kind}"]


def test_a_kind_that_you_do_not_name_keeps_its_level(api):
    api.patch(SETTINGS, {"apply_level": {"agent_create": "draft"}})
    levels = api.patch(SETTINGS, {"apply_level": {"skill_rewrite": "publish"}})["apply_level"]
    assert (levels["agent_create"], levels["skill_rewrite"]) == ("draft", "publish")


def test_last_month_counts_what_last_months_analyses_did(api, desk):
    desk.propose()
    assert api.get(SETTINGS)["last_month"]["analyses"] == 0
    then = timezone.now().replace(day=1) - timedelta(days=2)
    Analysis.objects.update(created_at=then, model_calls=7, cost_eur="0.25")
    Proposal.objects.update(created_at=then)
    assert api.get(SETTINGS)["last_month"] == {
        "analyses": 1,
        "proposals": 1,
        "model_calls": 7,
        "cost_eur": 0.25,
    }


def test_the_model_is_the_organisations_else_the_deployments_else_null(api, build, settings):
    def shown():
        model = api.get("/improvements/model")
        return model["object"], model["model"], model["source"]

    assert shown() == ("improvement_model", None, None)
    settings.ANALYSIS_MODEL = "standard"
    api.patch("/organisation", {"analysis_model": build.model("own")})
    assert shown()[1:] == ("own", "organisation")
    api.patch("/organisation", {"analysis_model": None})
    assert shown()[1:] == ("standard", "deployment")


def test_it_never_falls_back_on_the_assist_model(api, build, analyses):
    api.patch("/organisation", {"assist_model": build.model()})
    analyses.configure()
    assert api.get("/improvements/model")["model"] is None
    assert analyses.run()["model"] is None


def test_the_analysis_model_is_a_chat_model_of_the_catalogue_and_no_router(api, build):
    api.post("/models", {"name": "router", "provider": "router", "models": [build.model("chat")]})
    for name in ("router", "unknown"):
        assert api.invalid("PATCH", "/organisation", {"analysis_model": name}) == ["analysis_model"]


def test_choosing_the_model_needs_management(api, build):
    api.with_key(["improvements"]).patch("/organisation", {"analysis_model": build.model()}, expect=403)
