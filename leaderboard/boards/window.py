"""Which of a result's slices one page shows."""

from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.http import QueryDict

from benchmark.errors.refusals import Refused
from benchmark.forms import cleaned
from evaluation.results.slices import Slices
from facebench.scoring.result import Slice
from leaderboard.forms import WindowForm

# So many slices are all shown on one page, as are QLFW's.
AT_ONCE = 60
PAGE_SIZE = 25


@dataclass(frozen=True)
class Window:
    # The ways of slicing that the page shows.
    shown: list[str]
    slices: list[Slice]
    page: "Page[int] | None"
    # The name, size and address of every way of slicing; empty where all the slices are shown.
    menu: list[tuple[str, str, str]]


def window_on(slices: Slices, parameters: QueryDict) -> Window:
    """By default the small ways of slicing that fit, or else the first page of the first."""
    asked, sizes = cleaned(WindowForm(parameters)), slices.sizes
    if asked["by"] and asked["by"] not in sizes:
        raise Refused("This result has no such way of slicing.", status=HTTPStatus.BAD_REQUEST)
    if sum(sizes.values()) <= AT_ONCE:
        return Window(list(sizes), slices.all(), None, [])
    kept = {name: value for name, value in parameters.items() if name not in asked}
    menu = [(by, f"{size:,}", "?" + urlencode(kept | {"by": by})) for by, size in sizes.items()]
    if not asked["by"] and (fitting := _fitting(sizes)):
        return Window(fitting, [part for by in fitting for part in slices.of(by)], None, menu)
    by = asked["by"] or next(iter(sizes))
    page = Paginator(range(sizes[by]), PAGE_SIZE if sizes[by] > AT_ONCE else AT_ONCE).get_page(asked["page"])
    return Window([by], slices.of(by, page.start_index() - 1, page.end_index()), page, menu)


def _fitting(sizes: dict[str, int]) -> list[str]:
    room, fitting = AT_ONCE, []
    for by, size in sizes.items():
        if size <= room:
            fitting.append(by)
            room -= size
    return fitting
