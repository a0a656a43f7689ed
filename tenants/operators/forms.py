from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from tenants.actors import Actor
from tenants.console.forms import ServiceForm
from tenants.operators.grants import grantable
from tenants.operators.roles import Role

DUTIES = {
    Role.VIEWER: _("Viewer: reads suites, runs, conversations and proposals"),
    Role.REVIEWER: _("Reviewer: also decides on proposals and applies them"),
    Role.EDITOR: _("Editor: also writes drafts and starts runs"),
    Role.ADMINISTRATOR: _("Administrator: also publishes, and manages keys, models, members and settings"),
}
KINDS = {"evl": _("Suite"), "agt": _("Agent")}
LEVELS = {"edit": _("Edit"), "publish": _("Edit and publish")}


class ProfileForm(ServiceForm):
    name = forms.CharField(label=_("Your name"), widget=forms.TextInput({"autocomplete": "name"}))


class PasswordForm(ServiceForm):
    password = forms.CharField(
        label=_("Password"),
        help_text=_("At least 12 characters."),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    again = forms.CharField(
        label=_("Password again"), strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean(self) -> Any:
        if self.cleaned_data.pop("again", None) != self.cleaned_data.get("password"):
            self.add_error("again", _("The two passwords differ."))


class AccountForm(PasswordForm, ProfileForm):
    pass


class SetupForm(AccountForm):
    organisation = forms.CharField(label=_("Organisation"), help_text=_("Your company or team."))
    email = forms.CharField(label=_("E-mail address"), widget=forms.EmailInput({"autocomplete": "username"}))

    field_order = ["organisation", "name", "email"]


class RoleForm(ServiceForm):
    role = forms.TypedChoiceField(
        label=_("Role"),
        choices=[(role.value, duty) for role, duty in DUTIES.items()],
        coerce=int,
        widget=forms.RadioSelect,
    )


class InvitationForm(RoleForm):
    email = forms.CharField(label=_("E-mail address"), widget=forms.EmailInput)

    field_order = ["email"]


class GrantForm(ServiceForm):
    target = forms.CharField(label=_("Suite or agent"), widget=forms.Select)
    level = forms.ChoiceField(label=_("May"), choices=list(LEVELS.items()))

    def __init__(self, *args: Any, actor: Actor, **options: Any) -> None:
        super().__init__(*args, **options)
        groups = [
            (
                KINDS[model.prefix],
                list(model.visible_to(actor).order_by("name").values_list("id", "name")),
            )
            for model in grantable()
        ]
        self.fields["target"].widget.choices = [group for group in groups if group[1]]
