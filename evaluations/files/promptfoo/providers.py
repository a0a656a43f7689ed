"""promptfoo's providers as models and agents, for a run on a throw-away instance."""

import re
from typing import Any

from evaluations.files.promptfoo.cases import entries
from evaluations.files.sources import Place, Reading
from evaluations.files.trees import Mapping, place_of
from tenants.schemas import Json

_ID = re.compile(r"(openai|anthropic):(?:(chat|responses|messages):)?([\w./-]{1,100})")
_PARAMETERS = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "seed", "reasoning_effort")


def definitions(root: Mapping, instructions: str, reading: Reading) -> Json:
    found = [
        _model(item, place, reading) for key in ("providers", "targets") for item, place in entries(root, key)
    ]
    models = list({model["name"]: model for model in found if model}.values())
    agents = [
        {"name": model["name"], "model": model["name"], "instructions": instructions} for model in models
    ]
    return {"models": models, "agents": agents}


def _model(provider: Any, place: Place, reading: Reading) -> Json | None:
    name = provider.get("id") if isinstance(provider, dict) else provider
    if not (match := _ID.fullmatch(str(name))):
        reading.inform(place, f"The provider {str(name)[:100]} was left out. Choose an agent in its place.")
        return None
    model: Json = {
        "name": match[3],
        "provider": "openai_responses" if match[2] == "responses" else match[1],
        "api_key": f"${{{match[1].upper()}_API_KEY}}",
    }
    config = provider.get("config") if isinstance(provider, dict) else None
    return model | _settings(config, reading) if isinstance(config, Mapping) else model


def _settings(config: Mapping, reading: Reading) -> Json:
    for key in (key for key in config if key not in (*_PARAMETERS, "apiBaseUrl")):
        reading.inform(place_of(config, key), f"The provider's {key} was left out. It belongs to the agent.")
    parameters = {key: config[key] for key in _PARAMETERS if key in config}
    return {"parameters": parameters} | ({"base_url": config["apiBaseUrl"]} if "apiBaseUrl" in config else {})
