"""Real models' files reach their independently computed values through the command, REST and the form."""

import json

import pytest

from tests.servers import Site

LISTS = {"lfw": "lfw/pairs.txt", "scut-fbp5500": "scut-fbp5500/train_test_files.zip"}
LFW = {"accuracy": 0.964667, "auc": 0.975335, "eer": 0.051, "tar_at_far_1e-2": 0.94, "tar_at_far_1e-3": 0.915}
CASES = [
    ("lfw/view2", "lfw-scores/angles-by-image.txt", "distance", LFW),
    ("lfw/view2", "lfw-scores/angles-by-image.txt", None, "backwards"),
    ("lfw/view2", "lfw-scores/angles.txt", None, "another order"),
    (
        "scut-fbp5500/cv5",
        "scut-fbp5500/subset-mean-predictions.csv",
        None,
        {"pc": 0.143315, "mae": 0.556460, "rmse": 0.681123},
    ),
    (
        "scut-fbp5500/cv5",
        "scut-fbp5500/hmtnet_results.xlsx",
        None,
        {"pc": 0.892418, "mae": 0.501256, "rmse": 0.588521},
    ),
]


@pytest.fixture(scope="module")
def site(tmp_path_factory, data, chromium):
    site = Site(tmp_path_factory.mktemp("real"))
    for kind, path in LISTS.items():
        site.run("import", kind, data / path)
    site.user = site.add_user("lab")
    with site:
        yield site


@pytest.mark.parametrize(("protocol", "file", "polarity", "expected"), CASES)
def test_right_values(site, visit, data, protocol, file, polarity, expected):
    kind, path, api = protocol.split("/")[0], data / file, site.client(site.user["token"])
    offline = site.run(
        "score",
        kind,
        data / LISTS[kind],
        path,
        "--json",
        *([f"--{polarity}"] if polarity else []),
        check=False,
    )
    by_rest = api.score(protocol, path.read_bytes(), f"REST {path.name}", path.name, polarity=polarity or "")
    visitor = visit().sign_in(**site.user)
    visitor.upload(protocol, path, f"Form {path.name}", polarity=polarity)
    by_form = api.outcome(visitor.page.url.split("/")[-2])

    if isinstance(expected, str):
        assert (offline.returncode, offline.stdout, by_rest["status"]) == (1, "", "rejected")
        assert by_rest["problems"] == by_form["problems"]
        assert expected in by_rest["problems"][0]["message"]
        assert expected in offline.stderr
        visitor.sees(expected)
        return
    result = json.loads(offline.stdout)
    assert by_rest["result"] == by_form["result"] == result
    assert {key: result["metrics"][key]["value"] for key in expected} == pytest.approx(expected, abs=5e-7)
    if kind == "lfw":
        right = [round(600 * fold["metrics"]["accuracy"]["value"]) for fold in result["folds"]]
        assert right == [584, 573, 583, 579, 577, 578, 576, 583, 577, 578]
        assert result["metrics"]["accuracy"]["se"] == pytest.approx(0.001856, abs=5e-7)
    ranked = {row["submission"]: row["metrics"] for row in api.board(protocol)["results"]}
    on_board = None if path.suffix == ".xlsx" else result["metrics"]
    assert ranked.get(by_rest["id"]) == ranked.get(by_form["id"]) == on_board
    visitor.sees("Rank 1" if on_board else "only some of the folds")
