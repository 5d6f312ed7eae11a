"""How large a protocol's prediction files may be."""

from facebench.datasets.truth import Brief
from facebench.tables.limits import Limits


def limits_for(trials: int, brief: Brief) -> Limits:
    per_trial = max(1, len(brief.classes), len(brief.gallery))
    return Limits.for_answers(trials * per_trial, per_row=per_trial)
