from allauth.account.urls import urlpatterns as account_patterns
from django.conf import settings
from django.urls import include, path
from django.views.generic import RedirectView

from tenants.operators import entrance, views

# The rest of allauth's account pages would need a mail server. Signing up only says that it is closed.
_KEPT = {"login", "logout", "signup", "inactive", "reauthenticate", "change_password"}
_accounts = [
    *(each for each in account_patterns if each.name.removeprefix("account_") in _KEPT),
    path("password/set/", RedirectView.as_view(pattern_name="account"), name="account_set_password"),
    path("2fa/", include("allauth.mfa.urls")),
]
if settings.OIDC_ISSUER:
    _accounts += [
        path("sso/", include("allauth.socialaccount.urls")),
        path("", include("allauth.socialaccount.providers.openid_connect.urls")),
    ]

public = [
    path("", entrance.start, name="start"),
    path("accounts/", entrance.account, name="account"),
    path("accounts/", include(_accounts)),
    path("setup/<token>", entrance.setup, name="setup"),
    path("guest/<secret>", entrance.guest, name="guest"),
    path("join/<secret>", entrance.invitation, name="invitation"),
    path("reset/<secret>", entrance.password_reset, name="password-reset"),
]

console = [
    path("members", views.members, name="members"),
    path("members/invite", views.invite, name="member-invite"),
    path("members/invitations/<id>/withdraw", views.invitation_withdraw, name="invitation-withdraw"),
    path("members/<int:id>", views.member, name="member"),
    path("members/<int:id>/grant", views.member_grant, name="member-grant"),
    path("members/<int:id>/revoke", views.member_revoke, name="member-revoke"),
    path("members/<int:id>/remove", views.member_remove, name="member-remove"),
    path("members/<int:id>/reset", views.member_reset, name="member-reset"),
]
