from collections.abc import Callable

from benchmark.models import Dataset, Protocol
from evaluation.results.disclosure import disclose
from facebench.exports import beauty
from facebench.exports.sheet import Sheet
from facebench.plots.beauty import beauty_charts
from facebench.plots.charts import Chart
from leaderboard.boards.caching import remember
from leaderboard.boards.matrix import Matrix, matrix_of, matrix_sheet
from leaderboard.panels import mirror, qlfw

Panel = Callable[[Matrix], Sheet]

PANELS: dict[str, dict[str, Panel]] = {
    "qlfw": {"impairments-all": qlfw.by_slice},
    "mirror": {"mirroring": mirror.recovery},
}
# The column that a panel is for, where that is not its first.
MAIN_COLUMNS = {"impairments-all": "Mean", "mirroring": mirror.RECOVERED.key}
# These show a dataset's facts, of which a sealed one has none.
FACT_SHEETS = {"scut-fbp5500": beauty.sheets}
CHARTS = {"scut-fbp5500": beauty_charts}


def sheets_of(dataset: Dataset, protocols: list[Protocol]) -> dict[str, Sheet]:
    """The dataset's tables that have rows, by the name of each one's export."""

    def build() -> dict[str, Sheet]:
        matrix = matrix_of(protocols)
        panels = PANELS.get(dataset.kind, {}) | {"matrix": matrix_sheet}
        return {name: sheet for name, panel in panels.items() if (sheet := panel(matrix)).rows}

    of_results = remember(
        ("sheets", [(disclose(protocol).key, protocol.revision) for protocol in protocols]), build
    )
    of_facts = FACT_SHEETS[dataset.kind](dataset.facts) if dataset.kind in FACT_SHEETS else {}
    return of_results | {name: sheet for name, sheet in of_facts.items() if sheet.rows}


def charts_of(dataset: Dataset) -> list[Chart]:
    return list(CHARTS[dataset.kind](dataset.facts)) if dataset.kind in CHARTS else []
