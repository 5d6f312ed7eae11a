import json
import re
from pathlib import Path

import numpy as np
import pytest

import facebench
from facebench.synthetic.datasets import write_lfw

DOCS = Path(__file__).parents[3] / "docs/suites.md"


@pytest.fixture(scope="module")
def suite(pairs, tmp_path_factory):
    other = facebench.load("lfw", write_lfw(tmp_path_factory.mktemp("other"), folds=2, pairs=50).paths[0])
    return facebench.Suite({"A": pairs, "B": other}, metrics={"B": "tar_at_far_1e-1"})


def answers(suite, skill):
    random = np.random.default_rng(0)
    return {
        name: random.normal(skill * each.spec.truth.table["label"].to_numpy())
        for name, each in suite.protocols.items()
    }


def embed(images):
    """Synthetic: a vector for each person, and noise for each image."""
    people = [
        np.random.default_rng(list(image.partition("/")[0].encode())).normal(size=8) for image in images
    ]
    return people + 0.5 * np.array(
        [np.random.default_rng(list(image.encode())).normal(size=8) for image in images]
    )


def test_the_script_in_the_docs_prints_the_row_that_they_show(data, tmp_path, monkeypatch, capsys):
    script, shown = re.findall(r"```(?:python)?\n(.*?)```", DOCS.read_text(), re.DOTALL)[:2]
    for name, path in {
        "pairs.txt": "lfw/pairs.txt",
        "Protocol.zip": "cfp/Protocol.zip",
        "lfw.npz": "embeddings/lfw-dlib.npz",
        "cfp.npz": "embeddings/cfp-dlib.npz",
    }.items():
        (tmp_path / name).symlink_to(data / path)
    monkeypatch.chdir(tmp_path)
    exec(script, names := {})
    assert len(script.splitlines()) <= 10
    assert capsys.readouterr().out.startswith(shown)
    expected = [0.984167, 0.935571, 0.690286]
    assert [each.value for each in names["row"].values] == pytest.approx(expected, abs=1e-6)
    assert names["row"].overall.value == pytest.approx(np.mean(expected), abs=1e-6)


def test_the_training_loop_in_the_docs_logs_flat_dicts(suite):
    loop, logged = re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)[1], []
    exec(loop, {"suite": suite, "epochs": 2, "train_one_epoch": list, "embed": embed, "log": logged.append})
    assert len(logged) == 2
    assert {type(value) for value in logged[0].values()} == {float}
    assert logged[0]["overall"] == pytest.approx(
        (logged[0]["A/accuracy"] + logged[0]["B/tar_at_far_1e-1"]) / 2
    )


def test_one_array_may_cover_every_protocol(suite):
    images = list(dict.fromkeys(image for each in suite.protocols.values() for image in each.images))
    apart = {name: embed(each.images) for name, each in suite.protocols.items()}
    together = suite.score_embeddings(embed(images), images=iter(images))
    assert together.to_json() == suite.score_embeddings(apart).to_json()


def test_a_row_takes_a_protocols_own_result_and_no_other(suite):
    given = answers(suite, 2)
    result = suite.protocols["A"].score(-given["A"], polarity="distance")
    assert suite.score(given | {"A": result}).overall == suite.score(given).overall
    with pytest.raises(facebench.Rejected, match="B: This result is of another protocol"):
        suite.score({"B": result})


def test_the_table_ranks_whole_rows_and_says_what_the_others_lack(suite):
    rows = {name: suite.score(answers(suite, skill)) for name, skill in {"Weak": 1, "Strong": 4}.items()}
    table = suite.table({"Half": suite.score({"A": answers(suite, 9)["A"]}), **rows})
    results = json.loads(json.dumps(table.to_json()))["results"]
    assert [(row["name"], row["rank"], row["rank_interval"], row["lacks"]) for row in results] == [
        ("Strong", 1, [1, 1], []),
        ("Weak", 2, [2, 2], []),
        ("Half", None, None, ["B"]),
    ]
    assert results[0]["protocols"]["B"]["value"] == rows["Strong"]["B"]["tar_at_far_1e-1"].value
    for text in repr(table), table.to_latex(), table.to_markdown(), table._repr_html_():
        assert "Accuracy on A; TAR at FAR 1e-1 on B." in text
        assert "Half lacks B." in text


def test_a_row_alone_has_no_borda_count(suite):
    borda = facebench.Suite(suite.protocols, rank_by="borda")
    rows = {skill: borda.score(answers(suite, skill)) for skill in (1, 4)}
    assert "overall" not in rows[1].scalars()
    assert "needs other rows" in repr(rows[1])
    assert [row["overall"]["value"] for row in borda.table(rows).to_json()["results"]] == [2, 0]


def test_published_rows_span_the_protocols_with_their_source(data):
    path, slugs = data / "scut-fbp5500/train_test_files.zip", ("cv10-af", "cv10-cm")
    suite = facebench.Suite({slug: facebench.load("scut-fbp5500", path, protocol=slug) for slug in slugs})
    text = suite.table({}).to_markdown()
    assert "| 18 ratios, linear regression (a, b) | 0.6771 | 0.6063 |" in text
    assert "Table IV" in text


def test_a_file_of_some_folds_does_not_complete_a_row(data):
    suite = facebench.Suite(
        {"cv5": facebench.load("scut-fbp5500", data / "scut-fbp5500/train_test_files.zip")}
    )
    assert suite.score({"cv5": data / "scut-fbp5500/hmtnet_results.xlsx"}).lacks == ("cv5",)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda suite: suite.score({"a": [1]}), "no protocol `a`. It has `A`, `B`"),
        (lambda suite: suite.score([0.5]), "Give a dict"),
        (lambda suite: suite.score({"B": [0.5, 0.7]}), "^B: "),
        (lambda suite: suite.table({"Ours": {}}), "Give the rows by method"),
        (lambda suite: facebench.Suite(suite.protocols, metrics={"A": "mae"}), "`A` cannot rank by `mae`"),
        (lambda suite: facebench.Suite(suite.protocols, metrics={"A": "eer"}), "have no mean"),
        (lambda suite: facebench.Suite(suite.protocols, rank_by="median"), "not by `median`"),
        (lambda suite: facebench.Suite(list(suite.protocols.values())), "by name"),
        (lambda suite: facebench.Suite({}), "needs a protocol"),
    ],
)
def test_a_slip_is_named(suite, call, words):
    with pytest.raises(facebench.Rejected, match=words):
        call(suite)
