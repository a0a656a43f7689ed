from django.db import IntegrityError, transaction

from runtime.catalogue.connections import model_named
from runtime.catalogue.models import ROUTER, ChatModel
from runtime.catalogue.schemas import ModelIn, ModelPatch
from runtime.credentials import need_same_origin
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Invalid
from tenants.sealed import seal


@transaction.atomic
def model_create(actor: Actor, data: ModelIn) -> ChatModel:
    actor.need_management()
    actor.need_allowed("models", data.name)
    model = _save(actor, ChatModel(organisation=actor.organisation), data)
    audit(actor, "models.created", model.id)
    return model


@transaction.atomic
def model_update(actor: Actor, model_id: str, patch: ModelPatch) -> ChatModel:
    actor.need_management()
    model = ChatModel.find(actor, model_id, lock=True)
    given = patch.model_fields_set
    if "provider" in given and (patch.provider == ROUTER) != (model.provider == ROUTER):
        raise Invalid("provider", "A model cannot become a router, nor a router a model.")
    if model.has_api_key and "base_url" in given and "api_key" not in given:
        need_same_origin("api_key", model.base_url, patch.base_url)
    audit(actor, "models.updated", model.id, fields=sorted(given))
    return _save(actor, model, patch)


@transaction.atomic
def model_delete(actor: Actor, model_id: str) -> None:
    actor.need_management()
    model = ChatModel.find(actor, model_id, lock=True)
    audit(actor, "models.deleted", model.id)
    model.delete()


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
    try:
        model.save(force_insert=model._state.adding)
    except IntegrityError:
        raise Conflict(f"The name {model.name} is taken by another model.") from None
    return model


def _routable(actor: Actor, names: list[str]) -> list[str]:
    for name in names:
        actor.need_allowed("models", name)
    return [
        model_named(actor.organisation, name, f"models.{n}", router=False) for n, name in enumerate(names)
    ]
