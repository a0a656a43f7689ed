from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from improvements.scenarios.services import scenario_from
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import org_url


@require_POST
@console
def conversation_scenario(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    suite, scenario = scenario_from(actor, id, request.POST.get("suite") or None)
    note = _(
        "The conversation is a scenario in your draft, with the personal data replaced. "
        "Read it for anything that was missed, and say what each answer must do."
    )
    messages.success(request, note)
    return HttpResponseRedirect(f"{org_url(actor, 'suite-edit', suite.id)}?scenario={scenario['id']}")
