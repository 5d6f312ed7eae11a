"""Suites on the home page and on their datasets' pages."""

from typing import Any

from django import template

from benchmark.accounts.models import Viewer
from benchmark.models import Dataset, Suite, SuiteColumn
from leaderboard.boards.search import containing
from leaderboard.suites.board import leaders_of
from leaderboard.suites.disclosure import disclose_all
from leaderboard.suites.views import cards_of, table_context

register = template.Library()
CARDS_ON_HOME = 4
ROWS_ON_DATASET = 5


@register.inclusion_tag("leaderboard/suites/home.html")
def suites_on_home(viewer: Viewer, words: str) -> dict[str, Any]:
    suites = Suite.objects.visible_to(viewer).filter(containing(words, "title", "slug"))
    cards = cards_of(suites[: CARDS_ON_HOME + 1])
    return {"cards": cards[:CARDS_ON_HOME], "has_more": len(cards) > CARDS_ON_HOME}


@register.inclusion_tag("leaderboard/suites/sections.html")
def suites_of(dataset: Dataset, viewer: Viewer) -> dict[str, Any]:
    """The leaders of the suites within the dataset, and links to those that reach beyond it."""
    holding = SuiteColumn.objects.filter(protocol__dataset=dataset).values("suite")
    suites = disclose_all(Suite.objects.visible_to(viewer).filter(id__in=holding))
    own = [shown for shown in suites if not shown.spans_datasets]
    return {
        "tables": [table_context(shown, leaders_of(shown, ROWS_ON_DATASET)) for shown in own],
        "others": [shown.suite for shown in suites if shown.spans_datasets],
    }
