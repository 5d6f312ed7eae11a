"""Scores and thresholds reach a reader in the file's own units."""

import csv
import io
import re

import numpy as np
import polars as pl
import pytest

import facebench
from facebench.exports import card
from facebench.exports.context import Context
from facebench.exports.formats import write_csv
from facebench.exports.paper_tables import PaperTables
from facebench.exports.sheet import printed
from facebench.plots.histograms import SCORES
from facebench.plots.plot import Entry
from facebench.plots.registry import plots_for
from facebench.plots.render import render
from facebench.scoring.registry import TASKS
from facebench.synthetic.datasets import write_fgnet, write_image_list

NEGATIVE = re.compile(r"(?<![\w.])-\d")


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return facebench.load("fgnet", write_fgnet(tmp_path_factory.mktemp("ages"), subjects=30).paths)


@pytest.fixture(scope="module")
def genuine(pairs):
    return pairs.spec.truth.table["label"].to_numpy()


@pytest.fixture(scope="module")
def angles(genuine):
    angles = np.random.default_rng(0).normal(np.where(genuine, 55, 80), 8).round(3)
    angles[genuine.argmax()] = 105
    return angles


@pytest.fixture(scope="module")
def result(pairs, angles):
    return pairs.score(angles, polarity="distance")


def cells(sheet):
    return [dict(zip(sheet.headings, map(printed, row), strict=True)) for row in sheet.rows]


def test_json_gives_distances_beside_the_documented_similarities(result, angles, genuine):
    fields = result.to_json()
    worst, fitted, scores = (fields["series"][name] for name in ("worst", "thresholds", "scores"))
    assert (worst["distance"][0], worst["score"][0]) == (105, -105)
    assert fitted["distance"] == [-each for each in fitted["threshold"]]
    assert (min(scores["distance_low"]), max(scores["distance_high"])) == (angles.min(), angles.max())
    mean = fields["metrics"]["mean_genuine_distance"]
    assert mean["ci"][0] < mean["value"] == pytest.approx(angles[genuine].mean())
    assert mean["value"] == -fields["metrics"]["mean_genuine"]["value"] < mean["ci"][1]


def test_similarities_gain_no_distance(pairs, angles):
    result = pairs.score(100 - angles)
    assert "distance" not in str(result.to_json() | {"series": result.series | {"conventions": None}})
    assert cells(card.worst_trials(result))[0]["Score"] == "-5"
    assert " or more" in repr(result)


def test_the_terminal_gives_thresholds_that_decide_as_the_values_do(result, angles, genuine):
    text = repr(result)
    assert not NEGATIVE.search(text)
    assert "Mean genuine similarity" not in text
    fitted = float(re.search(r"^Accuracy +([\d.]+) or less", text, re.MULTILINE)[1])
    assert ((angles <= fitted) == genuine).mean() == pytest.approx(result["accuracy"].value, abs=0.01)
    at_far = float(re.search(r"^TAR at FAR 1e-1 +below ([\d.]+)", text, re.MULTILINE)[1])
    assert (angles[genuine] < at_far).mean() == pytest.approx(result["tar_at_far_1e-1"].value)
    assert (angles[~genuine] < at_far).mean() <= 0.1


def test_tables_and_plots_hold_no_negated_distance(result, angles, genuine):
    assert cells(card.worst_trials(result))[0]["Distance"] == "105"
    entries = [Entry("Angles", result)]
    tables = PaperTables(Context(dataset="D", protocol="P", primary="accuracy"), entries, (), printed=False)
    texts = [write_csv(sheet) for sheet in tables.by_name().values()]
    texts += [render(plot, entries, format="csv").decode() for plot in plots_for(result)]
    assert not [text for text in texts if NEGATIVE.search(text)]
    assert "age-distance" in [plot.key for plot in plots_for(result)]
    bins = list(csv.DictReader(io.StringIO(render(SCORES, entries, format="csv").decode())))
    assert (float(bins[0]["low"]), int(bins[0]["impostor"])) == (angles.min(), 0)
    assert sum(int(row["genuine"]) for row in bins) == genuine.sum()
    assert b"<!-- Distance -->" in render(SCORES, entries, format="svg")


def test_a_table_of_both_polarities_gives_each_mean_its_own_column(pairs, angles, result):
    entries = [Entry("Angles", result), Entry("Cosines", pairs.score(np.cos(np.radians(angles))))]
    tables = PaperTables(Context(dataset="D", protocol="P", primary="accuracy"), entries, (), printed=True)
    rows = cells(tables.by_name()["details"])
    given = [[bool(row[f"Mean genuine {kind}"]) for kind in ("distance", "similarity")] for row in rows]
    assert given == [[True, False], [False, True]]


def test_euclidean_embeddings_give_distances_on_all_pairs(tmp_path):
    demo = write_image_list(tmp_path, subjects=60)
    protocol = facebench.load("image-list", demo.paths, protocol="all-pairs")
    table = protocol.spec.truth.table
    subjects = table["label"].rank("dense").to_numpy() - 1
    random = np.random.default_rng(0)
    vectors = random.normal(size=(60, 16))[subjects] + random.normal(size=(len(subjects), 16)) / 2
    result = protocol.score_embeddings(vectors, images=table["id"], metric="euclidean")
    of, worst = dict(zip(table["id"], vectors, strict=True)), cells(card.worst_trials(result))[0]
    distance = np.linalg.norm(of[worst["Image a"]] - of[worst["Image b"]])
    assert float(worst["Distance"]) == pytest.approx(distance, rel=1e-5)
    a, b = np.triu_indices(len(vectors), 1)
    apart = np.linalg.norm(vectors[a] - vectors[b], axis=1)[subjects[a] == subjects[b]]
    (threshold,) = result.series["far_thresholds"]["distance"]
    assert (apart < threshold).mean() == pytest.approx(result["tar_at_far_1e-3"].value)
    assert not NEGATIVE.search(repr(result))


@pytest.mark.parametrize(
    ("scale", "shift", "ending"),
    [
        (1, 0, "grid of distances from 0 to 4; the best threshold lies outside it"),
        (0.01, 0, "grid of distances from 0 to 4"),
        # As 1 minus a cosine can be.
        (0.01, -1e-7, "grid of distances from 0 to 4"),
    ],
)
def test_the_common_grid_says_where_it_ends(pairs, angles, scale, shift, ending):
    distances = angles * scale
    distances[angles.argmin()] = shift
    sheet = card.conventions(pairs.score(distances, polarity="distance"), TASKS["verification"])
    row = cells(sheet)[0]
    assert row["Other convention"].endswith(ending)
    assert (float(row["There (%)"]) < 55) == (scale == 1)


def test_a_threshold_that_takes_every_pair_is_told_in_words(pairs):
    truth = pairs.spec.truth
    result = TASKS["verification"].score(np.full(len(truth.table), -np.inf), truth)
    assert cells(card.thresholds(result, TASKS["verification"]))[1]["Accepted similarities"] == "any"


def test_the_real_lfw_angles_keep_their_sign(data):
    path = data / "lfw-scores/angles-by-image.txt"
    result = facebench.load("lfw", data / "lfw/pairs.txt").score(path, polarity="distance")
    angles = pl.read_csv(path, separator=" ", has_header=False).to_series(2).to_numpy()
    shown = [float(row["Distance"]) for row in cells(card.worst_trials(result))]
    assert all(np.isclose(angles, each, rtol=1e-5).any() for each in shown)
    assert round(shown[0]) == 105
