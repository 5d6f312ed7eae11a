"""Any list of labelled pairs: AgeDB-30, RFW, BFW, XQLFW, an InsightFace `.bin`, a lab's own."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl

from facebench.datasets import insightface, lfw
from facebench.datasets.cells import to_pair_labels
from facebench.datasets.columns import VERIFICATION, pair_ids, pair_truth
from facebench.datasets.folds import USUAL_FOLDS, consecutive, stratified, with_one_class
from facebench.datasets.pairs import PairReader
from facebench.datasets.sources import Source, only_one
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.datasets.table.headings import COLUMNS
from facebench.datasets.table.protocol import truth_of
from facebench.datasets.truth import SLICE_PREFIX, Truth
from facebench.predictions.names import EXTENSION
from facebench.scoring.registry import task_of
from facebench.tables.grid import is_number
from facebench.tables.limits import MB
from facebench.tables.problems import Problem, Rejected, quoted
from facebench.tables.table import Table, plain_name
from facebench.tables.text import decode

LIST_FILE = r".*\.(txt|csv|tsv|lst|xlsx|parquet|jsonl?|npy|npz|mat|bin)(\.gz)?"
QUESTION = "Say how alike the two faces of each pair are."
FOLDED = f"{QUESTION} Each fold is judged at a threshold fitted on the other folds."
MOST_FOLDS = 1000
# So much of a file tells whether it is in LFW's format.
START_BYTES = 2 * MB
_NAME, _NUMBER, _GAP = r'"?[^\s,;|]+', r'"?\d+(?:\.0+)?"?', r"[ \t,;|]+"
LFW_LINES = [
    re.compile(rf"^[ \t]*{_GAP.join(fields)}[ \t,;|]*$", re.MULTILINE)
    for fields in ((_NAME, _NUMBER, _NUMBER), (_NAME, _NUMBER, _NAME, _NUMBER))
]


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    source = only_one(sources, LIST_FILE, "a list of pairs, an array of labels or an InsightFace .bin")
    notes: list[str] = []
    with source.blamed():
        truth = _truth(source, options.headings, notes)
        truth = replace(truth, table=_with_folds(truth.table, options))
    description = FOLDED if "fold" in truth.table else QUESTION
    protocol = ProtocolSpec("main", "Main", description, truth, question=QUESTION)
    return DatasetSpec(source.name.partition(".")[0], "", (protocol,), default="main", notes=tuple(notes))


def _truth(source: Source, headings: Mapping[str, str], notes: list[str]) -> Truth:
    with source.open() as file:
        start = file.read(START_BYTES)
    if insightface.SIGNATURE.match(start):
        with source.open() as file:
            return pair_truth(pl.DataFrame({"label": insightface.read_labels(file)}))
    if not headings and _is_in_lfw_format(start):
        reader = PairReader(lfw.DIALECT, [])
        pairs = reader.any_list(source)
        notes += dict.fromkeys(reader.notes)
        return pair_truth(pairs)
    table = source.table()
    if sum(re.search(EXTENSION, heading) is not None for heading in table.headings) > 1:
        first = quoted(" ".join(table.headings))
        raise Rejected(Problem(f"The first pair, {first}, has no label of 1 (genuine) or 0 (impostor)."))
    table = table if headings else _by_position(table)
    return truth_of(_with_ids(table, headings), task_of(VERIFICATION), notes, headings=headings)[0]


def _is_in_lfw_format(start: bytes) -> bool:
    """Whether the file is in LFW's format, whose lines have three fields or four and no headings."""
    with suppress(Rejected):
        # A cut through a character would hide the encoding.
        whole = start if len(start) < START_BYTES else start[: start.rfind(b"\n") // 2 * 2]
        text = "\n".join(decode(whole).splitlines())
        has_header = re.search(r"(?im)^[^#\n]*\blabel\b", text[:1000])
        return not has_header and all(line.search(text) for line in LFW_LINES)
    return False


def _by_position(table: Table) -> Table:
    """Headings for a lone column of labels, and for `a b label` or `label a b` under any header or none."""
    frame, ours = table.frame, [name for name in map(plain_name, table.headings) if _is_ours(name)]
    if frame.width == 2 and not ours and _names_images(frame.to_series()):
        raise Rejected(
            Problem(
                "Each line names one image, and a pair needs two: `a b label`. For lists that take two lines "
                "a pair, use the kind calfw or cplfw."
            )
        )
    if frame.width not in (1, 3) or set(ours) - {"label"}:
        return table
    # A few bad cells do not hide the column, and are then reported with their lines.
    labels = [to_pair_labels(column) for column in frame.head(1000)]
    places = [place for place, each in enumerate(labels) if 2 * each.null_count() < len(each)]
    if frame.width == 1:
        places = [0]
    if places not in ([0], [2]):
        return table
    is_header = labels[places[0]][0] is None and not any(map(_is_data, frame.row(0)))
    if is_header and not any(table.headings) and frame.height > 1:
        table = table.with_first_row_as_header()
    names = ["label", "image_a", "image_b"] if places == [0] else ["image_a", "image_b", "label"]
    return replace(table, headings=tuple(names[: frame.width]))


def _names_images(column: pl.Series) -> bool:
    return bool(column.head(100).cast(pl.String).str.contains(EXTENSION).fill_null(False).all())


def _is_data(cell: object) -> bool:
    return is_number(str(cell)) or re.search(EXTENSION, str(cell)) is not None


def _is_ours(name: str) -> bool:
    return name in COLUMNS or name.startswith(SLICE_PREFIX)


def _with_ids(table: Table, given: Mapping[str, str]) -> Table:
    """Labels, folds and slices alone are enough: pairs that nothing names are numbered."""
    names = [*map(plain_name, table.headings), *given]
    has_images = any(map(_names_images, table.frame))
    if has_images or any(name.startswith(("id", "image")) for name in names) or "label" not in names:
        return table
    return replace(table, frame=table.frame.with_columns(pair_ids()), headings=(*table.headings, "id"))


def _with_folds(pairs: pl.DataFrame, options: ImportOptions) -> pl.DataFrame:
    genuine = pairs["label"].to_numpy()
    fewest = min(int(genuine.sum()), int((~genuine).sum()))
    if not fewest:
        raise Rejected(Problem("The list needs both genuine (1) and impostor (0) pairs."))
    if "fold" in pairs and (lack := with_one_class(pairs)):
        raise Rejected(
            Problem(f"{lack}. Give each fold both kinds, or remove the column `fold` and give --stratified.")
        )
    folds = USUAL_FOLDS if options.folds is None else options.folds
    if not isinstance(folds, int) or not 1 <= folds <= MOST_FOLDS:
        raise Rejected(Problem(f"--folds takes a whole number from 1 to {MOST_FOLDS:,}."))
    if "fold" in pairs or "role" in pairs or folds == 1:
        return pairs
    if folds > fewest:
        raise Rejected(
            Problem(
                f"Each of {folds} folds needs a genuine and an impostor pair, and the list has only {fewest} "
                f"of one kind. Give --folds {fewest} or fewer."
            )
        )
    numbers = stratified(genuine, folds) if options.stratified else consecutive(len(genuine), folds)
    pairs = pairs.with_columns(fold=numbers)
    if lack := with_one_class(pairs):
        raise Rejected(
            Problem(
                f"{lack} when the list is cut into {folds} consecutive folds. Give --stratified, which cuts "
                "the genuine and the impostor pairs apart, or add a column `fold`. Or give --folds 1 for "
                "every value but accuracy."
            )
        )
    return pairs
