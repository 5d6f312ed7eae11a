"""Users' words as parts of file names and addresses."""

import re
from collections.abc import Iterable
from itertools import count

from anyascii import anyascii


def slugs(names: Iterable[str]) -> list[str]:
    """Distinct, short, and of lower-case letters, digits and hyphens alone."""
    taken: list[str] = []
    for name in names:
        stem = "-".join(re.findall("[a-z0-9]+", anyascii(name).lower()))[:40].rstrip("-") or "unnamed"
        choices = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        taken.append(next(slug for slug in choices if slug not in taken))
    return taken
