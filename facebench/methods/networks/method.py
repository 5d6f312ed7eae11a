"""A network as a reference method."""

from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from facebench.methods.method import Method
from facebench.methods.networks.settings import Settings
from facebench.methods.networks.targets import TARGETS
from facebench.tables.problems import Problem, Rejected

if TYPE_CHECKING:
    from facebench.methods.networks.frozen import Frozen
    from facebench.methods.networks.tuning import FineTuned

EXTRA = ("torch", "safetensors", "huggingface_hub")


def network_method(name: str, settings: Settings) -> Method:
    @cache
    def learner() -> "Frozen | FineTuned":
        if not all(map(find_spec, EXTRA)):
            cause = f"{name} needs PyTorch. In facebench's folder, run: pip install '.[deep]'"
            raise Rejected(Problem(cause))
        from facebench.methods.networks.frozen import Frozen
        from facebench.methods.networks.tuning import FineTuned

        return Frozen(name, settings) if settings.frozen else FineTuned(name, settings)

    return Method(
        dict.fromkeys(TARGETS, lambda fold: learner().predict(fold)),
        measure_all=lambda paths: learner().measure(paths),
        needs_images=True,
        shows_progress=not settings.frozen,
    )
