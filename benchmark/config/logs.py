"""Keeps secrets and labels out of the logs."""

import logging
import traceback
from typing import Any


class Formatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        """Types and places only, since an exception's own text may quote labels."""
        parts, error = list[str](), ei[1]
        while error:
            cause = f": {error.strerror}" if isinstance(error, OSError) and error.strerror else ""
            parts.insert(0, "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__ + cause)
            error = error.__cause__
        return "\n".join(parts)


def name_the_route(record: logging.LogRecord) -> bool:
    """Django logs a failed request's address, and those of invitations and password resets hold a secret."""
    match = getattr(getattr(record, "request", None), "resolver_match", None)
    record.msg = "Status %s at /%s"
    record.args = (getattr(record, "status_code", None), match.route if match else "...")
    return True
