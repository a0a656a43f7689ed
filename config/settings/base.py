import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from config import home
from config.settings.environment import count, items

BASE_DIR = Path(__file__).resolve().parents[2]

SECRET_KEY = home.secret("secret_key")
ENCRYPTION_KEY = home.secret("encryption_key")

PUBLIC_URL = (os.environ.get("CORE_PUBLIC_URL") or "http://127.0.0.1:8000").rstrip("/")
if not re.fullmatch(r"https?://[^/?#@\s]+", PUBLIC_URL):
    raise ImproperlyConfigured(
        "CORE_PUBLIC_URL must look like https://trialcore.example.com, without a path."
    )
ALLOWED_HOSTS = [
    "127.0.0.1",
    "localhost",
    "[::1]",
    urlsplit(PUBLIC_URL).hostname,
    *items("CORE_ALLOWED_HOSTS"),
]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    # Trialcore speaks no TLS itself, so an https address means that a proxy stands in front of it.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    ALLAUTH_TRUSTED_PROXY_COUNT = count("CORE_PROXY_COUNT", 1)
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True

DATABASES = {
    "default": dj_database_url.parse(home.database_url(), conn_max_age=None, conn_health_checks=True)
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
AUTH_USER_MODEL = "tenants.Operator"
TIME_ZONE = "UTC"

ROOT_URLCONF = "config.urls"
WSGI_APPLICATION = "config.wsgi.application"
APPEND_SLASH = False
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20
# The scenario editor posts an input for each field of up to 32 x 16 checks.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
DATA_UPLOAD_MAX_NUMBER_FILES = 200
FILE_UPLOAD_HANDLERS = ["tenants.form_limits.BoundedUpload"]

STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"]
# Served from where they lie, so that an install needs no collectstatic.
WHITENOISE_USE_FINDERS = True
