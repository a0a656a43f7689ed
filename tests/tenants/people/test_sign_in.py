import base64
import re
import time

import pytest
from allauth.mfa.models import Authenticator
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client

from tenants.operators.accounts import recovery_path
from tenants.operators.models import CacheEntry, Operator
from tenants.operators.setup import guest_path, setup_path
from tests.support.clients import at_once, new_organisation

FIRST = {"organisation": "Team", "name": "First", "email": "First@Example.com"}


def signed_in(response):
    return "_auth_user_id" in response.client.session


def test_the_setup_link_makes_one_administrator_of_every_bootstrapped_organisation(api, choose, sign_in):
    path = setup_path()
    response = choose(path, **FIRST)
    later = new_organisation("Made later")
    for home in (response.url, f"/o/{api.tenant_id}/", f"/o/{later.tenant_id}/"):
        assert response.client.get(f"{home}members").status_code == 200
    assert setup_path() is None
    assert choose(path, **FIRST | {"email": "second@example.com"}).status_code == 404
    assert signed_in(sign_in(" FIRST@example.com "))


def test_of_several_people_on_the_setup_link_one_wins(database, choose):
    path = setup_path()
    answers = at_once(4, lambda n: choose(path, **FIRST | {"email": f"p{n}@example.com"}).status_code)
    assert answers.count(302) == Operator.objects.count() == 1


@pytest.mark.parametrize("password", ["short", "123456789012345", "password1234", "first@example.com"])
def test_a_weak_password_is_refused_and_leaves_the_link_open(database, choose, password):
    response = choose(setup_path(), password, **FIRST)
    assert response.status_code == 422
    assert list(response.context["form"].errors) == ["password"]
    assert setup_path()


@pytest.mark.parametrize("path", ["/setup/first", "/guest/x", "/join/x", "/reset/x"])
def test_a_made_up_link_opens_nothing(database, path):
    assert Client().get(path).status_code == 404


def test_nobody_can_sign_up_or_ask_for_mail(database):
    Client().post("/accounts/signup/", {"email": "a@example.com", "password1": "correct horse battery"})
    assert not Operator.objects.exists()
    assert Client().get("/accounts/password/reset/").status_code == 404


def test_a_page_asks_for_a_sign_in_and_comes_back(member):
    client, page = Client(), f"/o/{member.tenant_id}/usage"
    form = client.get(page).url
    assert client.post(form, {"login": member.user.email, "password": "correct horse battery"}).url == page
    assert Client().get(page, headers={"HX-Request": "true"})["HX-Refresh"] == "true"


def test_guessing_is_limited_and_counted_in_the_database(member, sign_in):
    for _ in range(5):
        assert not signed_in(sign_in(member.user.email, "wrong"))
    assert "Too many failed login attempts" in sign_in(member.user.email).text
    CacheEntry.objects.all().delete()
    assert signed_in(sign_in(member.user.email))


def test_the_guest_link_opens_one_organisation_until_the_next_is_made(api, outsider, sign_in):
    usage, client = f"/o/{api.tenant_id}/usage", Client()
    path = guest_path(api.organisation, usage)
    assert client.get(path).url == usage
    assert client.get(usage).status_code == 200
    assert client.get(f"/o/{outsider.tenant_id}/usage").status_code == 404
    assert Client().get(path.replace("guest", "reset")).status_code == 404
    assert setup_path()
    elsewhere = guest_path(api.organisation, "//example.com/")
    assert Client().get(path).status_code == 404
    assert Client().get(elsewhere).url == "/"


def test_the_guest_link_does_not_sign_a_member_out(api, admin):
    admin.client.get(guest_path(api.organisation, "/"))
    assert admin.client.session["_auth_user_id"] == str(admin.user.pk)


def test_a_second_factor_is_asked_for_and_only_the_server_can_remove_it(member, sign_in, choose):
    client = sign_in(member.user.email).client
    client.post("/accounts/reauthenticate/", {"password": "correct horse battery"})
    secret = re.search(r'value="([A-Z2-7]{32})"', client.get("/accounts/2fa/totp/activate/").text)[1]
    code = TOTP(base64.b32decode(secret), 6, SHA1(), 30).generate
    assert (
        client.post("/accounts/2fa/totp/activate/", {"code": code(time.time()).decode()}).status_code == 302
    )
    assert secret not in str(list(Authenticator.objects.values_list("data")))

    halfway = sign_in(member.user.email)
    assert not signed_in(halfway)
    assert not signed_in(halfway.client.post(halfway.url, {"code": "abcdef"}))
    assert signed_in(halfway.client.post(halfway.url, {"code": code(time.time() + 30).decode()}))

    choose(recovery_path(member.user.email), "another long secret")
    assert signed_in(sign_in(member.user.email, "another long secret"))
