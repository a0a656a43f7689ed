"""The models that the server's environment offers to every organisation, as rows that are never saved."""

from django.conf import settings

from runtime.catalogue.models import ChatModel
from tenants.actors import Actor
from tenants.schemas import Json
from tenants.sealed import seal


def deployment_models() -> dict[str, ChatModel]:
    if not settings.DEPLOYMENT_MODEL:
        return {}
    models = [_model(2, settings.DEPLOYMENT_MODEL, settings.DEPLOYMENT_MODEL_PRICES)]
    if settings.ANALYSIS_MODEL not in (None, settings.DEPLOYMENT_MODEL):
        models.append(_model(1, settings.ANALYSIS_MODEL, settings.ANALYSIS_MODEL_PRICES))
    return {model.name: model for model in models}


def offered_to(actor: Actor) -> list[ChatModel]:
    """An organisation's own model of the same name takes the place of the deployment's."""
    models = deployment_models()
    own = ChatModel.objects.filter(organisation=actor.organisation, name__in=models)
    taken = set(own.values_list("name", flat=True))
    return [model for name, model in models.items() if name not in taken and actor.allows("models", name)]


def _model(number: int, name: str, prices: Json) -> ChatModel:
    key = settings.DEPLOYMENT_MODEL_API_KEY
    model = ChatModel(
        id=f"{ChatModel.prefix}_{number:026}",
        name=name,
        provider=settings.DEPLOYMENT_MODEL_PROVIDER,
        base_url=settings.DEPLOYMENT_MODEL_BASE_URL,
        sealed_key=seal(key) if key else None,
        **prices,
    )
    model.from_deployment = True
    return model
