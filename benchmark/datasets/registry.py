"""The kinds of dataset. Each is a module with `read(sources, options) -> DatasetSpec`."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from benchmark.tables.problems import Problem, Rejected

if TYPE_CHECKING:
    from benchmark.datasets.spec import DatasetSpec, ImportOptions

KINDS = {
    "scut-fbp5500": "benchmark.datasets.scut.protocols",
    "lfw": "benchmark.datasets.lfw",
    "qlfw": "benchmark.datasets.qlfw",
    "calfw": "benchmark.datasets.calfw",
    "fgnet": "benchmark.datasets.fgnet",
    "mirror": "benchmark.datasets.mirror",
    "ijb": "benchmark.datasets.ijb",
    "table": "benchmark.datasets.table.protocol",
}
TABLE_TASKS = ("regression", "classification", "verification")


def read_dataset(kind: str, paths: Sequence[Path], options: "ImportOptions") -> "DatasetSpec":
    """Every protocol whose files are among `paths`, each a file, a folder or a zip."""
    if kind not in KINDS:
        raise Rejected(Problem(f"`{kind}` is not a kind of dataset. The kinds are {', '.join(KINDS)}."))
    # Listing the kinds, as the command line's help does, should not load polars.
    from benchmark.datasets.sources import find_sources

    spec: DatasetSpec = import_module(KINDS[kind]).read(find_sources(paths), options)
    return spec
