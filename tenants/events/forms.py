from django import forms
from django.utils.translation import gettext_lazy as _

from tenants.console.forms import Choices, ServiceForm
from tenants.events.kinds import KINDS


class WebhookForm(ServiceForm):
    url = forms.CharField(label=_("URL"), widget=forms.URLInput({"placeholder": "https://"}))
    events = Choices(label=_("Events"), choices=[(type, type) for type in KINDS])
