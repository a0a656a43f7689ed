"""The console's words for the kinds of change, and for why an analysis left one to a person."""

from django.utils.translation import gettext_lazy as _

KIND_LABELS = {
    "agent_version": _("Change to an agent"),
    "prompt_version": _("Change to a prompt"),
    "agent_create": _("New agent"),
    "skill_rewrite": _("Rewritten skill"),
    "skill_create": _("New skill"),
    "memory_shared_fact": _("Shared fact"),
    "connector_request": _("Tool to build"),
    "skill_retire": _("Skill to retire"),
    "evaluation_create": _("New suite"),
    "evaluation_scenarios": _("New scenarios"),
    "agent_trimmed": _("Leaner agent"),
}
REFUSALS = {
    "has_placeholders": _("The change holds placeholders, which only a person can fill in."),
    "no_change": _("It has figures only, and no change to apply."),
    "replaces_instructions": _("It replaces all of the agent’s instructions, which takes a person’s review."),
    "learned_skill": _(
        "It puts a skill learned from conversations on an agent. "
        "A person must apply and publish that skill first."
    ),
    "not_proved": _("It is only published once a trial has cleared this very change."),
    "harmful": _("A trial showed that it makes the agent worse."),
    "target_changed": _("Its target has a newer version than the one the change was made for."),
    "not_applicable": _("It needs something that does not exist yet."),
    "policy_denied": _("The organisation’s policy does not allow it."),
    "capability_missing": _("The organisation lacks a capability that it needs."),
    "not_found": _("Its target no longer exists."),
    "conflict": _("Its target is a linked copy, or the name is taken."),
    "unprocessable_content": _("The change is not valid for its target, or would change nothing."),
}


def refusal_words(code: str) -> str:
    return str(REFUSALS.get(code) or _("The refusal was %(code)s.") % {"code": code})
