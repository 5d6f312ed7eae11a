"""Django's settings, from the environment. docs/settings.md lists the variables."""

from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext

from benchmark.config.environment import broker_url, bucket_options, checked_env, require_extra
from benchmark.config.home import DATABASE, FILES, private_file, secret_key, whole_home
from benchmark.config.logs import Formatter, name_the_route

django_stubs_ext.monkeypatch()

env = checked_env()
HOME = whole_home()
DEBUG = False
DEMO = env.bool("DEMO", False)
SECRET_KEY: str = env.str("SECRET_KEY", "") or secret_key()
BROKER_URL: str = broker_url(env)
METRICS_TOKEN: str = env.str("METRICS_TOKEN", "")
UPLOAD_RATE: str = env.str("UPLOAD_RATE", "120/hour")
SIGNUP_OPEN: bool = env.str("SIGNUP", "open") == "open"
QUEUES = ("small", "large")
JOB_SECONDS: int = env.int("JOB_SECONDS", 600)
JOB_MEGABYTES: int = env.int("JOB_MEGABYTES", 8192)
USER_MEGABYTES: int = env.int("USER_MEGABYTES", 0)

INSTALLED_APPS = [
    "benchmark",
    "evaluation",
    "leaderboard",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "django_htmx",
    "knox",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "benchmark.middleware.RefusalMiddleware",
    "benchmark.requests.replays.ReplayMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "benchmark.config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "benchmark.views.site",
            ]
        },
    }
]
CSRF_FAILURE_VIEW = "benchmark.errors.answers.expired"
FORM_RENDERER = "benchmark.forms.Renderer"
FORMS_URLFIELD_ASSUME_HTTPS = True
TIME_ZONE = "UTC"
USE_I18N = False

# Data

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
database: dict[str, Any]
if env.str("DATABASE_URL", ""):
    database = env.db_url("DATABASE_URL")
else:
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": private_file(DATABASE)}
if "sqlite" in database["ENGINE"]:
    # IMMEDIATE makes writers queue; a deferred transaction that turns to writing fails at once instead.
    # FULL syncs each commit, so an acknowledged upload survives a power cut.
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    require_extra("DATABASE_URL", "psycopg")
    # Without these, a machine that vanishes keeps the other end waiting, or its locks held, for hours.
    database["OPTIONS"] = {
        "connect_timeout": 5,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "tcp_user_timeout": 30_000,
        "options": "-c idle_in_transaction_session_timeout=60s",
    } | database.get("OPTIONS", {})
DATABASES = {"default": database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}

STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "benchmark.storage.files.DurableStorage", "OPTIONS": {"location": HOME / FILES}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if bucket := bucket_options(env):
    STORAGES["default"] = {"BACKEND": "benchmark.storage.bucket.BucketStorage", "OPTIONS": bucket}
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
CACHES = {
    # Login and sign-up limits are counted here, so they hold across processes and machines.
    "default": {
        "BACKEND": "benchmark.storage.rate_limits.StrictDatabaseCache",
        "LOCATION": "rate_limits",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    "boards": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "TIMEOUT": None},
    "plots": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": HOME / "plots",
        "TIMEOUT": None,
        "OPTIONS": {"MAX_ENTRIES": 5000},
    },
}

# Accounts

AUTH_USER_MODEL = "benchmark.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}"}
    for name in ("MinimumLengthValidator", "CommonPasswordValidator")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "benchmark.accounts.signup.Adapter"
# A class shares one campus address, so the tight limits are per account and the loose ones per address.
ACCOUNT_RATE_LIMITS = {
    "signup": "300/h/ip",
    "login": "600/m/ip",
    "login_failed": "300/m/ip,10/5m/key",
    "reset_password": "300/h/ip,5/h/key",
    "correct_address": "5/h/user",
}
MAIL = bool(env.str("EMAIL_URL", ""))
ACCOUNT_SIGNUP_FIELDS = ["username*", *(["email*"] if MAIL else []), "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if MAIL else "none"
# Only in the browser that gave the password. It then goes on to where it was, as to an invitation.
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[facebench] "
if MAIL:
    vars().update(env.email_url("EMAIL_URL"))
    EMAIL_TIMEOUT = 10

# The site's address

PUBLIC_URL = urlsplit(env.str("PUBLIC_URL", ""))
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.str("ALLOWED_HOSTS", "").replace(",", " ").split()]
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", f"facebench@{PUBLIC_URL.hostname or 'localhost'}")
if PUBLIC_URL.hostname:
    ALLOWED_HOSTS.append(PUBLIC_URL.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{PUBLIC_URL.scheme}://{PUBLIC_URL.netloc}"]
if PUBLIC_URL.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = PUBLIC_URL.netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # These ask for includeSubDomains and preload, which would bind the owner's other hosts too.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

# REST

KNOX_TOKEN_MODEL = "benchmark.Token"
REST_KNOX = {"AUTH_HEADER_PREFIX": "Bearer", "TOKEN_TTL": None}
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "benchmark.accounts.tokens.BearerAuthentication",
        "benchmark.accounts.tokens.CookieAuthentication",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "benchmark.api.conventions.IgnoreAccept",
    "DEFAULT_SCHEMA_CLASS": "benchmark.api.schema.Schema",
    "EXCEPTION_HANDLER": "benchmark.api.conventions.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "facebench",
    "DESCRIPTION": "Upload predictions, poll their results and read the leaderboards.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "benchmark.api.schema.prefill_only_what_is_required",
    ],
    "ENUM_NAME_OVERRIDES": {"StatusEnum": "evaluation.models.Status.values"},
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": Formatter, "format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "evaluation": {"level": "INFO"},
        # Its warnings print the address of every refused request, and some addresses hold a secret.
        "django.request": {"level": "ERROR", "filters": [name_the_route]},
        "django.security.csrf": {"level": "ERROR"},
    },
}
