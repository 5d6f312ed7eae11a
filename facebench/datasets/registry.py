"""The kinds of dataset. Each is a module with `read(sources, options) -> DatasetSpec`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from facebench.tables.problems import Problem, Rejected, counted, quoted

if TYPE_CHECKING:
    from facebench.datasets.spec import DatasetSpec, ImportOptions

KINDS = {
    "scut-fbp5500": "facebench.datasets.scut.protocols",
    "lfw": "facebench.datasets.lfw",
    "qlfw": "facebench.datasets.qlfw",
    "calfw": "facebench.datasets.calfw",
    "cplfw": "facebench.datasets.cplfw",
    "cfp": "facebench.datasets.cfp",
    "pair-list": "facebench.datasets.pair_list",
    "fgnet": "facebench.datasets.fgnet",
    "mirror": "facebench.datasets.mirror",
    "ijb": "facebench.datasets.ijb",
    "image-list": "facebench.datasets.image_list.protocols",
    "table": "facebench.datasets.table.protocol",
}
# Those that can be told which of a table's columns is which.
KINDS_WITH_HEADINGS = ("table", "pair-list")
# The tasks that have a `table_import`. Named here, so that `--help` need not load them.
TABLE_TASKS = ("regression", "classification", "verification")


def read_dataset(kind: str, paths: Sequence[Path], options: "ImportOptions") -> "DatasetSpec":
    """Every protocol whose files are among `paths`, each a file, a folder or a zip."""
    if kind not in KINDS:
        raise Rejected(Problem(f"`{kind}` is not a kind of dataset. The kinds are {', '.join(KINDS)}."))
    # Listing the kinds, as the command line's help does, should not load polars.
    from facebench.datasets.folds import require_folds
    from facebench.datasets.sources import find_sources

    spec: DatasetSpec = import_module(KINDS[kind]).read(find_sources(paths), options)
    require_folds(spec, options)
    title = (options.title or "").strip() or spec.title
    return replace(spec, title=title, notes=(*spec.notes, *_self_pair_notes(spec)))


def _self_pair_notes(spec: "DatasetSpec") -> Iterator[str]:
    for protocol in spec.protocols:
        table = protocol.truth.table
        if "image_a" in table and table["image_a"].dtype == table["image_b"].dtype:
            same = table["image_a"] == table["image_b"]
            if same.any():
                yield (
                    f"An image is paired with itself in {counted(int(same.sum()), 'trial')} of "
                    f"{protocol.slug}, such as {quoted(table['image_a'][same.arg_true()[0]])}."
                )
