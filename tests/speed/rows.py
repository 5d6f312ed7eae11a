"""The table's rows, and the check that both sides of a row reached the same values."""

import math

HEADER = "| Work | facebench | Beside | Ratio | Goal |\n|---|--:|--:|--:|---|"


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def megabytes(size):
    return f"{size:,.0f} MB"


def _row(*cells):
    return f"| {' | '.join(cells)} |"


def _verdict(goal, met):
    return f"{goal}: {'met' if met else '**missed**'}"


def alone(work, seconds, remark=""):
    return _row(work, duration(seconds), remark, "", "")


def unmeasured(work, cause):
    return _row(work, "", cause, "", "**not measured**")


def faster(work, ours, peer, theirs, goal=None):
    verdict = _verdict(f"{goal:g}x", theirs / ours >= goal) if goal else ""
    return _row(work, duration(ours), f"{peer} {duration(theirs)}", f"{theirs / ours:.1f}x faster", verdict)


def at_most(work, ours, peer, theirs, goal=None, unit=duration):
    verdict = _verdict(f"at most {goal:g}x", ours / theirs <= goal) if goal else ""
    return _row(work, unit(ours), f"{peer} {unit(theirs)}", f"{ours / theirs:.2f}x", verdict)


def values_of(result):
    return {key: metric_value["value"] for key, metric_value in result["metrics"].items()}


def require_same(ours, theirs, tolerance=1e-9):
    """Each of the peer's values, by key."""
    assert theirs, "The peer gave no value."
    for key, value in theirs.items():
        assert math.isclose(ours[key], value, abs_tol=tolerance), f"{key}: {ours[key]} against {value}"
