"""IJB-B and IJB-C, from the meta folder as InsightFace ships it: 1:1 verification and open-set 1:N search."""

from collections.abc import Iterator, Sequence

import polars as pl

from facebench.datasets.cells import pair_labels, reject_cells, require_columns
from facebench.datasets.columns import VERIFICATION
from facebench.datasets.sources import Source, matching, only_one
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.datasets.truth import Brief, Truth
from facebench.tables.cells import to_integers, to_numbers
from facebench.tables.problems import Problem, Rejected, counted, listed
from facebench.tables.table import Table

RELEASES = {
    "ijbb": ("IJB-B", "C. Whitelam et al. IARPA Janus Benchmark-B Face Dataset. CVPR Workshops, 2017."),
    "ijbc": ("IJB-C", "B. Maze et al. IARPA Janus Benchmark-C: Face Dataset and Protocol. ICB, 2018."),
}
DESCRIPTION = "Say how alike the two templates of each pair are: one score for each line of the list."
SEARCH = "Search each of the two galleries for every probe. The other gallery's probes are strangers to it."
PAIRS = r".*template_pair_label\..*"
# Subjects are looked up in an array with a place for each template's number.
MOST_TEMPLATES = 1 << 24
LISTS = {
    "members": r".*face_tid_mid\..*",
    "detections": r".*name_5pts_score\..*",
    "first": r".*1N_gallery_[GS]1\..*",
    "second": r".*1N_gallery_[GS]2\..*",
    "probes": r".*1N_probe_mixed\..*",
}


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    found = {name: _at_most_one(sources, pattern) for name, pattern in LISTS.items()}
    others = [source for source in sources if source not in found.values()]
    notes: list[str] = []
    members = _members(found["members"], found["detections"], notes)
    searched = [each for name in ("first", "second", "probes") if (each := found[name])]
    lists = [_subjects(source) for source in searched] if len(searched) == 3 else []
    if searched and not lists:
        notes.append("There is no identification: it needs both 1N_gallery lists and 1N_probe_mixed.")
    protocols = []
    if not lists or (matching(others, PAIRS) and options.wanted != ("identification",)):
        source = only_one(others, PAIRS, "ijbb_ or ijbc_template_pair_label.txt")
        pairs = _with_subjects(_pairs(source, notes), lists, notes)
        notes += _imageless([pairs["image_a"], pairs["image_b"]], members)
        truth = Truth(VERIFICATION, pairs.with_row_index("id"), members)
        protocols.append(ProtocolSpec("verification", "1:1 verification", DESCRIPTION, truth))
    if lists:
        notes += _imageless([rows["template"] for rows in lists], members)
        protocols.append(_identification(lists[:2], lists[2], members))
    title, citation = RELEASES.get((searched[0] if lists else source).name[:4].lower(), ("IJB", ""))
    return DatasetSpec(
        title=title,
        description="IARPA Janus Benchmark: verification of templates, each several images and video frames "
        "of one person, at very low false accept rates.",
        protocols=tuple(protocols),
        default=protocols[0].slug,
        citation=citation,
        terms="Under the licence that comes with the dataset, for which each user applies.",
        notes=tuple(notes),
    )


def _at_most_one(sources: Sequence[Source], pattern: str) -> Source | None:
    found = matching(sources, pattern)
    return only_one(found, pattern, "") if found else None


def _table(source: Source, expected: str, width: int) -> Table:
    table = source.table(numbers=True)
    if table.frame.width != width:
        raise source.rejected(f"Expected {expected}, but found {table.frame.width} columns.")
    return table


def _numbers(table: Table, **columns: tuple[str, str]) -> pl.DataFrame:
    """Under each new name, a column of the table and what its numbers stand for."""
    integers = pl.DataFrame({name: to_integers(table.frame[column]) for name, (column, _) in columns.items()})
    numbers = integers.cast(pl.UInt32, strict=False)
    for name, (column, kind) in columns.items():
        reject_cells(table, column, numbers[name].is_null(), f"is not a {kind}'s number")
    return numbers


def _pairs(source: Source, notes: list[str]) -> pl.DataFrame:
    table = _table(source, "`template1 template2 label`", 3)
    first, second, labels = table.frame.columns
    with source.blamed():
        pairs = _numbers(table, image_a=(first, "template"), image_b=(second, "template"))
        pairs = pairs.with_columns(label=pair_labels(table, labels))
    if pairs["label"].all() or not pairs["label"].any():
        raise source.rejected("The list needs both genuine (1) and impostor (0) pairs. Download it again.")
    notes += table.notes
    return pairs


def _members(source: Source | None, detections: Source | None, notes: list[str]) -> pl.DataFrame | None:
    """Each image with its template, its media and its detector score."""
    if source is None:
        return None
    table = _table(source, "`image template media`", 3)
    image, template, media = table.frame.columns
    with source.blamed():
        members = _numbers(table, template=(template, "template"), media=(media, "media"))
    members = members.insert_column(0, table.frame[image].cast(pl.String).alias("image"))
    if detections is None:
        notes.append("There is no name_5pts_score list, so images are not weighted by a detector's score.")
        return members
    table = _table(detections, "an image, ten landmark numbers and a score", 12)
    image, *_, score = table.frame.columns
    weights = to_numbers(table.frame[score])
    with detections.blamed():
        reject_cells(table, score, ~(weights.is_finite() & (weights >= 0)).fill_null(False), "is not a score")
    if not table.frame[image].cast(pl.String).equals(members["image"]):
        raise detections.rejected(
            f"Its images are not those of {source.name}, in order. Download both again."
        )
    return members.with_columns(weight=weights)


def _subjects(source: Source) -> pl.DataFrame:
    """Each template of a 1:N list once, with its subject."""
    table = source.table(numbers=True)
    with source.blamed():
        require_columns(table, ["template_id", "subject_id"])
        rows = _numbers(table, template=("template_id", "template"), subject=("subject_id", "subject"))
        differs = rows.select(pl.col("subject") != pl.col("subject").first().over("template")).to_series()
        reject_cells(table, "subject_id", differs, "is not the subject of the template's first row")
    return rows.unique(maintain_order=True)


def _imageless(columns: list[pl.Series], members: pl.DataFrame | None) -> Iterator[str]:
    """Scores can still be given for templates without images."""
    if members is not None:
        known = members["template"].unique().implode()
        others = pl.concat([column.filter(~column.is_in(known)) for column in columns])
        if missing := others.unique().sort().to_list():
            cause = f"The face_tid_mid list has no image of {counted(len(missing), 'template')}"
            yield f"{cause}: {listed(missing)}. It is cut short or of another release."


def _with_subjects(pairs: pl.DataFrame, lists: list[pl.DataFrame], notes: list[str]) -> pl.DataFrame:
    if not lists:
        return pairs
    known = pl.concat(lists).unique("template", keep="first")
    highest = (
        pl.concat([known["template"], *pairs.select(pl.col("image_a", "image_b").max())]).to_numpy().max()
    )
    if highest < MOST_TEMPLATES:
        subjects = known["subject"].shrink_dtype()
        by_template = subjects.clear(int(highest) + 1).scatter(known["template"], subjects)
        # Chunk by chunk, as a gather would first copy the whole column.
        a, b = (pl.concat(map(by_template.gather, pairs[f"image_{side}"].get_chunks())) for side in "ab")
        if (a == b).equals(pairs["label"]):
            return pairs.with_columns(subject_a=a, subject_b=b)
    notes.append(
        "The 1:N lists do not tell every pair's label, so subjects are taken from the genuine pairs."
    )
    return pairs


def _identification(
    parts: list[pl.DataFrame], probes: pl.DataFrame, members: pl.DataFrame | None
) -> ProtocolSpec:
    classes = [part["subject"].unique().sort().cast(pl.String).to_list() for part in parts]
    if shared := sorted(set(classes[0]) & set(classes[1])):
        raise Rejected(
            Problem(f"Both galleries hold the subjects {listed(shared)}. Download the lists again.")
        )
    gallery = pl.concat(parts).select(image="template", subject="subject").cast(pl.String)
    brief = Brief(
        "identification",
        classes=(*classes[0], *classes[1]),
        gallery=tuple(gallery.rows()),
        galleries=tuple(map(len, classes)),
    )
    truth = Truth(brief, probes.select(id="template", label=pl.col("subject").cast(pl.String)), members)
    return ProtocolSpec(
        "identification",
        "1:N identification",
        SEARCH,
        truth,
        materials={"gallery.csv": gallery},
        question=SEARCH,
    )
