"""The paper's analysis of ratings, raters and shapes, as plain JSON for the dataset's page."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.scut.labels import HIGHEST, LOWEST, SUBSETS
from facebench.datasets.scut.landmarks import Shape, aligned, mean_shape

Floats = npt.NDArray[np.float64]
# One record for each subset. They are lists, as PostgreSQL keeps no order of keys.
Records = list[dict[str, Any]]

# Rounded, so that a value on an edge falls in the bin that it begins.
RATING_EDGES = np.linspace(LOWEST, HIGHEST, 21).round(2)
DEVIATION_EDGES = np.linspace(0, 2, 41).round(2)
OUTLIER_DISTANCE = 2
COMPONENTS = 5
FEWEST_IMAGES = 10
# A narrower Gaussian could collapse on one common rating.
LEAST_SIGMA = 0.05
MOST_STEPS = 2000
# Shapes are whole numbers of this unit, as the facts are read with every page of the dataset.
SHAPE_UNIT = 1e-4


def rating_facts(means: pl.DataFrame) -> Records:
    """From each image's id and label."""
    return [
        {
            "subset": subset,
            "counts": np.histogram(rows["label"], RATING_EDGES)[0].tolist(),
            "gaussians": two_gaussians(rows["label"].to_numpy()).round(4).tolist(),
        }
        for subset, rows in _by_subset(means)
    ]


def two_gaussians(ratings: Floats) -> Floats:
    """The weight, mean and sigma of each, by EM. Loading scikit-learn would take longer than the import."""
    values, counts = np.unique(ratings, return_counts=True)
    fit = np.array([[0.5, 0.5], np.quantile(ratings, [0.25, 0.75]), [max(ratings.std(), LEAST_SIGMA)] * 2])
    for _ in range(MOST_STEPS):
        weights, means, sigmas = earlier = fit[:, :, None]
        logs = np.log(weights / sigmas) - ((values - means) / sigmas) ** 2 / 2
        shares = counts * np.exp(logs - np.logaddexp(*logs))
        sizes = shares.sum(axis=1)
        means = shares @ values / sizes
        variances = (shares @ values**2 / sizes - means**2).clip(LEAST_SIGMA**2)
        fit = np.array([sizes / len(ratings), means, np.sqrt(variances)])
        if np.abs(fit - earlier[:, :, 0]).max() < 1e-5:
            break
    return np.asarray(fit.T[fit[1].argsort()])


def deviation_facts(ratings: pl.DataFrame) -> Records:
    """From each rating's id and grade."""
    grade = pl.col("grade")
    images = ratings.group_by("id").agg(
        ratings=pl.len(),
        deviation=grade.std(ddof=0).round(9),
        outliers=((grade - grade.mean()).abs() > OUTLIER_DISTANCE).sum(),
    )
    return [
        {
            "subset": subset,
            "ratings": rows["ratings"].sum(),
            "outliers": rows["outliers"].sum(),
            "counts": np.histogram(rows["deviation"], DEVIATION_EDGES)[0].tolist(),
            "quartiles": np.quantile(rows["deviation"], [0.25, 0.5, 0.75]).round(4).tolist(),
        }
        for subset, rows in _by_subset(images)
    ]


def agreement_facts(ratings: pl.DataFrame) -> Records:
    """From each rating's id, grade and rater, and the rater's gender."""
    records = []
    for subset, rows in [*_by_subset(ratings), ("All", ratings)]:
        women, men = (rows.filter(gender=gender) for gender in ("female", "male"))
        means = (part.group_by("id").agg(pl.col("grade").mean()) for part in (women, men))
        between = next(means).join(next(means), on="id").select(pl.corr("grade", "grade_right"))
        metric_values = {"female": _agreement(women), "male": _agreement(men), "all": _agreement(rows)}
        records.append({"subset": subset, **metric_values, "between": _mean_of(between)})
    return records


def _agreement(ratings: pl.DataFrame) -> float | None:
    """How each rater correlates with the mean of these raters, on average."""
    beside = ratings.with_columns(mean=pl.col("grade").mean().over("id"))
    return _mean_of(beside.group_by("rater").agg(pl.corr("grade", "mean")).drop("rater"))


def _mean_of(correlations: pl.DataFrame) -> float | None:
    """One who gives every face the same rating has no correlation."""
    mean: float | None = correlations.select(pl.first().fill_nan(None).mean().round(4)).item()
    return mean


def shape_facts(shapes: Mapping[str, Shape]) -> Records:
    """Each component is one standard deviation long. Coordinates run x, y, x, y."""
    records = []
    for subset, rows in _by_subset(pl.DataFrame({"id": sorted(shapes)}, {"id": pl.String})):
        faces = np.array([shapes[image] for image in rows["id"]])
        coordinates = aligned(faces, mean_shape(faces)).view(np.float64)
        variances, axes = np.linalg.eigh(np.cov(coordinates.T))
        largest, axes = variances[::-1][:COMPONENTS].clip(0), axes.T[::-1][:COMPONENTS]
        # An axis has no direction of its own, and libraries differ in the one that they give.
        axes *= np.sign(axes[range(COMPONENTS), np.abs(axes).argmax(axis=1)])[:, None]
        drawn = np.vstack([coordinates.mean(axis=0), axes * np.sqrt(largest)[:, None]])
        mean, *components = (drawn / SHAPE_UNIT).round().astype(int).tolist()
        shares = (largest / max(variances.sum(), SHAPE_UNIT**2)).round(4).tolist()
        records.append(
            {"subset": subset, "faces": len(faces), "mean": mean, "components": components, "shares": shares}
        )
    return records


def _by_subset(table: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    parts = ((subset, table.filter(pl.col("id").str.starts_with(subset))) for subset in SUBSETS)
    return ((subset, rows) for subset, rows in parts if rows["id"].n_unique() >= FEWEST_IMAGES)
