"""Native lists and a prediction file to values, against computations from the lists' own lines."""

import math
from collections import Counter, defaultdict
from decimal import ROUND_HALF_UP, Decimal
from zipfile import ZipFile

import numpy as np
import pytest

from facebench.synthetic.datasets import write_qlfw
from tests.scoring import score_file

SCUT = "scut-fbp5500"
# The lower ends of the ranges of age gaps.
GAPS = {"0": 0, "1-2": 1, "3-4": 3, "5-7": 5, "8-9": 8, "10+": 10}


@pytest.fixture
def score(write):
    def result(protocol, header, rows):
        lines = [",".join(map(str, row)) for row in rows]
        path = write("predictions.csv", [header, *sorted(lines)])
        return score_file(path, protocol.truth)

    return result


def noisy(values, spread):
    return np.random.default_rng(0).normal(np.array(values, float), spread).round(2)


def threshold(scores, genuine):
    """Tries every midpoint, and takes the lower median of the best."""
    distinct = np.unique(scores)
    candidates = [-math.inf, *(distinct[1:] + distinct[:-1]) / 2, math.inf]
    right = [((scores >= candidate) == genuine).sum() for candidate in candidates]
    most = max(right)
    best = [candidate for candidate, count in zip(candidates, right, strict=True) if count == most]
    return best[(len(best) - 1) // 2]


def check_pairs(score, protocol, pairs):
    """`pairs` are (image, image, genuine, fold), where View 1 has `train` or `test` for a fold."""
    first, second, genuine, parts = map(np.array, zip(*pairs, strict=True))
    scores = noisy(genuine, 0.5)
    result = score(protocol, "image_a,image_b,similarity", zip(first, second, scores, strict=True))
    tested = parts != "train"
    right = np.zeros(len(pairs), bool)
    for part in set(parts[tested]):
        own = parts == part
        right[own] = (scores[own] >= threshold(scores[~own], genuine[~own])) == genuine[own]
    accuracy = np.mean([right[parts == part].mean() for part in set(parts[tested])])
    impostors = scores[tested & ~genuine]
    auc = np.mean([((s > impostors) + (s == impostors) / 2).mean() for s in scores[tested & genuine]])
    assert result.metrics["accuracy"].value == pytest.approx(accuracy)
    assert result.metrics["auc"].value == pytest.approx(auc)
    return result, right


def check_slices(result, by, values, right):
    expected = defaultdict(list)
    for value, is_right in zip(values, right, strict=True):
        if value:
            expected[value].append(is_right)
    found = {
        part.value: (part.trials, part.metrics["accuracy"].value) for part in result.slices if part.by == by
    }
    assert found == {value: (len(rows), pytest.approx(np.mean(rows))) for value, rows in expected.items()}


def view(folder, slug, ending=""):
    """The pairs of LFW's or QLFW's lists."""

    def image(name, token):
        number, _, impairment = token.partition("_")
        return f"{name}_{int(number):04d}" + (f"_{impairment}" if impairment else ".jpg")

    for part in ["DevTrain", "DevTest"] if slug == "view1" else [""]:
        counts, *lines = map(str.split, (folder / f"pairs{part}{ending}.txt").read_text().splitlines())
        for place, fields in enumerate(lines):
            other = fields[2] if len(fields) == 4 else fields[0]
            fold = part[3:].lower() or str(place // (2 * int(counts[1])))
            yield image(fields[0], fields[1]), image(other, fields[-1]), len(fields) == 3, fold


def test_qlfw_gives_accuracy_by_impairment_and_level(score, protocols, tmp_path):
    (folder,) = write_qlfw(tmp_path, pairs=60, lists=["al"]).paths
    pairs = list(view(folder, "view2", "_al"))
    result, right = check_pairs(score, protocols("qlfw", folder)["view2-al"], pairs)
    endings = [image.removesuffix(".jpg").split("_")[-2:] for _, image, _, _ in pairs]
    check_slices(result, "impairment", [kind for kind, _ in endings], right)
    check_slices(result, "level", [kind != "co" and level for kind, level in endings], right)
    check_slices(result, "impairment_level", map("-".join, endings), right)


@pytest.mark.parametrize("slug", ["view2", "view1"])
def test_real_lfw(score, protocols, data, slug):
    protocol = protocols("lfw", data / "lfw")[slug]
    check_pairs(score, protocol, list(view(data / "lfw", slug)))
    assert protocol.materials["people.csv"].height == 5749


def test_real_calfw(score, protocols, data):
    names = (data / "calfw" / "pairs_CALFW.txt").read_text().split()[::2]
    pairs = [(names[2 * n], names[2 * n + 1], n < 3000, str(n % 3000 // 300)) for n in range(6000)]
    check_pairs(score, protocols("calfw", data / "calfw")["view2"], pairs)


def gap_range(a, b):
    return [name for name, least in GAPS.items() if abs(int(a[4:6]) - int(b[4:6])) >= least][-1]


def test_real_fgnet_verification(score, protocols, data):
    protocol = protocols("fgnet", data / "fgnet")["verification"]
    trials = protocol.truth.trials(sealed=False).table["image_a", "image_b", "fold"].rows()
    result, right = check_pairs(score, protocol, [(a, b, a[:3] == b[:3], str(fold)) for a, b, fold in trials])
    check_slices(result, "age_gap", [gap_range(a, b) for a, b, _ in trials], right)


def check_classes(score, protocol, classes, places):
    ids = protocol.truth.table["id"]
    guesses = noisy(places, 0.7).round().clip(0, len(classes) - 1).astype(int)
    result = score(protocol, "id,class", zip(ids, np.array(classes)[guesses], strict=True))
    assert result.metrics["accuracy"].value == pytest.approx((guesses == places).mean())


def test_real_fgnet_age_gap(score, protocols, data):
    protocol, classes = protocols("fgnet", data / "fgnet")["age-gap"], list(GAPS)[1:-1]
    pairs = protocol.truth.table["image_a", "image_b"].rows()
    check_classes(score, protocol, classes, [classes.index(gap_range(a, b)) for a, b in pairs])


@pytest.fixture(scope="module")
def scut(protocols, data):
    """The protocols, and the release's lists by name."""
    path = data / SCUT / "train_test_files.zip"
    with ZipFile(path) as archive:
        texts = {name.split("/")[-1]: archive.read(name).decode() for name in archive.namelist()}
    return protocols(SCUT, path), {
        name: dict(map(str.split, text.splitlines())) for name, text in texts.items()
    }


@pytest.mark.parametrize("slug", ["cv5", "split-60-40", "cv10", "cv10-af", "cv10-am", "cv10-cf", "cv10-cm"])
def test_real_scut_regression(score, scut, slug):
    protocol, lists = scut[0][slug], scut[1]
    labels = {image: float(rating) for image, rating in lists["All_labels.txt"].items()}
    if slug.startswith("cv10"):
        folds = [part["id"] for part in protocol.truth.trials(sealed=False).table.partition_by("fold")]
        images = [image for image in labels if image.startswith(slug[5:].upper())]
        assert {len(fold) for fold in folds} == {len(images) // 10}
    else:
        folds = [lists[f"test_{n}.txt"] for n in range(1, 6)] if slug == "cv5" else [lists["test.txt"]]
        images = [image for fold in folds for image in fold]
    assert protocol.truth.table["id"].to_list() == images
    guesses = dict(zip(images, noisy([labels[image] for image in images], 0.4), strict=True))
    result = score(protocol, "image,score", guesses.items())
    metric_values = []
    for fold in folds:
        x, y = np.array([(labels[image], guesses[image]) for image in fold]).T
        metric_values.append([np.corrcoef(x, y)[0, 1], abs(x - y).mean(), ((x - y) ** 2).mean() ** 0.5])
    assert [result.metrics[key].value for key in ("pc", "mae", "rmse")] == pytest.approx(
        np.mean(metric_values, 0)
    )
    assert len(protocol.reported) == (7 if slug == "cv10" else 3)


def test_real_scut_classes(score, scut):
    protocol, labels = scut[0]["cv5-classes"], scut[1]["All_labels.txt"]
    places = [
        int(Decimal(labels[image]).quantize(1, ROUND_HALF_UP)) - 1 for image in protocol.truth.table["id"]
    ]
    assert Counter(places) == dict(enumerate([28, 1318, 2721, 1395, 38]))
    check_classes(score, protocol, list("12345"), places)


def test_seeded_protocols_never_change(scut, digests, data):
    """Submitted scores and printed values rest on these folds."""
    assert scut[0]["cv10"].truth.digest[:8] == "a253a7ed"
    assert [digest[:8] for _, digest in digests("fgnet", data / "fgnet")] == ["8571a63f", "850b7570"]
