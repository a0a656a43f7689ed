from collections import Counter

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import org_redirect, org_url
from tenants.console.secrets import shared_url, shown_once
from tenants.operators import grants, invitations
from tenants.operators.accounts import may_reset
from tenants.operators.forms import KINDS, LEVELS, GrantForm, InvitationForm, RoleForm
from tenants.operators.members import Member, member_find, member_list, member_reset_path, member_set_role
from tenants.operators.roles import Role
from tenants.operators.schemas import GrantIn, InvitationIn


@console
def members(request: HttpRequest, actor: Actor) -> HttpResponse:
    granted = Counter(grant.user_id for grant in grants.grant_list(actor))
    context = {
        "members": [(member, granted[member.user.pk]) for member in member_list(actor)],
        "invitations": [(each, Role(each.role)) for each in invitations.invitation_list(actor)],
    }
    return render(request, "members/list.html", context)


@console
def invite(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.need_management()
    form = InvitationForm.of(request, {"role": Role.VIEWER.value})
    back = {"back": org_url(actor, "members"), "back_label": _("Members")}
    if form.submit(lambda data: invitations.invitation_create(actor, InvitationIn.parse(data))):
        lead = _("Send this link to %s yourself. It works once, for seven days.") % form.result.email
        return shown_once(
            request, shared_url(request, form.result.path), title=_("Invitation made"), lead=lead, **back
        )
    lead = _("You get a link to pass on. No mail is sent.")
    context = {"title": _("Invite someone"), "lead": lead, "submit": _("Make the link"), **back}
    return form.page(request, "components/form_page.html", context)


@require_POST
@console
def invitation_withdraw(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    invitations.invitation_withdraw(actor, id)
    messages.success(request, _("The invitation is withdrawn."))
    return org_redirect(actor, "members")


@console
def member(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    found = member_find(actor, id)
    form = RoleForm.of(request, {"role": found.role.value})
    if form.submit(lambda data: member_set_role(actor, id, Role(data["role"]))):
        messages.success(request, _("The role is saved."))
        return org_redirect(actor, "home" if found.user == actor.user else "members")
    return _member_page(request, actor, found, form, GrantForm(actor=actor))


@require_POST
@console
def member_grant(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    found, form = member_find(actor, id), GrantForm.of(request, actor=actor)
    if form.submit(lambda data: grants.grant_give(actor, found.user, GrantIn.parse(data))):
        return org_redirect(actor, "member", id)
    return _member_page(request, actor, found, RoleForm(initial={"role": found.role.value}), form)


@require_POST
@console
def member_revoke(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    grants.grant_withdraw(actor, member_find(actor, id).user, request.POST.get("target", ""))
    return org_redirect(actor, "member", id)


@require_POST
@console
def member_remove(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    member_set_role(actor, id, None)
    messages.success(request, _("The member is removed."))
    return redirect("start") if id == request.user.pk else org_redirect(actor, "members")


@require_POST
@console
def member_reset(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    url = shared_url(request, member_reset_path(actor, id))
    lead = _("Send this link to the member yourself. It works once, for a day.")
    back = {"back": org_url(actor, "members"), "back_label": _("Members")}
    return shown_once(request, url, title=_("Link to set a password"), lead=lead, **back)


def _member_page(
    request: HttpRequest, actor: Actor, member: Member, form: RoleForm, grant_form: GrantForm
) -> HttpResponse:
    context = {
        "member": member,
        "form": form,
        "grant_form": grant_form,
        "grants": [
            (grant, KINDS[grant.target.prefix], LEVELS[grant.level])
            for grant in grants.grant_list(actor, user=member.user)
        ],
        "may_reset": actor.user and may_reset(actor.user, member.user),
    }
    return render(
        request, "members/member.html", context, status=422 if form.errors or grant_form.errors else 200
    )
