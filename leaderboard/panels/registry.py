from collections.abc import Callable

from benchmark.models import Dataset, Protocol
from evaluation.disclosure import disclose
from leaderboard.caching import remember
from leaderboard.exports.table import Sheet
from leaderboard.matrix import Matrix, matrix_of, matrix_sheet
from leaderboard.panels import mirror, qlfw

Panel = Callable[[Matrix], Sheet]

PANELS: dict[str, dict[str, Panel]] = {
    "qlfw": {"impairments": qlfw.by_list, "impairments-all": qlfw.by_slice},
    "mirror": {"mirroring": mirror.recovery},
}


def sheets_of(dataset: Dataset, protocols: list[Protocol]) -> dict[str, Sheet]:
    """The dataset's tables that have rows, by the name of each one's export."""

    def build() -> dict[str, Sheet]:
        matrix = matrix_of(protocols)
        panels = PANELS.get(dataset.kind, {}) | {"matrix": matrix_sheet}
        return {name: sheet for name, panel in panels.items() if (sheet := panel(matrix)).rows}

    return remember(
        ("sheets", [(disclose(protocol).key, protocol.revision) for protocol in protocols]), build
    )
