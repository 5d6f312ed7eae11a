"""Searching names, whatever their letter case."""

import re

from django.db import connection
from django.db.models import Q


def containing(words: str, *fields: str) -> Q:
    """SQLite's LIKE knows the case of ASCII letters alone. Its slower REGEXP is Python's, which knows all."""
    if connection.vendor == "sqlite" and not words.isascii():
        return Q(*((f"{field}__iregex", re.escape(words)) for field in fields), _connector=Q.OR)
    return Q(*((f"{field}__icontains", words) for field in fields), _connector=Q.OR)
