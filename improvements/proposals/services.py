"""Reading proposals, and deciding on them."""

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from improvements.access import need_improvements
from improvements.proposals.models import Proposal
from improvements.proposals.schemas import Decision, ProposalFilter
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict
from tenants.operators.roles import Role

MOVES = {
    "open": ("accepted", "dismissed", "applied"),
    "accepted": ("open", "dismissed", "applied"),
    "dismissed": ("open",),
    "resolved": ("open",),
    "applied": (),
}


def proposal_list(actor: Actor, query: ProposalFilter) -> QuerySet[Proposal]:
    need_improvements(actor)
    return Proposal.visible_to(actor).filter(**query.filters())


def need_move(proposal: Proposal, status: str) -> None:
    if status not in MOVES[proposal.status]:
        message = _("A proposal cannot move from %(status)s to %(other)s.")
        raise Conflict(message % {"status": proposal.status, "other": status})


@transaction.atomic
def proposal_decide(actor: Actor, proposal_id: str, decision: Decision) -> Proposal:
    need_improvements(actor, Role.REVIEWER)
    proposal = Proposal.find(actor, proposal_id, lock=True)
    need_move(proposal, decision.status)
    decided = {"decided_by": actor.label, "decided_at": timezone.now()}
    settled = {"auto_apply_refused": None} if decision.status == "applied" else {}
    try:
        proposal.change(**decision.given(), **decided, **settled)
    except IntegrityError:
        raise Conflict(_("A newer proposal of the same finding is open; act on that one.")) from None
    audit(actor, "improvements.proposal.updated", proposal.id, status=decision.status)
    return proposal
