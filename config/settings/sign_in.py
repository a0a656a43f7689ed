import os
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from config.settings.base import PUBLIC_URL

AUTHENTICATION_BACKENDS = [
    "allauth.account.auth_backends.AuthenticationBackend",
    "guardian.backends.ObjectPermissionBackend",
]
ANONYMOUS_USER_NAME = None
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "start"

# allauth counts attempts in the default cache, so all processes must share it.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

ACCOUNT_ADAPTER = "tenants.operators.adapters.Accounts"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_DEFAULT_HTTP_PROTOCOL = PUBLIC_URL.partition(":")[0]

MFA_ADAPTER = "tenants.operators.adapters.SecondFactor"
MFA_TOTP_ISSUER = "Trialcore"
MFA_TOTP_TOLERANCE = 1

OIDC_ISSUER = os.environ.get("CORE_OIDC_ISSUER", "").strip()
if OIDC_ISSUER and not os.environ.get("CORE_OIDC_CLIENT_ID"):
    raise ImproperlyConfigured("CORE_OIDC_ISSUER also needs CORE_OIDC_CLIENT_ID.")

SOCIALACCOUNT_ADAPTER = "tenants.operators.adapters.SingleSignOn"
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {
    "openid_connect": {
        "OAUTH_PKCE_ENABLED": True,
        "APP": {
            "provider_id": "sso",
            "name": os.environ.get("CORE_OIDC_NAME") or "single sign-on",
            "client_id": os.environ.get("CORE_OIDC_CLIENT_ID", ""),
            "secret": os.environ.get("CORE_OIDC_CLIENT_SECRET", ""),
            "settings": {"server_url": OIDC_ISSUER},
        },
    }
}
