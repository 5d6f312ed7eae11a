"""Scores face-analysis benchmarks.

    lfw = facebench.load("lfw", "pairs.txt")
    print(lfw.score(similarities))

Each name is imported when it is first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facebench.api.client import Client, ServerError
    from facebench.api.protocol import Protocol, compare, load
    from facebench.api.suite import Suite
    from facebench.tables.problems import Rejected

__all__ = ["Client", "Protocol", "Rejected", "ServerError", "Suite", "compare", "load"]

_MODULES = {
    "Client": "api.client",
    "Protocol": "api.protocol",
    "Rejected": "tables.problems",
    "ServerError": "api.client",
    "Suite": "api.suite",
    "compare": "api.protocol",
    "load": "api.protocol",
}

# Hidden from type checkers, which would take any misspelt name for one of these.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'facebench' has no attribute '{name}'")
        return getattr(import_module(f"facebench.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
