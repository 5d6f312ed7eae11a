"""Reads the FACEBENCH_ variables. A wrong one is named in one line that never repeats a password."""

import os
import re
from importlib.util import find_spec
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

S3_EXAMPLE = "s3://KEY:SECRET@BUCKET/PREFIX?endpoint=https://HOST&region=REGION"


def wrong(name: str, advice: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"FACEBENCH_{name} {advice}.")


def setting(name: str, default: str = "") -> str:
    return os.environ.get(f"FACEBENCH_{name}", "").strip() or default


def matching(name: str, default: str, pattern: str, form: str) -> str:
    value = setting(name, default)
    if not re.fullmatch(pattern, value):
        raise wrong(name, f"must be {form}")
    return value


def count(name: str, default: int) -> int:
    return int(matching(name, str(default), "[1-9][0-9]{0,8}", "a whole number above 0"))


def url(name: str, schemes: str, example: str) -> str:
    """Empty where it is not set. `schemes` is a regular expression."""
    form = f"a URL such as {example}"
    value = matching(name, "", f"|({schemes})://.+", form)
    try:
        urlsplit(value).port  # noqa: B018
    except ValueError:
        raise wrong(name, f"must be {form}, with any / ? # or @ in a password percent-encoded") from None
    return value


def require_extra(name: str, module: str) -> None:
    if not find_spec(module):
        raise wrong(name, f'needs {module}. In facebench\'s folder, run pip install ".[production]"')


def public_url() -> SplitResult:
    parts = urlsplit(url("PUBLIC_URL", "https?", "https://bench.example.org"))
    if parts.path.strip("/"):
        raise wrong("PUBLIC_URL", "cannot have a path. Give the site a host name of its own")
    return parts


def bucket_options() -> dict[str, Any] | None:
    """The keywords of django-storages for FACEBENCH_STORAGE_URL."""
    parts = urlsplit(url("STORAGE_URL", "s3", S3_EXAMPLE))
    if not parts.scheme:
        return None
    query = dict(parse_qsl(parts.query))
    if not parts.hostname or parts.port or query.keys() - {"endpoint", "region"}:
        raise wrong("STORAGE_URL", f"must be a URL such as {S3_EXAMPLE}")
    require_extra("STORAGE_URL", "boto3")
    if not setting("SECRET_KEY"):
        raise wrong(
            "SECRET_KEY", "must be set beside FACEBENCH_STORAGE_URL, and be the same on every machine"
        )
    options = {
        "bucket_name": parts.hostname,
        "location": parts.path.strip("/"),
        "endpoint_url": query.get("endpoint"),
        "region_name": query.get("region"),
        "access_key": unquote(parts.username or ""),
        "secret_key": unquote(parts.password or ""),
    }
    return {name: value for name, value in options.items() if value}
