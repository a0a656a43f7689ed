from django import template
from django.template import Context

from runtime.versions.models import DRAFT, Versioned
from runtime.versions.naming import with_authors
from tenants.console.links import org_url
from tenants.schemas import Json

register = template.Library()
MAX_DRAFTS_SHOWN = 5


@register.inclusion_tag("versions/open_drafts.html", takes_context=True)
def open_drafts(context: Context, row: Versioned) -> Json:
    actor = context["request"].actor
    newest = row.versions.filter(status=DRAFT).defer("content").order_by("-number")[:MAX_DRAFTS_SHOWN]
    history = org_url(actor, f"{row._meta.model_name}-versions", row.id)
    return {"drafts": with_authors(actor, newest), "history": history}
