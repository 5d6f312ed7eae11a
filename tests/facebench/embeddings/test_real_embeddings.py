import json

import polars as pl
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


def test_lfw_all_pairs(data, dlib):
    result = scored_both_ways("image-list", data / "lfw/people.txt", dlib, "all-pairs")
    tars = dict(zip(range(3, 8), (0.939143, 0.762525, 0.474125, 0.222726, 0.019133), strict=True))
    expected = {f"tar_at_far_1e-{digits}": tar for digits, tar in tars.items()}
    assert expected == values(result, expected)
    assert [result[key].weak for key in expected] == [False] * 4 + [True]
    assert all(result[key].ci[0] < tar < result[key].ci[1] for key, tar in expected.items())
    assert result.series["pairs"] == {"images": [13_233], "genuine": [242_257], "impostor": [87_307_271]}
    assert result.trials == 242_257 + 87_307_271
    assert "It needs 300,000,000" in result["tar_at_far_1e-8"].reason


def test_lfw_open_set(data, dlib, tmp_path):
    people = facebench.load("image-list", data / "lfw/people.txt").spec.truth.table
    enrolled = pl.col("id").str.ends_with("_0001.jpg") & (pl.len().over("label") > 1)
    role = pl.when(enrolled).then(pl.lit("gallery")).otherwise(pl.lit("probe"))
    people.select(image="id", subject="label", role=role).write_csv(tmp_path / "list.csv")
    result = scored_both_ways("image-list", tmp_path / "list.csv", dlib, "identification")
    expected = {"rank_1": 0.919428, "rank_5": 0.973944, "tpir_at_fpir_1e-1": 0.804650}
    expected |= {"tpir_at_fpir_1e-2": 0.514164, "tpir_at_fpir_1e-3": 0.247862}
    assert expected == values(result, expected)
    assert result.series["probes"] == {"subjects": [1680], "mated": [7484], "strangers": [4069]}


@pytest.mark.parametrize(
    ("protocol", "accuracy", "auc"), [("ff", 0.935571, 0.979540), ("fp", 0.690286, 0.759233)]
)
def test_cfp(data, protocol, accuracy, auc):
    result = scored_both_ways("cfp", data / "cfp/Protocol.zip", data / "embeddings/cfp-dlib.npz", protocol)
    assert values(result, ["accuracy", "auc"]) == {"accuracy": accuracy, "auc": auc}
