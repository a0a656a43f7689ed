from django.db import transaction
from django.utils.translation import gettext as _

from runtime.agents.users import agents_using, need_unused
from runtime.catalogue.calls import Call, Caller
from runtime.catalogue.connections import model_named, route_for
from runtime.catalogue.deployment import offered_to
from runtime.catalogue.models import ROUTER, ChatModel
from runtime.catalogue.schemas import ModelIn, ModelPatch
from runtime.credentials import need_same_origin
from runtime.llm.providers import PROVIDERS
from runtime.llm.types import ModelError, Request
from runtime.versions.schemas import NameFilter
from tenants.actors import Actor
from tenants.api.paging import Page, page
from tenants.audit.services import audit
from tenants.errors import Conflict, Invalid, UpstreamFailed
from tenants.owned import unique_name
from tenants.schemas import Json
from tenants.sealed import seal
from tenants.usage.meter import Meter

TEST_MESSAGE = "Answer with the one word: ready"


def model_list(actor: Actor, query: NameFilter) -> Page[ChatModel]:
    """The organisation's own, and after them the deployment's, whose ids sort last."""
    own = page(ChatModel.visible_to(actor).filter(**query.filters()), query)
    shared = [m for m in offered_to(actor) if query.name in (None, m.name) and m.id < (query.cursor or "~")]
    rows = own.rows if own.next_cursor else own.rows + shared
    more = own.next_cursor or len(rows) > query.limit
    return Page(rows[: query.limit], rows[query.limit - 1].id if more else None)


def model_names(actor: Actor, *, routers: bool = True) -> list[str]:
    models = [*ChatModel.visible_to(actor), *offered_to(actor)]
    return sorted(model.name for model in models if routers or model.provider != ROUTER)


def model_read(actor: Actor, model_id: str) -> ChatModel:
    return next((m for m in offered_to(actor) if m.id == model_id), None) or ChatModel.find(actor, model_id)


def model_test(actor: Actor, model_id: str) -> Call:
    """One real call, booked like any other."""
    actor.need_management()
    route, meter = route_for(actor, model_read(actor, model_id).name), Meter(actor)
    try:
        return meter.run(Caller(meter).ask(route, Request([{"role": "user", "content": TEST_MESSAGE}])))
    except ModelError as error:
        raise UpstreamFailed(error.reason) from None


@transaction.atomic
def model_create(actor: Actor, data: ModelIn) -> ChatModel:
    actor.need_management()
    actor.need_allowed("models", data.name)
    model = _save(actor, ChatModel(organisation=actor.organisation), data)
    audit(actor, "models.created", model.id)
    return model


@transaction.atomic
def model_update(actor: Actor, model_id: str, patch: ModelPatch) -> ChatModel:
    model = _own_model(actor, model_id)
    given = patch.model_fields_set
    if "provider" in given and (patch.provider == ROUTER) != (model.provider == ROUTER):
        raise Invalid("provider", _("A model cannot become a router, nor a router a model."))
    if model.has_api_key and model.provider != ROUTER and "api_key" not in given:
        need_same_origin("api_key", _address(vars(model)), _address(vars(model) | patch.given()))
    audit(actor, "models.updated", model.id, fields=sorted(given))
    return _save(actor, model, patch)


@transaction.atomic
def model_delete(actor: Actor, model_id: str) -> None:
    model = _own_model(actor, model_id)
    need_unused(actor, model.name, agents_using(actor, "model", [model.name]))
    if router := ChatModel.objects.filter(
        organisation=actor.organisation, routes_to__contains=[model.name]
    ).first():
        raise Conflict(
            _("%(name)s is used by the router %(other)s.") % {"name": model.name, "other": router.name}
        )
    audit(actor, "models.deleted", model.id)
    model.delete()


def _address(columns: Json) -> str:
    """Without a base URL, another provider is another host too."""
    return columns["base_url"] or PROVIDERS[columns["provider"]].BASE_URL


def _own_model(actor: Actor, model_id: str) -> ChatModel:
    actor.need_management()
    if model_read(actor, model_id).from_deployment:
        raise Conflict(_("This model is set in the server's environment, and can only be changed there."))
    return ChatModel.find(actor, model_id, lock=True)


def _save(actor: Actor, model: ChatModel, data: ModelPatch) -> ChatModel:
    columns = data.given()
    if "api_key" in columns:
        columns["sealed_key"] = seal(key) if (key := columns.pop("api_key")) else None
    if "models" in columns:
        columns["routes_to"] = _routable(actor, columns.pop("models"))
    for name, value in columns.items():
        setattr(model, name, value)
    if (model.provider == ROUTER) != bool(model.routes_to):
        raise Invalid("models", "A router names at least one model, and only a router names any.")
    with unique_name(model):
        model.save(force_insert=model._state.adding)
    return model


def _routable(actor: Actor, names: list[str]) -> list[str]:
    for name in names:
        actor.need_allowed("models", name)
    return [
        model_named(actor.organisation, name, f"models.{n}", router=False) for n, name in enumerate(names)
    ]
