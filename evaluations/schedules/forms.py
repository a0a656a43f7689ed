from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from evaluations.suites.models import Suite
from tenants.actors import Actor
from tenants.console.forms import ServiceForm
from tenants.console.zones import zone_field


class ClockForm(ServiceForm):
    cron = forms.CharField(
        label=_("When"),
        help_text=_(
            "A cron expression: minute, hour, day of month, month, day of week. "
            "0 3 * * * is every night at 03:00, and 0 7 * * 1-5 is every weekday at 07:00."
        ),
        widget=forms.TextInput({"class": "mono", "autocomplete": "off"}),
    )
    timezone = zone_field()
    enabled = forms.BooleanField(label=_("Enabled"), required=False)


class ScheduleForm(ClockForm):
    evaluation_id = forms.ChoiceField(label=_("Suite"))
    field_order = ["evaluation_id"]

    def __init__(self, *args: Any, actor: Actor, **options: Any) -> None:
        super().__init__(*args, **options)
        suites = Suite.visible_to(actor).exclude(version=None).order_by("name")
        self.fields["evaluation_id"].choices = suites.values_list("id", "name")  # type: ignore[attr-defined]
