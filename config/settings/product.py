import os

from django.core.exceptions import ImproperlyConfigured

from config.settings.environment import count, flag, items, price

OUTBOUND_ALLOW = items("CORE_OUTBOUND_ALLOW")
MODEL_TIMEOUT: float = count("CORE_MODEL_TIMEOUT", 300)
TOOL_TIMEOUT: float = count("CORE_TOOL_TIMEOUT", 60)
MODEL_RETRY_DELAY = 0.5

DEPLOYMENT_MODEL = os.environ.get("CORE_MODEL") or None
DEPLOYMENT_MODEL_PROVIDER = os.environ.get("CORE_MODEL_PROVIDER") or "openai"
DEPLOYMENT_MODEL_BASE_URL = os.environ.get("CORE_MODEL_BASE_URL") or None
DEPLOYMENT_MODEL_API_KEY = os.environ.get("CORE_MODEL_API_KEY", "").strip() or None
DEPLOYMENT_MODEL_PRICES = {
    "input_price_eur": price("CORE_MODEL_INPUT_PRICE_EUR"),
    "cached_input_price_eur": price("CORE_MODEL_CACHED_INPUT_PRICE_EUR"),
    "output_price_eur": price("CORE_MODEL_OUTPUT_PRICE_EUR"),
}
if DEPLOYMENT_MODEL_PROVIDER not in ("openai", "openai_responses", "anthropic"):
    raise ImproperlyConfigured("CORE_MODEL_PROVIDER must be openai, openai_responses or anthropic.")

MAX_SCENARIOS = count("CORE_MAX_SCENARIOS", 32)
RATE_LIMIT = count("CORE_RATE_LIMIT", 20_000)

IMPROVEMENTS_ENABLED = flag("CORE_IMPROVEMENTS_ENABLED")
ANALYSIS_MODEL = os.environ.get("CORE_ANALYSIS_MODEL") or None
ANALYSIS_MODEL_PRICES = {
    "input_price_eur": price("CORE_ANALYSIS_MODEL_INPUT_PRICE_EUR"),
    "output_price_eur": price("CORE_ANALYSIS_MODEL_OUTPUT_PRICE_EUR"),
}

CLUSTER_ID = os.environ.get("CORE_CLUSTER_ID", "local")
LEASE_SECONDS: float = 15
