"""The form field for a time zone."""

from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from tenants.clock import timezones


class _Select(forms.Select):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        """Django's own renders two templates for each of the 600 options, which takes 60 ms."""
        zones = ((zone, " selected" if zone == value else "") for zone in timezones().values())
        options = format_html_join("", '<option value="{0}"{1}>{0}</option>', zones)
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs or {}), options)


def zone_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        label=_("Time zone"), choices=lambda: [(zone, zone) for zone in timezones().values()], widget=_Select
    )
