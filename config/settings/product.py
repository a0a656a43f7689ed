import os

from config.settings.environment import count, flag, items

OUTBOUND_ALLOW = items("CORE_OUTBOUND_ALLOW")
MODEL_TIMEOUT: float = count("CORE_MODEL_TIMEOUT", 300)
TOOL_TIMEOUT: float = count("CORE_TOOL_TIMEOUT", 60)
MODEL_RETRY_DELAY = 0.5

DEPLOYMENT_MODEL = os.environ.get("CORE_MODEL") or None
DEPLOYMENT_MODEL_PROVIDER = os.environ.get("CORE_MODEL_PROVIDER") or "openai"
DEPLOYMENT_MODEL_BASE_URL = os.environ.get("CORE_MODEL_BASE_URL") or None
DEPLOYMENT_MODEL_API_KEY = os.environ.get("CORE_MODEL_API_KEY") or None

MAX_SCENARIOS = count("CORE_MAX_SCENARIOS", 32)
RATE_LIMIT = count("CORE_RATE_LIMIT", 20_000)

IMPROVEMENTS_ENABLED = flag("CORE_IMPROVEMENTS_ENABLED")
ANALYSIS_MODEL = os.environ.get("CORE_ANALYSIS_MODEL") or None

CLUSTER_ID = os.environ.get("CORE_CLUSTER_ID", "local")
LEASE_SECONDS: float = 15
