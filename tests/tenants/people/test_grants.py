from tenants.operators.roles import Role, role_assign
from tests.support.pages import send, show
from tests.support.running import scenario


def test_a_grant_reaches_one_agent_and_no_further(admin, member, build):
    granted, other = (f"/agents/{build.agent()['id']}" for _ in range(2))
    target, grant = granted.removeprefix("/agents/"), f"members/{member.user.pk}/grant"
    member.patch(granted, {"instructions": "New"}, expect=403)

    send(admin, grant, target=target, level="edit")
    member.patch(granted, {"instructions": "New"})
    member.patch(other, {"instructions": "New"}, expect=403)
    member.post(f"{granted}/versions/2/publish", expect=403)

    send(admin, grant, target=target, level="publish")
    member.post(f"{granted}/versions/2/publish")
    assert show(admin, f"members/{member.user.pk}").count("Withdraw") == 1

    send(admin, f"members/{member.user.pk}/revoke", target=target)
    member.patch(granted, {"instructions": "Newer"}, expect=403)


def test_a_grant_on_a_suite_ends_with_the_membership(api, admin, member, build, suites):
    suite = suites.make(build.agent(), scenario("Hi"), run_as_key_id=api.key_id)
    send(admin, f"members/{member.user.pk}/grant", target=suite["id"], level="edit")
    member.post(f"/evaluations/{suite['id']}/runs", {})
    send(admin, f"members/{member.user.pk}/remove")
    role_assign(member.user, api.organisation, Role.VIEWER)
    member.post(f"/evaluations/{suite['id']}/runs", {}, expect=403)


def test_only_an_administrator_grants_and_only_their_own(outsider, admin, member, build):
    agent, stranger = build.agent(), outsider.as_operator()
    send(member, f"members/{member.user.pk}/grant", 403, target=agent["id"], level="edit")
    send(stranger, f"members/{stranger.user.pk}/grant", 422, target=agent["id"], level="edit")
    send(admin, f"members/{stranger.user.pk}/grant", 404, target=agent["id"], level="edit")
