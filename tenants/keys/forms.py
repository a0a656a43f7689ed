from django import forms
from django.utils.translation import gettext_lazy as _

from tenants.console.reach import ReachForm

PRESETS = {
    "ci": (_("Run suites from CI"), ["agents", "threads", "evaluations"]),
    "ingest": (_("Send traffic in"), ["ingest"]),
    "turns": (_("Talk to agents"), ["threads"]),
}


class KeyForm(ReachForm):
    expires_at = forms.DateTimeField(
        label=_("Expires (UTC)"),
        required=False,
        help_text=_("Empty means never."),
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
    )
