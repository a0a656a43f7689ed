from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.forms import ServiceForm
from tenants.console.links import org_redirect, org_url
from tenants.subjects.services import subject_erase


class EraseForm(ServiceForm):
    id = forms.CharField(
        label=_("Person"), help_text=_("The id that your requests, imports or spans use for this person.")
    )
    understood = forms.BooleanField(label=_("I understand that this cannot be undone"))


@console
def erase(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.need_management()
    form = EraseForm.of(request, {"id": request.GET.get("person")})
    if form.submit(lambda data: subject_erase(actor, data["id"])):
        messages.success(request, _("The person has been erased."))
        return org_redirect(actor, "conversations")
    lead = _(
        "Removes their conversations, traces, memory and their texts in run results. "
        "Runs and proposals stay, and no longer name them."
    )
    context = {
        "title": _("Erase a person"),
        "lead": lead,
        "submit": _("Erase"),
        "dangerous": True,
        "back": org_url(actor, "conversations"),
    }
    return form.page(request, "components/form_page.html", context)
