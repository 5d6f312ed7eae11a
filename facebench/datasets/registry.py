"""The kinds of dataset. Each is a module with `read(sources, options) -> DatasetSpec`."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from facebench.tables.problems import Problem, Rejected

if TYPE_CHECKING:
    from facebench.datasets.spec import DatasetSpec, ImportOptions

KINDS = {
    "scut-fbp5500": "facebench.datasets.scut.protocols",
    "lfw": "facebench.datasets.lfw",
    "qlfw": "facebench.datasets.qlfw",
    "calfw": "facebench.datasets.calfw",
    "fgnet": "facebench.datasets.fgnet",
    "mirror": "facebench.datasets.mirror",
    "ijb": "facebench.datasets.ijb",
    "table": "facebench.datasets.table.protocol",
}
# The tasks that have a `table_import`. Named here, so that `--help` need not load them.
TABLE_TASKS = ("regression", "classification", "verification")


def read_dataset(kind: str, paths: Sequence[Path], options: "ImportOptions") -> "DatasetSpec":
    """Every protocol whose files are among `paths`, each a file, a folder or a zip."""
    if kind not in KINDS:
        raise Rejected(Problem(f"`{kind}` is not a kind of dataset. The kinds are {', '.join(KINDS)}."))
    # Listing the kinds, as the command line's help does, should not load polars.
    from facebench.datasets.sources import find_sources

    spec: DatasetSpec = import_module(KINDS[kind]).read(find_sources(paths), options)
    return spec
