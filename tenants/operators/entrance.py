"""Pages outside any organisation: the secret links, and a person's own account."""

from allauth.account.utils import perform_login
from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from tenants.actors import Actor
from tenants.console.access import public
from tenants.console.links import org_redirect, org_url
from tenants.operators import accounts, invitations
from tenants.operators.adapters import INVITATION
from tenants.operators.forms import AccountForm, PasswordForm, ProfileForm, SetupForm
from tenants.operators.models import Operator
from tenants.operators.roles import Role, organisations_joined, organisations_of, role_of
from tenants.operators.schemas import AccountIn, PasswordIn, ProfileIn, SetupIn
from tenants.operators.setup import need_setup_open, setup_complete

BACKEND = "allauth.account.auth_backends.AuthenticationBackend"


@login_required
def start(request: HttpRequest) -> HttpResponse:
    ids = [organisation.id for organisation in organisations_of(_user(request))]
    last = request.COOKIES.get("organisation")
    return redirect("home", last if last in ids else ids[0]) if ids else redirect("account")


@login_required
def account(request: HttpRequest) -> HttpResponse:
    user = _user(request)
    form = ProfileForm.of(request, {"name": user.name})
    if form.submit(lambda data: Operator.objects.filter(pk=user.pk).update(**ProfileIn.parse(data).given())):
        messages.success(request, _("Your name is saved."))
        return redirect("account")
    joined = [(each, role_of(user, each)) for each in organisations_joined(user)]
    return form.page(
        request, "account/overview.html", {"joined": joined, "second_factor": is_mfa_enabled(user)}
    )


@public
def setup(request: HttpRequest, token: str) -> HttpResponse:
    need_setup_open(token)
    form = SetupForm.of(request)
    if form.submit(lambda data: setup_complete(token, SetupIn.parse(data))):
        return _enter(request, form.result)
    return form.page(request, "account/setup.html")


@public
def guest(request: HttpRequest, secret: str) -> HttpResponse:
    """Someone who is signed in and can already see the example stays who they are."""
    user, next_path = accounts.link_open(secret, guest=True).operator, request.GET.get("next", "")
    signed_in = request.user.is_authenticated
    if not (signed_in and all(role_of(_user(request), each) for each in organisations_joined(user))):
        login(request, user, BACKEND)
    return redirect(
        next_path if next_path.startswith("/") and url_has_allowed_host_and_scheme(next_path, None) else "/"
    )


@public
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    found = invitations.invitation_open(secret)
    known = Operator.objects.filter(email=found.email).exists()
    context = {"invitation": found, "role": Role(found.role), "known": known}
    if not (known or request.user.is_authenticated):
        return _sign_up(request, secret, context)
    if request.user.is_authenticated and request.method == "POST":
        return org_redirect(invitations.invitation_accept(secret, _user(request)), "home")
    return render(request, "account/invitation.html", context)


def _sign_up(request: HttpRequest, secret: str, context: dict[str, object]) -> HttpResponse:
    request.session[INVITATION] = secret
    form = AccountForm.of(request)
    if form.submit(lambda data: invitations.invitation_sign_up(secret, **AccountIn.parse(data).given())):
        del request.session[INVITATION]
        return _enter(request, form.result)
    return form.page(request, "account/invitation.html", context)


@public
def password_reset(request: HttpRequest, secret: str) -> HttpResponse:
    """It signs nobody in, so a second factor is still asked for."""
    email = accounts.link_open(secret, guest=False).operator.email
    form = PasswordForm.of(request)
    if form.submit(lambda data: accounts.password_reset(secret, PasswordIn.parse(data).password)):
        messages.success(request, _("Your password is set. Sign in with it."))
        return redirect("account_login")
    return form.page(request, "account/reset.html", {"email": email})


def _enter(request: HttpRequest, actor: Actor) -> HttpResponse:
    response: HttpResponse = perform_login(request, actor.user, redirect_url=org_url(actor, "home"))
    return response


def _user(request: HttpRequest) -> Operator:
    assert isinstance(request.user, Operator)
    return request.user
