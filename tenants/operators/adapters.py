"""Where allauth differs here: accounts come from invitations only, and no mail is sent."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _

from tenants.console.refusals import refusal_page
from tenants.errors import Refusal
from tenants.operators.invitations import invitation_sign_up
from tenants.sealed import seal, unseal

INVITATION = "invitation"
UNSAID = {"account/messages/logged_in.txt", "socialaccount/messages/account_connected.txt"}


class Accounts(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def send_mail(self, *args: Any, **kwargs: Any) -> None:
        pass

    def add_message(
        self, request: HttpRequest, level: int, template: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        if template not in UNSAID:
            super().add_message(request, level, template, *args, **kwargs)


class SecondFactor(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return seal(text)

    def decrypt(self, encrypted_text: str) -> str:
        return str(unseal(encrypted_text))


class SingleSignOn(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """An unknown identity needs an invitation. It is never matched to an account by its address."""
        if sociallogin.is_existing or sociallogin.state.get("process") == "connect":
            return
        if not (secret := request.session.pop(INVITATION, None)):
            detail = _(
                "This identity has no account here. Open an invitation link first, or sign in with your "
                "password and connect it under Your account."
            )
            raise ImmediateHttpResponse(refusal_page(request, 403, detail))
        name = sociallogin.account.get_provider_account().get_user_data().get("name") or ""
        try:
            with transaction.atomic():
                sociallogin.connect(request, invitation_sign_up(secret, str(name)[:200], None).user)
        except Refusal as refusal:
            raise ImmediateHttpResponse(refusal_page(request, refusal.status, refusal.detail)) from None
