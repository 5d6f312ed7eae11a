"""The slices that a board can be viewed by, and the values that it can be sorted by."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from http import HTTPStatus
from itertools import islice

from django.utils.text import Truncator

from benchmark.errors.refusals import Refused
from evaluation.results.disclosure import Disclosure, Report
from facebench.plots.contents import slice_title, words
from facebench.scoring.differentials import DIFFERENTIALS
from facebench.scoring.metric import Metric
from facebench.scoring.result import Slice
from leaderboard.boards.caching import remember

# A way of slicing with more slices lists them only once one of them is chosen.
LISTED_SLICES = 40
LONGEST_LABEL = 60
NAMED_CHOICES = 50

# Each group's labels, by the value that the address takes. A group named "" has no heading.
Menu = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Menus:
    slices: Menu
    sorts: Menu


def menus_of(disclosure: Disclosure, chosen: str) -> Menus:
    """`chosen` is the way of slicing of the slice that the board shows, if any."""

    def build() -> Menus:
        leader = disclosure.leader()
        metrics = disclosure.slice_metrics if chosen else disclosure.metrics
        sorts = {
            "": [each for each in metrics if each.has_direction],
            "Differences between groups": _differentials(leader),
        }
        return Menus(
            _slice_menu(leader, chosen) if leader else {},
            {
                name: {each.key: f"By {each.title}" for each in group}
                for name, group in sorts.items()
                if group
            },
        )

    return remember(("menus", disclosure.key, disclosure.protocol.revision, chosen), build)


def _slice_menu(leader: Report, chosen: str) -> Menu:
    sizes = leader.slices.sizes
    folded = leader.slices.first_values(by for by in sizes if sizes[by] > LISTED_SLICES and by != chosen)
    listed = {
        f"{by}={value}": _label(slice_title(leader.result, by, value))
        for by, value in leader.slices.names([by for by in sizes if by not in folded])
    }
    others = {
        f"{by}={folded[by]}": f"{_label(words(by))}: {sizes[by]:,} slices\N{HORIZONTAL ELLIPSIS}"
        for by in sizes
        if by in folded
    }
    return {"": listed | others} if sizes else {}


def _label(text: str) -> str:
    return text if len(text) <= LONGEST_LABEL else Truncator(text).chars(LONGEST_LABEL)


def _differentials(leader: Report | None) -> list[Metric]:
    """Each under the key that a sort takes, as `ser/race`."""
    return [
        replace(metric, key=f"{key}/{part.by}", title=f"{metric.title} across {words(part.by)}")
        for part in (leader.result.differentials if leader else ())
        for key, metric in DIFFERENTIALS.items()
        if key in part.metrics
    ]


def find_slice(disclosure: Disclosure, name: str) -> Slice | None:
    if not name:
        return None
    leader = disclosure.leader()
    if part := leader and leader.slices.named(name):
        return part
    raise _no_such("slice", _slice_menu(leader, "").get("", ()) if leader else ())


def title_of(disclosure: Disclosure, part: Slice | None) -> str:
    """Of the slice that a board shows, if any."""
    if part is None:
        return ""

    def read() -> str:
        leader = disclosure.leader()
        return slice_title(leader.result, part.by, part.value) if leader else ""

    return remember(("slice title", disclosure.key, disclosure.protocol.revision, part.by, part.value), read)


def find_sort(disclosure: Disclosure, key: str, metrics: list[Metric]) -> Metric:
    """One of `metrics`, of which the first is the default, or a differential."""
    offered = {disclosure.primary.key: metrics[0]} | {metric.key: metric for metric in metrics}
    if key and key not in offered:
        offered |= {metric.key: metric for metric in _differentials(disclosure.leader())}
        if key not in offered:
            raise _no_such("sort", offered)
    return offered.get(key, metrics[0])


def _no_such(parameter: str, offered: Iterable[str]) -> Refused:
    names = ", ".join(map(_label, islice(offered, NAMED_CHOICES)))
    choices = f"Choose one such as {names}." if names else "It offers none now."
    return Refused(f"This board has no such {parameter}. {choices}", status=HTTPStatus.BAD_REQUEST)
