import json

import pytest
from click.testing import CliRunner

import facebench
from facebench.cli.main import main

VIEW2 = {
    "cosine": {"accuracy": 0.984167, "auc": 0.998625, "eer": 0.015, "tar_at_far_1e-2": 0.981},
    "euclidean": {"accuracy": 0.987, "auc": 0.998571},
}


@pytest.fixture(scope="module")
def dlib(data):
    return data / "embeddings/lfw-dlib.npz"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def scored_both_ways(kind, path, file, protocol, metric="cosine"):
    result = facebench.load(kind, path, protocol=protocol).score_embeddings(file, metric=metric)
    printed = run(
        "score", kind, path, file, "--protocol", protocol, "--embeddings", "--metric", metric, "--json"
    )
    assert json.loads(printed.stdout) == json.loads(json.dumps(result.to_json()))
    return result


def values(result, keys):
    return pytest.approx({key: result[key].value for key in keys}, abs=5e-7)


@pytest.mark.parametrize("metric", VIEW2)
def test_lfw_view2(data, dlib, metric):
    result = scored_both_ways("lfw", data / "lfw/pairs.txt", dlib, "view2", metric)
    assert VIEW2[metric] == values(result, VIEW2[metric])
    assert "Ignored 5,532 images" in result.notes[0]
    if metric == "cosine":
        assert result["accuracy"].se == pytest.approx(0.002007, abs=5e-7)


def test_trials_prints_the_images_in_the_order_of_the_api(data):
    printed = run("trials", "lfw", data / "lfw/pairs.txt", "--images").stdout.split()
    assert printed == ["image", *facebench.load("lfw", data / "lfw/pairs.txt").images]
    assert len(printed) == 1 + 7701


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "--embeddings"),
        (["--metric", "cosine"], "Give --embeddings"),
        (["--embeddings", "--distance"], "--metric"),
    ],
)
def test_wrong_options_are_explained(data, dlib, options, words):
    ended = run("score", "lfw", data / "lfw/pairs.txt", dlib, *options)
    assert ended.exit_code
    assert words in ended.stderr
