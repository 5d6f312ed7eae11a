"""Synthetic prediction files: the truth, plus noise that grows where real methods struggle."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.truth import SLICE_PREFIX, Truth

Floats = npt.NDArray[np.float64]

# How much harder a slice makes its trials, where 1 leaves little to go on.
HARDNESS = {
    "level": {"1": 0.05, "2": 0.15, "3": 0.3, "4": 0.5},
    "impairment": {"gb": 0.15, "wn": 0.1, "co": 0.1, "j2": 0.05, "mixed": 0.2},
    "age_gap": {"1-2": 0.1, "3-4": 0.2, "5-7": 0.3, "8-9": 0.4, "10+": 0.55},
    "occlusion": {"glasses": 0.15, "hat": 0.25},
    "lighting": {"low": 0.15, "high": 0.05},
    "angle": {"1": 0.1, "2": 0.05, "6": 0.05, "7": 0.1},
    "subset": {"CF": 0.1, "CM": 0.2},
    "camera": {"phone": 0.1, "webcam": 0.35},
}
# For a probe whose position the gallery lacks.
UNSEEN_POSITION = 0.5


@dataclass(frozen=True)
class _Method:
    truth: Truth
    skill: float
    random: np.random.Generator

    def hardness(self) -> Floats:
        table = self.truth.table
        total = np.zeros(table.height)
        for name, values in HARDNESS.items():
            if SLICE_PREFIX + name in table:
                total += (
                    table[SLICE_PREFIX + name].cast(pl.String).replace_strict(values, default=0.0).to_numpy()
                )
        return total

    def noise(self, *columns: int) -> Floats:
        """Standard normal. Half of it is the same for all methods, as real ones fail on the same trials."""
        shape = (self.truth.table.height, *columns)
        shared = np.random.default_rng(int(self.truth.digest[:8], 16))
        return (shared.normal(size=shape) + self.random.normal(size=shape)) / 2**0.5

    def estimate(self, values: Floats) -> Floats:
        """A regressor's guess, which shrinks to the mean as it gets worse."""
        fit = 0.35 + 0.6 * self.skill
        error = np.sqrt(1 - fit**2) * values.std() * (1 + self.hardness()) * self.noise()
        return np.asarray(values.mean() + fit * (fit * (values - values.mean()) + error))

    def similarity(self, same: Floats, hardness: Floats) -> Floats:
        """Like the cosine of two embeddings."""
        apart = (1 + 5 * self.skill) * np.exp(-1.2 * hardness)
        return np.tanh(0.1 * (same * apart + (1 + 0.3 * same) * self.noise(*same.shape[1:]))).round(5)


def predictions(truth: Truth, *, skill: float, seed: int) -> pl.DataFrame:
    """A valid prediction file, keyed by id. It is weak at a `skill` of 0 and strong at 1."""
    answers = ANSWERS[truth.brief.task](_Method(truth, skill, np.random.default_rng(seed)))
    return pl.DataFrame({"id": truth.table["id"], **answers})


def _regression(method: _Method) -> dict[str, pl.Series]:
    scores = method.estimate(method.truth.table["label"].to_numpy())
    return {"score": pl.Series(scores.clip(*method.truth.brief.scale or (-np.inf, np.inf)).round(4))}


def _classification(method: _Method) -> dict[str, pl.Series]:
    classes = method.truth.brief.classes
    places = _places(method.truth)
    if method.truth.brief.ordered:
        guesses = method.estimate(places).round().clip(0, len(classes) - 1).astype(int)
    else:
        same = np.equal.outer(places, range(len(classes))) * 0.6
        guesses = method.similarity(same, method.hardness()[:, None]).argmax(axis=1)
    return {"class": pl.Series(classes).gather(guesses)}


def _distribution(method: _Method) -> dict[str, pl.Series]:
    bins = np.arange(len(method.truth.brief.classes))
    centres = method.estimate(method.truth.table["label"].to_numpy() @ bins)
    spread = 1.1 - 0.4 * method.skill
    weights = np.exp(-0.5 * ((bins - centres[:, None]) / spread) ** 2)
    return _by_class(method.truth, weights / weights.sum(axis=1, keepdims=True))


def _verification(method: _Method) -> dict[str, pl.Series]:
    """The column is text, since a few of the hardest pairs are FAIL."""
    hardness = method.hardness()
    scores = method.similarity(method.truth.table["label"].cast(pl.Float64).to_numpy(), hardness)
    failed = method.random.random(len(scores)) < (1 - method.skill) * (0.004 + 0.08 * hardness**2)
    return {"similarity": pl.Series(scores).cast(pl.String).set(pl.Series(failed), "FAIL")}


def _identification(method: _Method) -> dict[str, pl.Series]:
    truth, hardness = method.truth, method.hardness()
    if "slice_position" in truth.table:
        # Methods differ in how much of a missing view a mirrored image makes up for.
        mirrored = UNSEEN_POSITION * method.random.uniform(0.15, 0.6)
        views = {"m_pos_": mirrored, "pos_": 0.0}
        folders = {folder for image, _ in truth.brief.gallery for folder in image.split("/")}
        seen = {name[-1]: views[name[:-1]] for name in folders if name[:-1] in views}
        hardness += [seen.get(position, UNSEEN_POSITION) for position in truth.table["slice_position"]]
    same = np.equal.outer(_places(truth), range(len(truth.brief.classes))).astype(float)
    return _by_class(truth, method.similarity(same, hardness[:, None]))


def _places(truth: Truth) -> Floats:
    return truth.table["label"].cast(pl.Enum(truth.brief.classes)).to_physical().cast(pl.Float64).to_numpy()


def _by_class(truth: Truth, matrix: Floats) -> dict[str, pl.Series]:
    return dict(zip(truth.brief.classes, map(pl.Series, matrix.T), strict=True))


ANSWERS: dict[str, Callable[[_Method], dict[str, pl.Series]]] = {
    "regression": _regression,
    "classification": _classification,
    "distribution": _distribution,
    "verification": _verification,
    "identification": _identification,
}


def embeddings(all_pairs: Truth, *, skill: float, seed: int, width: int = 16) -> pl.DataFrame:
    """A file of one vector for each image of an image list: its subject's, plus noise."""
    method = _Method(all_pairs, skill, np.random.default_rng(seed))
    subjects = all_pairs.table["label"].rank("dense").to_numpy()
    centres = method.random.normal(size=(subjects.max() + 1, width))
    noise = (0.9 - 0.6 * skill) * (1 + method.hardness()[:, None]) * method.noise(width)
    columns = [f"embedding_{number}" for number in range(width)]
    vectors = pl.DataFrame((centres[subjects] + noise).round(4), columns, orient="row")
    return vectors.insert_column(0, all_pairs.table["id"].alias("image"))
