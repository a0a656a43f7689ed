import os
import tempfile
from pathlib import Path
from unittest import mock

# Only while the settings load: servers that tests start must not inherit these.
with mock.patch.dict(
    os.environ,
    CORE_DATA_DIR=str(Path(tempfile.gettempdir()) / f"trialcore-tests-{os.getuid()}"),
    CORE_SECRET_KEY="for tests only " * 4,
    CORE_ENCRYPTION_KEY="for tests only " * 4,
):
    from config.settings import *  # noqa: F403

ALLOWED_HOSTS = ["testserver", "127.0.0.1", "localhost"]
OUTBOUND_ALLOW = ["127.0.0.1"]
MODEL_RETRY_DELAY = 0.001
IMPROVEMENTS_ENABLED = True
DEPLOYMENT_MODEL = ANALYSIS_MODEL = None
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
