"""The real lists of the row that papers print, against known values and against brute force."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import facebench
from facebench.cli.score import command as score


def brute_force(scores, labels, folds):
    """Accuracy and AUC by their definitions, trying every threshold and comparing every two pairs."""
    accuracies = []
    for fold in np.unique(folds):
        train, test = folds != fold, folds == fold
        distinct = np.unique(scores[train])
        candidates = [-np.inf, *(distinct[:-1] + distinct[1:]) / 2, np.inf]
        right = np.array([np.count_nonzero((scores[train] >= each) == labels[train]) for each in candidates])
        best = np.flatnonzero(right == right.max())
        accuracies.append(np.mean((scores[test] >= candidates[best[(len(best) - 1) // 2]]) == labels[test]))
    genuine, impostor = scores[labels, None], scores[~labels]
    return {
        "accuracy": np.mean(accuracies),
        "auc": (np.mean(genuine > impostor) + np.mean(genuine >= impostor)) / 2,
    }


def cosines(names, vectors, firsts, seconds):
    units = dict(zip(names, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True))
    return np.array([units[a] @ units[b] for a, b in zip(firsts, seconds, strict=True)])


def values(result, keys=("accuracy", "auc")):
    return {key: result[key].value for key in keys}


KTH_300_OF_EACH = np.tile(np.arange(3000) // 300, 2)


@pytest.mark.parametrize(
    ("slug", "accuracy", "auc"), [("ff", 0.935571, 0.979540), ("fp", 0.690286, 0.759233)]
)
def test_cfp_by_embeddings_and_by_scores(data, slug, accuracy, auc):
    cfp, file = (
        facebench.load("cfp", data / "cfp/Protocol.zip", protocol=slug),
        data / "embeddings/cfp-dlib.npz",
    )
    with np.load(file) as saved:
        scores = cosines(
            saved["image"], saved["embedding"].astype(float), cfp.trials["image_a"], cfp.trials["image_b"]
        )
    for result in cfp.score_embeddings(file), cfp.score(scores):
        assert values(result) == pytest.approx({"accuracy": accuracy, "auc": auc}, abs=1e-6)


def test_agedb_from_its_labels_alone(data):
    agedb = facebench.load("pair-list", data / "agedb/agedb_30_list.npy")
    result = agedb.score(data / "agedb/distances.npy", polarity="distance")
    assert values(result) == pytest.approx({"accuracy": 0.754167, "auc": 0.830732}, abs=1e-6)
    assert result["accuracy"].se == pytest.approx(0.010114, abs=1e-6)


def test_rfw_by_group(data):
    result = facebench.load("pair-list", data / "rfw/truth.csv").score(data / "rfw/balanced34.csv")
    assert {part.value: part.metrics["accuracy"].value for part in result.slices} == pytest.approx(
        {"African": 0.924, "Asian": 0.927, "Caucasian": 0.952667, "Indian": 0.934333}, abs=1e-6
    )


def test_cplfw_equals_brute_force_on_synthetic_embeddings(data):
    file, random = data / "cplfw/pairs_CPLFW.txt", np.random.default_rng(0)
    images, flags = np.array([line.split() for line in file.read_text().splitlines()[1:]]).T
    names = np.unique(images)
    people = np.unique([name.rpartition("_")[0] for name in names], return_inverse=True)[1]
    vectors = random.normal(size=(len(names), 16))[people] + random.normal(size=(len(names), 16))
    scores = cosines(names, vectors, images[::2], images[1::2])
    expected = brute_force(scores, flags[::2] == "1", KTH_300_OF_EACH)
    cplfw = facebench.load("cplfw", file)
    for result in cplfw.score(scores), cplfw.score_embeddings(vectors, images=names):
        assert values(result) == pytest.approx(expected, abs=1e-9)


def test_a_list_with_its_matches_first_equals_brute_force_after_the_remedy(data):
    file, embeddings = data / "lfw-scores/reordered-pair-list.txt", data / "embeddings/lfw-dlib.npz"
    firsts, seconds, labels = np.loadtxt(file, dtype=str).T
    with np.load(embeddings) as saved:
        scores = cosines(saved["image"], saved["embedding"].astype(float), firsts, seconds)
    expected = brute_force(scores, labels == "1", KTH_300_OF_EACH)
    with pytest.raises(facebench.Rejected, match="--stratified"):
        facebench.load("pair-list", file)
    assert values(facebench.load("pair-list", file, stratified=True).score(scores)) == pytest.approx(expected)
    for remedy, accuracy in (["--stratified"], pytest.approx(expected["accuracy"])), (["--folds", "1"], None):
        arguments = ["pair-list", str(file), str(embeddings), "--embeddings", "--json", *remedy]
        metrics = json.loads(CliRunner().invoke(score, arguments).stdout)["metrics"]
        assert (metrics["accuracy"]["value"], metrics["auc"]["value"]) == (
            accuracy,
            pytest.approx(expected["auc"]),
        )
