"""From a model's name to the connections that serve it."""

from django.utils.translation import gettext as _

from runtime.catalogue.deployment import deployment_models
from runtime.catalogue.models import ROUTER, ChatModel
from runtime.llm.types import Connection
from tenants.actors import Actor
from tenants.errors import Conflict, Invalid
from tenants.organisations.models import Organisation
from tenants.sealed import unseal

Route = list[Connection]


def route_for(actor: Actor, name: str, home: Organisation | None = None) -> Route:
    """The connections to try in order. `home` is where a linked copy's model lives."""
    actor.need_usable("models", name)
    models = ChatModel.objects.filter(organisation=home or actor.organisation)
    model = models.filter(name=name).first()
    names = model.routes_to if model and model.provider == ROUTER else [name]
    found = {each.name: each for each in models.filter(name__in=names).exclude(provider=ROUTER)}
    found = deployment_models() | found
    route = [connection_of(found[each]) for each in names if each in found]
    if not route:
        raise Conflict(_("The model %(name)s does not exist any more.") % {"name": name})
    return route


def model_named(organisation: Organisation, name: str, field: str, *, router: bool = True) -> str:
    """The name of the model that a body refers to, by name or by id."""
    models = ChatModel.objects.filter(organisation=organisation)
    model = models.filter(name=name).first() or models.filter(pk=name).first()
    if model is None and name not in deployment_models():
        raise Invalid(field, _("There is no model named %(name)s.") % {"name": name})
    if model and model.provider == ROUTER and not router:
        raise Invalid(field, _("%(name)s is a router; name a chat model.") % {"name": name})
    return str(model.name) if model else name


def connection_of(model: ChatModel) -> Connection:
    return Connection(
        id=model.id,
        name=model.name,
        provider=model.provider,
        base_url=model.base_url,
        upstream_model=model.upstream_model or model.name,
        api_key=unseal(model.sealed_key) if model.sealed_key else None,
        parameters=model.parameters,
        input_price=model.input_price_eur,
        cached_input_price=model.cached_input_price_eur,
        output_price=model.output_price_eur,
        max_concurrency=model.max_concurrency,
        trusted=model.from_deployment,
    )
