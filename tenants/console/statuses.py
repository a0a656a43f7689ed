"""The word and the colour of every status, so that one status looks the same on every page."""

from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

LIVE = {"running"}
STATUSES = {
    # Runs, steps, checks and analyses
    "queued": (_("Queued"), "neutral"),
    "pending": (_("Pending"), "neutral"),
    "running": (_("Running"), "info"),
    "passed": (_("Passed"), "good"),
    "warnings": (_("Warnings"), "warn"),
    "flaky": (_("Flaky"), "warn"),
    "failed": (_("Failed"), "bad"),
    "errored": (_("Errored"), "errored"),
    "cancelled": (_("Cancelled"), "neutral"),
    "completed": (_("Completed"), "good"),
    "partial": (_("Partial"), "warn"),
    "interrupted": (_("Interrupted"), "errored"),
    "skipped": (_("Skipped"), "neutral"),
    "skipped_no_tracing": (_("Skipped: no tracing"), "neutral"),
    "unchecked": (_("Unchecked"), "neutral"),
    # Conversations
    "ok": (_("No problems"), "neutral"),
    "tool_error": (_("Tool error"), "warn"),
    "handed_over": (_("Handed over"), "info"),
    "thumbs_down": (_("Rated bad"), "bad"),
    "regular": (_("Regular"), "neutral"),
    "preview": (_("Preview"), "neutral"),
    "trial": (_("Trial"), "neutral"),
    # Comparisons
    "better": (_("Better"), "good"),
    "no_worse": (_("No worse"), "good"),
    "worse": (_("Worse"), "bad"),
    "cannot_tell": (_("Cannot tell"), "warn"),
    "regressed": (_("Regressed"), "bad"),
    "improved": (_("Improved"), "good"),
    "same": (_("Same"), "neutral"),
    "added": (_("Added"), "info"),
    "removed": (_("Removed"), "neutral"),
    "edited": (_("Edited"), "warn"),
    "moved": (_("Pass rate moved"), "neutral"),
    "unknown": (_("Unknown"), "errored"),
    # Proposals
    "open": (_("Open"), "info"),
    "accepted": (_("Accepted"), "warn"),
    "applied": (_("Applied"), "good"),
    "dismissed": (_("Dismissed"), "neutral"),
    "resolved": (_("Resolved"), "good"),
    # Versions
    "draft": (_("Draft"), "warn"),
    "published": (_("Published"), "good"),
    # Keys, schedules and webhooks
    "active": (_("Active"), "good"),
    "enabled": (_("Enabled"), "good"),
    "disabled": (_("Disabled"), "neutral"),
    "expired": (_("Expired"), "neutral"),
    "started": (_("Started"), "good"),
    "refused": (_("Refused"), "bad"),
    "delivered": (_("Delivered"), "good"),
    "failing": (_("Failing"), "bad"),
}


def status_label(status: str) -> str:
    return str(STATUSES[status][0]) if status in STATUSES else str(status).replace("_", " ").capitalize()


def tone(status: str) -> str:
    return STATUSES[status][1] if status in STATUSES else "neutral"


def badge(status: str | None) -> str:
    if not status:
        return ""
    live = " live" if status in LIVE else ""
    return format_html('<span class="badge status {}{}">{}</span>', tone(status), live, status_label(status))
