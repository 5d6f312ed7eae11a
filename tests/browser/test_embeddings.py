"""Real embeddings reach their independently computed values through REST, the clients and the form."""

import json

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import facebench
from tests.servers import Site

COSINE = {"accuracy": 0.984167, "auc": 0.998625, "eer": 0.015, "tar_at_far_1e-2": 0.981}
EUCLIDEAN = {"accuracy": 0.987, "auc": 0.998571}
TARS = {"1e-3": 0.939143, "1e-4": 0.762525, "1e-5": 0.474125, "1e-6": 0.222726, "1e-7": 0.019133}
TPIRS = {"1e-1": 0.804650, "1e-2": 0.514164, "1e-3": 0.247862}
PEOPLE = {
    "all-pairs": {f"tar_at_far_{far}": value for far, value in TARS.items()},
    "identification": {"rank_1": 0.919428, "rank_5": 0.973944}
    | {f"tpir_at_fpir_{fpir}": value for fpir, value in TPIRS.items()},
}
CASES = [
    ("lfw", "cosine", {"view2": COSINE}),
    ("lfw", "euclidean", {"view2": EUCLIDEAN}),
    ("people", "cosine", PEOPLE),
]


@pytest.fixture(scope="module")
def file(data):
    return data / "embeddings/lfw-dlib.npz"


@pytest.fixture(scope="module")
def site(tmp_path_factory, data, file, chromium):
    folder = tmp_path_factory.mktemp("embeddings")
    # The gallery is the first image of each subject that has two or more.
    people = pl.DataFrame({"image": np.load(file)["image"]}).with_columns(
        subject=pl.col("image").str.extract(r"([^/]+)_\d{4}")
    )
    enrolled = pl.col("image").str.contains("_0001") & (pl.len().over("subject") > 1)
    people.with_columns(role=pl.when(enrolled).then(pl.lit("gallery")).otherwise(pl.lit("probe"))).write_csv(
        folder / "people.csv"
    )
    site = Site(folder)
    site.run("import", "lfw", data / "lfw/pairs.txt")
    site.run("import", "image-list", folder / "people.csv", "--slug", "people", "--open")
    site.user = site.add_user("lab")
    with site:
        yield site


def check(result, expected):
    assert {key: result["metrics"][key]["value"] for key in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("dataset", "metric", "expected"), CASES)
def test_right_values(site, visit, file, dataset, metric, expected):
    api, fields = site.client(site.user["token"]), {"name": "REST", "metric": metric}
    accepted = api.post(
        f"/api/v1/datasets/{dataset}/embeddings/", data=fields, files={"file": file.read_bytes()}
    )
    assert accepted.status_code == 202
    results = {each["protocol"]: api.outcome(each["id"])["result"] for each in accepted.json()["submissions"]}

    visitor = visit().sign_in(**site.user)
    visitor.upload_embeddings(dataset, file, "Form", metric)
    expect(visitor.page.locator(".badge.scored")).to_have_count(len(expected))
    visitor.inspect()
    cards = [link.get_attribute("href") for link in visitor.page.locator("th.name a").all()]
    for card, (slug, values) in zip(cards, expected.items(), strict=True):
        check(results[slug], values)
        check(api.get(f"/api/v1{card}").json()["result"], values)
        visitor.page.goto(card)
        visitor.sees(f"{100 * next(iter(values.values())):.1f}"[:3])
        visitor.inspect()


def test_command_line_and_python(site, file):
    token = site.user["token"]
    assert "view2: The format is right." in site.run("check", "lfw", file, "--embeddings", token=token).stdout
    submit = "submit", "people", file, "--embeddings", "--name", "Command"
    for each in json.loads(site.run(*submit, "--json", token=token).stdout)["submissions"]:
        check(each, PEOPLE[each["protocol"]])

    client, arrays = facebench.Client(site.url, token), np.load(file)
    results = client.submit_embeddings(
        "lfw/view2", arrays["embedding"], images=arrays["image"], name="Python"
    )
    check(results["view2"].to_json(), COSINE)
    with pytest.raises(facebench.Rejected, match="No embedding for"):
        client.submit_embeddings("lfw", arrays["embedding"][:99], images=arrays["image"][:99], name="Few")
