"""SCUT-FBP5500's protocols: the authors' two, and facebench's for the rest of their paper."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from facebench.datasets.columns import dealt, shuffled, slice_column
from facebench.datasets.scut import analysis
from facebench.datasets.scut.labels import FOLDS, HIGHEST, LOWEST, OLDER_NAMES, Labels, read_labels
from facebench.datasets.scut.landmarks import read_landmarks
from facebench.datasets.scut.ratings import distributions, read_ratings, with_genders
from facebench.datasets.scut.reported import REPORTED
from facebench.datasets.slice_names import GENDERS, RACES, SUBSETS
from facebench.datasets.sources import Source, matching
from facebench.datasets.spec import DatasetSpec, ImportOptions, ProtocolSpec
from facebench.datasets.truth import Brief, Truth
from facebench.tables.problems import Problem, Rejected, listed

GRADES = ("1", "2", "3", "4", "5")
ALIASES = tuple(OLDER_NAMES.items())
REGRESSION = Brief("regression", scale=(LOWEST, HIGHEST), aliases=ALIASES)
# A correlation needs two images in each of ten folds.
FEWEST_FOR_CV10 = 20
PUBLISHED_IMAGES = 5500
HELD_OUT = "Predict each fold with a model trained on the other folds."
BIBTEX = """@article{liang2018scut,
  author = {Liang, Lingyu and Lin, Luojun and Jin, Lianwen and Xie, Duorui and Li, Mengru},
  title = {{SCUT-FBP5500}: A Diverse Benchmark Dataset for Multi-Paradigm Facial Beauty Prediction},
  journal = {arXiv:1801.06345},
  year = {2018}
}"""


def read(sources: Sequence[Source], options: ImportOptions) -> DatasetSpec:
    labels = read_labels(sources)
    notes: list[str] = []
    cv5 = list(_cv5(labels))
    protocols = [*cv5, *_split(labels), *_cv10(labels), *map(_classes, cv5)]
    if not protocols:
        raise Rejected(Problem(f"All_labels.txt has too few images for ten folds: {len(labels.ratings)}."))
    means, (workbook, genders) = _rows(labels, list(labels.ratings)), _tables(sources, notes)
    ratings = None
    # The workbook takes thirty times as long to read as the lists.
    if workbook and (options.wanted is None or "cv5-distribution" in options.wanted):
        ratings = read_ratings(workbook, means, notes)
        protocols += [_distribution(each, ratings) for each in cv5]
        if not cv5:
            notes.append(f"There is no cv5-distribution, which needs the five folds beside {workbook.name}.")
    facts = _facts(sources, means, ratings, genders, notes) if options.wanted is None else {}
    # The paper's values say nothing about another set of images in the same format.
    reported = REPORTED if len(labels.ratings) == PUBLISHED_IMAGES else {}
    return DatasetSpec(
        title="SCUT-FBP5500",
        description="Frontal faces of Asian and Caucasian women and men, each rated for beauty from 1 to 5. "
        "The label is the mean rating.",
        protocols=tuple(replace(each, reported=reported.get(each.slug, ())) for each in protocols),
        default=protocols[0].slug,
        citation="L. Liang, L. Lin, L. Jin, D. Xie and M. Li. SCUT-FBP5500: A Diverse Benchmark Dataset for "
        "Multi-Paradigm Facial Beauty Prediction. arXiv:1801.06345, 2018.",
        bibtex=BIBTEX,
        terms="For non-commercial research only.",
        homepage="https://github.com/HCIILAB/SCUT-FBP5500-Database-Release",
        facts=facts,
        notes=tuple(notes),
    )


def _tables(sources: Sequence[Source], notes: list[str]) -> tuple[Source | None, Source | None]:
    """Of the ratings, which may have any name if it is named itself, and of the raters' genders."""
    genders = matching(sources, r"(raters?|.*gender.*)\.(csv|tsv|txt|xlsx)")
    named = [source for source in sources if source.named and source not in genders]
    ratings = matching(named, r".*\.xlsx") or matching(sources, r"All_Ratings\.(xlsx|csv)")
    known = matching(named, r"(All_labels|(test|train)(_[1-5])?)\.(txt|csv)|.*\.pts") + ratings[:1]
    if unused := [source.name for source in named if source not in known]:
        notes.append(f"Left out {listed(unused)}. The raters' genders are read from a table raters.csv.")
    if len(genders) > 1:
        raise Rejected(Problem(f"Found {listed([source.path for source in genders])}. Name only one."))
    return next(iter(ratings), None), next(iter(genders), None)


def _facts(
    sources: Sequence[Source],
    means: pl.DataFrame,
    ratings: pl.DataFrame | None,
    genders: Source | None,
    notes: list[str],
) -> dict[str, analysis.Records]:
    """Only of the files that are there, so that a later import of fewer files keeps the rest."""
    facts = {"ratings": analysis.rating_facts(means)}
    if ratings is not None:
        facts |= {"deviations": analysis.deviation_facts(ratings), "agreement": []}
    if genders and ratings is not None and "rater" in ratings:
        facts["agreement"] = analysis.agreement_facts(with_genders(ratings, genders, notes))
    elif genders:
        notes.append(f"{genders.name} was left out: it needs All_Ratings.xlsx too, with its column Rater.")
    if found := read_landmarks(sources):
        shapes = {image: found[image] for image in means["id"] if len(found.get(image, ()))}
        facts["shapes"] = analysis.shape_facts(shapes)
        if without := [image for image in means["id"] if image not in shapes]:
            notes.append(f"There are no landmarks of {listed(without)}, which the mean shapes leave out.")
    return facts


def _cv5(labels: Labels) -> Iterator[ProtocolSpec]:
    folds = {image: fold for fold, name in enumerate(FOLDS, 1) for image in labels.lists.get(name, ())}
    if folds:
        table = _sliced(_rows(labels, list(folds), folds))
        description = f"The mean rating, on the authors' five folds. {HELD_OUT}"
        yield ProtocolSpec("cv5", "5-fold cross-validation", description, Truth(REGRESSION, table))


def _split(labels: Labels) -> Iterator[ProtocolSpec]:
    if "test" in labels.lists:
        yield ProtocolSpec(
            "split-60-40",
            "60% training, 40% test",
            "The mean rating, on the authors' single split. Train on train.csv and predict the test images.",
            Truth(REGRESSION, _sliced(_rows(labels, labels.lists["test"]))),
            materials={"train.csv": _rows(labels, labels.lists["train"])},
        )


def _cv10(labels: Labels) -> Iterator[ProtocolSpec]:
    # Dealt subset after subset, so that the folds are even within each subset too.
    order = sorted(shuffled(labels.ratings, seed="cv10"), key=lambda image: image[:2])
    table = _rows(labels, list(labels.ratings), dealt(order, 10))
    parts = {("cv10", ""): _sliced(table)} | {
        (f"cv10-{code.lower()}", f", {name}"): table.filter(pl.col("id").str.starts_with(code))
        for code, name in SUBSETS.items()
    }
    for (slug, subset), rows in parts.items():
        if len(rows) >= FEWEST_FOR_CV10:
            description = (
                f"The mean rating, on ten folds{subset and ' of one subset'}. The authors published no folds "
                f"for this experiment, so trials.csv gives facebench's own. {HELD_OUT}"
            )
            title = f"10-fold cross-validation{subset}"
            yield ProtocolSpec(slug, title, description, Truth(REGRESSION, rows), own=True)


def _classes(cv5: ProtocolSpec) -> ProtocolSpec:
    brief = Brief("classification", classes=GRADES, ordered=True, aliases=ALIASES)
    table = cv5.truth.table.with_columns((pl.col("label") + 0.5).floor().cast(pl.Int8).cast(pl.String))
    description = f"The mean rating rounded half up, 1 to 5, on the authors' five folds. {HELD_OUT}"
    title, question = "5 folds, rating classes", "Predict the mean rating rounded half up, 1 to 5."
    return ProtocolSpec("cv5-classes", title, description, Truth(brief, table), own=True, question=question)


def _distribution(cv5: ProtocolSpec, ratings: pl.DataFrame) -> ProtocolSpec:
    brief = Brief("distribution", classes=GRADES, ordered=True, aliases=ALIASES)
    table = cv5.truth.table.with_columns(label=distributions(ratings, cv5.truth.table["id"]))
    description = f"The share of raters who gave each rating, on the authors' five folds. {HELD_OUT}"
    title, question = "5 folds, rating distributions", "Predict the share of raters who gave each rating."
    return ProtocolSpec(
        "cv5-distribution", title, description, Truth(brief, table), own=True, question=question
    )


def _rows(labels: Labels, images: list[str], folds: dict[str, int] | None = None) -> pl.DataFrame:
    table = pl.DataFrame({"id": images, "label": [labels.ratings[image] for image in images]})
    if folds is None:
        return table
    return table.with_columns(fold=pl.Series([folds[image] for image in images], dtype=pl.Int16))


def _sliced(table: pl.DataFrame) -> pl.DataFrame:
    subset = table["id"].str.head(2)
    return table.with_columns(
        slice_column("subset", subset, SUBSETS),
        slice_column("gender", subset.str.tail(1).replace_strict(GENDERS), GENDERS.values()),
        slice_column("race", subset.str.head(1).replace_strict(RACES), RACES.values()),
    )
