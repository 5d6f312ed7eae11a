"""Classes, rating distributions and identification."""

import io
import json

import numpy as np
import polars as pl
import pytest

from facebench.datasets.truth import Brief, Truth
from facebench.scoring.registry import TASKS

BINS = ("1", "2", "3", "4", "5")
SUBJECTS = ("1", "2", "10")
GALLERY = tuple((f"{subject}/angle_{place}/IMG_1.JPG", subject) for place in (0, 1) for subject in SUBJECTS)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def wide(truth, matrix, names):
    return truth.table.select("id", *map(pl.Series, names, matrix.T))


@pytest.fixture(scope="module")
def places(ratings):
    return (ratings.table["label"].to_numpy() - 0.5).astype(int)


@pytest.fixture(scope="module")
def classes(ratings, places):
    table = ratings.table.with_columns(label=np.array(BINS)[places])
    return Truth(Brief("classification", classes=BINS, ordered=True), table)


@pytest.fixture(scope="module")
def shares(places):
    return np.eye(5)[places] * 0.375 + 0.125


@pytest.fixture(scope="module")
def distributions(ratings, shares):
    return Truth(Brief("distribution", classes=BINS), ratings.table.with_columns(label=shares))


@pytest.fixture(scope="module")
def probes():
    table = pl.DataFrame({"label": SUBJECTS * 20}).with_columns(
        id=pl.format("{}/hat/IMG_{}.JPG", "label", pl.row_index())
    )
    return Truth(Brief("identification", classes=SUBJECTS, gallery=GALLERY), table.select("id", "label"))


@pytest.fixture(scope="module")
def by_image():
    return (np.random.default_rng(0).random((60, 6)) + np.tile(np.eye(3), (20, 2))).round(4)


@pytest.fixture(scope="module")
def by_subject(by_image):
    return np.maximum(by_image[:, :3], by_image[:, 3:])


@pytest.mark.parametrize(
    "columns",
    [
        {"class": pl.col("label")},
        {"label": pl.col("label") + ".0"},
        {"gt": pl.col("label"), "mine": "tensor(" + pl.col("label") + ")", "score": 0.93},
    ],
)
def test_classes_as_programs_print_them(columns, classes, places, read):
    values = read(classes.table.select("id", **columns).reverse(), classes).values
    assert values.tolist() == places.tolist()
    assert values.dtype == np.int64


@pytest.mark.parametrize("header", ["", "id,class\n", "Datei,Vorhersage\n", "A title\nimage,label\n"])
def test_classes_that_are_words(header, read):
    table = pl.DataFrame({"id": list("abcdef"), "label": ["young", "old"] * 3})
    truth = Truth(Brief("classification", classes=("young", "old")), table)
    assert read(header + table.write_csv(include_header=False).upper(), truth).values.tolist() == [0, 1] * 3


def test_probabilities_give_the_most_probable_class(classes, shares, places, read):
    rows = wide(classes, shares[:, ::-1], [f"p_{name}" for name in reversed(BINS)])
    assert read(rows, classes).values.tolist() == places.tolist()
    assert read(npy(shares), classes).values.tolist() == places.tolist()


def test_an_unknown_class_is_rejected_with_the_known_ones(classes, refusal):
    message = refusal(classes.table.select("id", pred=classes.table["label"].scatter(2, "3.5")), classes)
    assert message.startswith("Line 4: Unknown class in 1 row: `3.5`")
    assert "The classes are `1`, `2`" in message


def test_classes_counted_from_0_are_rejected_even_with_no_0(classes, places, refusal):
    assert "counted from 0" in refusal(classes.table.select("id", pred=places), classes)


def test_bare_classes_in_another_order_are_rejected(classes, refusal):
    assert "chance" in refusal(classes.table.select(pl.col("label").shuffle(0)), classes)


@pytest.mark.parametrize(
    "save",
    [
        lambda t, s: wide(t, s, BINS),
        lambda t, s: wide(t, s[:, ::-1], [f"p{name}" for name in reversed(BINS)]).with_columns(mean=3.1),
        lambda t, s: wide(t, s, list("01234")),
        lambda t, s: wide(t, s, BINS).write_csv(include_header=False),
        lambda t, s: wide(t, s, BINS).drop("id"),
        lambda t, s: json.dumps(dict(zip(t.table["id"], s.tolist(), strict=True))),
        lambda t, s: "".join(f"{id} {row}\n" for id, row in zip(t.table["id"], s, strict=True)),
        lambda t, s: t.table.select("id", pred=pl.Series([str(row) for row in s.tolist()])),
        lambda t, s: t.table.select("id", pred=pl.Series([str(row) for row in s])),
        lambda t, s: npy(s),
    ],
)
def test_distributions(save, distributions, shares, read):
    assert read(save(distributions, shares), distributions).values.tolist() == shares.tolist()


def test_rounded_shares_are_brought_back_to_1(distributions, shares, read):
    predictions = read(wide(distributions, shares.round(2), BINS), distributions)
    assert predictions.values.sum(axis=1) == pytest.approx(1)
    assert "Divided each row" in predictions.notes[0]


@pytest.mark.parametrize("change", [lambda s: s * 100, np.log, lambda s: s * 6 - 1])
def test_what_is_no_distribution_is_rejected(change, distributions, shares, refusal):
    assert refusal(wide(distributions, change(shares), BINS), distributions).startswith("Line 2: Shares must")


def test_a_missing_rating_is_rejected(distributions, shares, refusal):
    assert "for each rating" in refusal(wide(distributions, shares, BINS).drop("3"), distributions)


IMAGES = [image for image, _ in GALLERY]


@pytest.mark.parametrize(
    "save",
    [
        lambda t, s, i: wide(t, s[:, ::-1], SUBJECTS[::-1]).reverse(),
        lambda t, s, i: wide(t, s, [f"subject_{name}" for name in SUBJECTS]),
        lambda t, s, i: wide(t, s, SUBJECTS).rename({"id": ""}),
        lambda t, s, i: wide(t, i[:, ::-1], [f"/data/{image}" for image in IMAGES[::-1]]),
        lambda t, s, i: wide(t, i, IMAGES).with_columns(pl.lit(9.5).alias("1/angle_4/IMG_1.JPG")),
        lambda t, s, i: wide(t, s, SUBJECTS).unpivot(index="id", variable_name="subject", value_name="score"),
        lambda t, s, i: wide(t, s, SUBJECTS).unpivot(index="id").reverse().write_csv(include_header=False),
        lambda t, s, i: wide(t, -i, IMAGES).unpivot(
            index="id", variable_name="gallery", value_name="distance"
        ),
        lambda t, s, i: json.dumps({row.pop("id"): row for row in wide(t, s, SUBJECTS).to_dicts()}),
        lambda t, s, i: npy(s),
        lambda t, s, i: npy(i),
    ],
)
def test_identification_scores(save, probes, by_subject, by_image, read):
    assert read(save(probes, by_subject, by_image), probes).values.tolist() == by_subject.tolist()


def test_the_best_distance_is_the_least_and_fail_is_the_worst(probes, by_image, by_subject, read):
    rows = wide(probes, -by_image, IMAGES).with_columns(pl.lit("FAIL").alias(name) for name in IMAGES[::3])
    values = read(rows, probes, polarity="distance").values
    assert np.isneginf(values[:, 0]).all()
    assert values[:, 1:].tolist() == by_subject[:, 1:].tolist()


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda t, s: wide(t, s, SUBJECTS).drop("10"), "No column for `10`"),
        (lambda t, s: wide(t, s, ["1", "2", "3"]), "No column for `10`"),
        (lambda t, s: wide(t, -s, SUBJECTS), "run backwards"),
        (lambda t, s: npy(np.random.default_rng(0).permutation(s)), "chance"),
        (
            lambda t, s: wide(t, s, SUBJECTS).unpivot(index="id")[1:],
            "No row for 1 comparison: `1/hat/IMG_0.JPG 1`",
        ),
        (lambda t, s: wide(t, s, SUBJECTS).unpivot(index="id")[[*range(180), 0]], "Line 182: Repeated"),
        (lambda t, s: wide(t, s, ["1", "2", "7"]).unpivot(index="id"), "Unknown gallery subject"),
    ],
)
def test_wrong_identification_scores(save, cause, probes, by_subject, refusal):
    assert cause in refusal(save(probes, by_subject), probes)


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("protocol", ["ratings", "pairs", "classes", "distributions", "probes"])
def test_each_sample_is_a_valid_file(protocol, sealed, request, read):
    truth = request.getfixturevalue(protocol)
    file_format, trials = TASKS[truth.brief.task].file_format, truth.trials(sealed=sealed)
    predictions = read(file_format.sample(trials), truth, sealed=sealed)
    assert len(predictions.values) == truth.table.height
    assert predictions.notes == ()
    assert f"{truth.table.height} " in file_format.describe(trials)


@pytest.mark.parametrize("protocol", ["pairs", "classes", "distributions", "probes"])
def test_a_damaged_file_gives_answers_or_a_rejection(protocol, request, survives_damage):
    truth = request.getfixturevalue(protocol)
    trials = truth.trials(sealed=False)
    sample = trials.table.join(
        TASKS[truth.brief.task].file_format.sample(trials), on="id", maintain_order="left"
    )
    survives_damage(sample.write_csv(), truth, times=50)
