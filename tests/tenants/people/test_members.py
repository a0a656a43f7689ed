import pytest
from django.test import Client
from django.utils import timezone

from tenants.operators.models import Invitation, Operator
from tenants.operators.roles import Role, role_assign, role_of
from tests.support.clients import Api, at_once
from tests.support.pages import secret_in, send, show


def test_an_invitation_makes_an_account_with_that_role_once(api, invite, choose):
    path = invite("New@Example.com", Role.EDITOR.value)
    assert choose(path, name="New").url == f"/o/{api.tenant_id}/"
    assert role_of(Operator.objects.get(email="new@example.com"), api.organisation) == Role.EDITOR
    assert choose(path, name="Again").status_code == 404
    assert [entry["action"] for entry in api.list("/audit")[:2]] == ["members.joined", "invitations.created"]
    assert "example.com" not in str(api.list("/audit"))


def test_an_invitation_never_opens_an_account_that_exists(api, admin, outsider, invite, choose):
    other = outsider.as_operator()
    path = invite(other.user.email)
    assert "Sign in to accept" in choose(path, name="Taken over").text
    assert admin.client.post(path).status_code == 403
    assert role_of(other.user, api.organisation) is None

    other.client.post(path)
    assert role_of(other.user, api.organisation) == Role.VIEWER
    assert api.organisation.name in show(other, "")


def test_an_invitation_ends_when_replaced_withdrawn_or_expired(admin, invite):
    replaced, withdrawn, expired = invite("a@example.com"), invite("a@example.com"), invite("b@example.com")
    send(admin, f"members/invitations/{Invitation.objects.get(email='a@example.com').id}/withdraw")
    Invitation.objects.update(expires_at=timezone.now())
    assert [Client().get(path).status_code for path in (replaced, withdrawn, expired)] == [404] * 3


def test_a_removed_administrator_cannot_come_back_through_their_own_invitation(api, admin, invite):
    leaving = api.as_operator()
    path = invite("private@example.com", Role.ADMINISTRATOR.value, by=leaving)
    send(admin, f"members/{leaving.user.pk}/remove")
    show(leaving, "", 404)
    assert Client().get(path).status_code == 404


def test_the_last_administrator_stays(api, admin):
    assert "last administrator" in send(admin, f"members/{admin.user.pk}", 422, role=Role.EDITOR.value).text
    send(admin, f"members/{admin.user.pk}/remove", 409)
    assert role_of(admin.user, api.organisation) == Role.ADMINISTRATOR


def test_administrators_who_all_leave_at_once_leave_one(api):
    admins = [api.as_operator() for _ in range(4)]
    at_once(4, lambda n: admins[n].client.post(f"/o/{api.tenant_id}/members/{admins[n].user.pk}/remove"))
    assert sum(role_of(each.user, api.organisation) is not None for each in admins) == 1


def test_a_role_holds_below_and_is_changed_only_where_it_was_given(api, admin):
    child = Api(api.post("/organisations", {"name": "Child"})["id"])
    local = child.as_operator()
    assert "through Example shop" in show(local, "members")
    send(local, f"members/{admin.user.pk}/remove", 409)
    show(Api(api.tenant_id, user=local.user), "", 404)
    send(Api(child.tenant_id, user=admin.user), f"members/{local.user.pk}/remove")


def test_a_reset_link_sets_a_password_once_and_ends_sessions(admin, member, choose, sign_in):
    path = secret_in(send(admin, f"members/{member.user.pk}/reset", 201))
    assert choose(path, "another long secret").url == "/accounts/login/"
    show(member, "", 302)
    assert sign_in(member.user.email, "another long secret").status_code == 302
    assert choose(path).status_code == 404


def test_a_reset_link_never_reaches_into_another_organisation(admin, member, outsider, choose):
    earlier = secret_in(send(admin, f"members/{member.user.pk}/reset", 201))
    role_assign(member.user, outsider.organisation, Role.VIEWER)
    send(admin, f"members/{member.user.pk}/reset", 403)
    assert choose(earlier).status_code == 404


@pytest.mark.parametrize("role", [Role.VIEWER, Role.REVIEWER, Role.EDITOR])
def test_only_administrators_manage(api, role):
    operator = api.as_operator(role)
    for path in ("keys", "keys/new", "members", "members/invite", "audit", "webhooks", "settings"):
        show(operator, path, 403)
        assert f'/{path}"' not in show(operator, "usage")
    send(operator, f"members/{operator.user.pk}", 403, role=Role.ADMINISTRATOR.value)
    operator.post("/keys", {"name": "mine", "capabilities": []}, expect=403)
    operator.patch("", {"name": "Mine"}, expect=403)
