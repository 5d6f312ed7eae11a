"""Checks the FACEBENCH_ variables. A wrong one is named in one line that never repeats a password."""

import os
import re
from importlib.util import find_spec
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env

PREFIX = "FACEBENCH_"
COUNT = "[1-9][0-9]{0,8}"
S3_FORM = "a URL such as s3://KEY:SECRET@BUCKET/PREFIX?endpoint=https://HOST&region=REGION"
# What each variable must match, and how to say so.
FORMS = {
    "BROKER_URL": ("rediss?://.+", "a URL such as redis://:PASSWORD@HOST:6379/0"),
    "DATABASE_URL": ("(postgres|postgresql|sqlite)://.+", "a URL such as postgres://USER:PASSWORD@HOST/NAME"),
    "EMAIL_URL": (r"smtp(\+tls|\+ssl)?://.+", "a URL such as smtp+tls://USER:PASSWORD@HOST:587"),
    "JOB_MEGABYTES": (COUNT, "a whole number above 0"),
    "JOB_SECONDS": (COUNT, "a whole number above 0"),
    "PUBLIC_URL": ("https?://[^/]+/*", "a URL with no path, such as https://bench.example.org"),
    "SIGNUP": ("open|closed", "open or closed"),
    "STORAGE_URL": ("s3://.+", S3_FORM),
    "UPLOAD_RATE": (f"{COUNT}/(s|sec|second|m|min|minute|h|hour|d|day)", "a rate such as 120/hour"),
    "USER_MEGABYTES": (COUNT, "a whole number above 0"),
}


def checked_env() -> Env:
    """A blank variable counts as not set."""
    env = Env()
    env.prefix = PREFIX
    # Unescaped, a secret that begins with $ would be read as the name of another variable.
    env.escape_proxy = True
    env.ENVIRON = {
        name: value.strip().replace("$", r"\$") for name, value in os.environ.items() if value.strip()
    }
    for name, (pattern, form) in FORMS.items():
        if value := env.str(name, ""):
            if not re.fullmatch(pattern, value):
                raise _wrong(name, f"must be {form}")
            try:
                urlsplit(value).port  # noqa: B018
            except ValueError:
                raise _wrong(name, f"must be {form}, with / ? # or @ in a password percent-encoded") from None
    return env


def _wrong(name: str, advice: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"{PREFIX}{name} {advice}.")


def require_extra(name: str, module: str) -> None:
    if not find_spec(module):
        raise _wrong(name, f'needs {module}. In facebench\'s folder, run pip install ".[production]"')


def broker_url(env: Env) -> str:
    """Unless its URL says so, Celery takes any certificate for Redis's."""
    url: str = env.str("BROKER_URL", "")
    parts = urlsplit(url)
    if parts.scheme != "rediss" or "ssl_cert_reqs" in dict(parse_qsl(parts.query)):
        return url
    query = filter(None, [parts.query, "ssl_cert_reqs=required&ssl_check_hostname=true"])
    return parts._replace(query="&".join(query)).geturl()


def bucket_options(env: Env) -> dict[str, Any] | None:
    """The keywords of django-storages for FACEBENCH_STORAGE_URL."""
    parts = env.url("STORAGE_URL", None)
    if not parts:
        return None
    query = dict(parse_qsl(parts.query))
    if not parts.hostname or parts.port or query.keys() - {"endpoint", "region"}:
        raise _wrong("STORAGE_URL", f"must be {S3_FORM}")
    require_extra("STORAGE_URL", "boto3")
    if not env.str("SECRET_KEY", ""):
        raise _wrong("SECRET_KEY", "must be set beside FACEBENCH_STORAGE_URL, and be the same everywhere")
    options = {
        "bucket_name": parts.hostname,
        "location": parts.path.strip("/"),
        "endpoint_url": query.get("endpoint"),
        "region_name": query.get("region"),
        "access_key": unquote(parts.username or ""),
        "secret_key": unquote(parts.password or ""),
    }
    return {name: value for name, value in options.items() if value}
