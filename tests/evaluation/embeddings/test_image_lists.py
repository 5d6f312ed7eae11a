"""Image lists and pair lists that issue only images, from the import to the final board."""

import io
import zipfile
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from django.utils import timezone
from PIL import Image

import facebench
from evaluation.organiser import reveals
from evaluation.truths.kits import open_kit
from facebench.sealing.kit import Kit, unpack_phases
from facebench.sealing.release import write_packages
from facebench.synthetic import datasets
from facebench.synthetic.datasets import DemoDataset
from facebench.synthetic.predictions import embeddings
from tests.pages import form_on
from tests.world import api, drain, fresh


@pytest.fixture
def demo(world):
    return datasets.write_image_list(world.folder, subjects=80)


def issued(world, protocol):
    return world.browser().get(f"/api/v1/datasets/{protocol.dataset.slug}/images.csv")


def metrics(world, submission, **query):
    answer = world.browser().get(f"/api/v1/submissions/{submission.id}/", query).json()
    return {key: each["value"] for key, each in answer["result"]["metrics"].items()}


def offline(table, vectors, folder, slug):
    table.write_csv(path := folder / "offline.csv")
    result = facebench.load("image-list", path, protocol=slug).score_embeddings(vectors, intervals=False)
    return {key: each.value for key, each in result.metrics.items()}


def reveal(world, protocol):
    protocol.dataset.phases.update(closes_at=timezone.now() - timedelta(seconds=1))
    reveals.reveal(fresh(protocol).phase, world.user("olga"))


def test_correction_scores_again_from_the_embeddings(world, demo):
    protocol = world.load(demo, sealed=False)
    vectors, table = embeddings(protocol.truth.load(), skill=0.5, seed=0), pl.read_csv(demo.paths[0])
    made = world.embedded("lab", protocol, vectors)
    before = {slug: metrics(world, each) for slug, each in made.items()}
    assert before == {slug: offline(table, vectors, world.folder, slug) for slug in made}
    # One image goes, and a probe and a gallery image get another subject.
    table = table[:-1].with_columns(table["subject"][:-1].scatter([1, 4], "Synthetic_0003"))
    table.write_csv(demo.paths[0])
    world.load(demo, sealed=False)
    drain()
    for slug, each in made.items():
        assert before[slug] != metrics(world, each) == offline(table, vectors, world.folder, slug)
    pl.concat([table, table[:2].with_columns(image="new-" + pl.col("image"))]).write_csv(demo.paths[0])
    with pytest.raises(facebench.Rejected, match="2 of the images are not among those that were embedded"):
        world.load(demo, sealed=False)


@pytest.mark.slow
def test_both_protocols_have_rank_intervals_comparisons_cards_and_bundles(world, demo):
    protocol, browser = world.load(demo), world.browser()
    strong, weak = (
        world.embedded(team, protocol, embeddings(protocol.truth.load(), skill=skill, seed=0))
        for team, skill in (("strong", 0.8), ("weak", 0))
    )
    reveal(world, protocol)
    for slug, each in strong.items():
        assert [row["rank_interval"] for row in world.board(each.protocol)["results"]] == [[1, 1], [2, 2]]
        compared = browser.get("/api/v1/compare/", {"a": each.id, "b": weak[slug].id}).json()
        assert compared["metrics"][each.truth.primary]["p"] < 0.01
        assert "Rank 1" in browser.get(each.get_absolute_url()).text
        bundle = browser.get(f"{each.get_absolute_url()}bundle.zip").getvalue()
        assert "main.tex" in zipfile.ZipFile(io.BytesIO(bundle)).namelist()


def test_sealed_list_takes_a_corrected_subject(world, demo):
    protocol = world.load(demo)
    truth, table = protocol.truth.load(), pl.read_csv(demo.paths[0])
    first = world.embedded("lab", protocol, embeddings(truth, skill=0.5, seed=0))["all-pairs"]
    public, private = (truth.side(side).table["source_label"][0] for side in ("public", "private"))
    row = table["subject"].index_of(public) + 1
    table.with_columns(table["subject"].scatter(row, private)).write_csv(demo.paths[0])
    world.load(demo)
    drain()
    assert fresh(protocol).truth != protocol.truth
    assert first.results.filter(truth=fresh(protocol).truth, gap="").count() == 2


@pytest.mark.parametrize("pairs", [False, True])
def test_nothing_is_issued_but_opaque_images(world, demo, pairs):
    if pairs:
        protocol = world.load(datasets.write_lfw(world.folder, folds=3), sealed=True, embeddings_only=True)
    else:
        protocol = world.load(demo)
    names = pl.read_csv(issued(world, protocol).getvalue())
    assert names.columns == ["image"]
    assert names["image"].is_sorted()
    assert not names["image"].str.contains("Synthetic").any()
    browser = world.browser(world.user("lab", protocol))
    for each in protocol.dataset.protocols.all():
        for name in ("trials.csv", "materials/gallery.csv"):
            assert browser.get(api(each, name)).status_code == 404
    sample = pl.read_csv(browser.get(api(protocol, "sample.csv")).getvalue())
    assert {each.status for each in world.embedded("lab", protocol, sample).values()} == {"scored"}
    # Whichever protocol the missing image serves, each says the same.
    short = world.embedded("lab", protocol, sample[1:]).values()
    assert len({each.problems[0]["message"] for each in short}) == 1
    assert "only embeddings" in world.score("lab", protocol, b"id,score\n1,2\n").problems[0]["message"]


def test_one_click_confirms_the_order_for_every_protocol(world, demo):
    protocol = world.load(demo)
    vectors = embeddings(protocol.truth.load(), skill=0.5, seed=0).sort("image")
    named = world.embedded("other", protocol, vectors, metric="euclidean")
    asked = world.embedded("lab", protocol, vectors.drop("image").to_numpy(), metric="euclidean")["all-pairs"]
    browser = world.browser(asked.user)
    form_on(browser, asked.upload_url, "Yes, the file is in that order").post(browser)
    drain()
    chosen = asked.team.submissions.filter(status="scored").order_by("protocol")
    assert [each.metric for each in chosen] == ["euclidean"] * 2
    assert [metrics(world, each) for each in chosen] == [metrics(world, each) for each in named.values()]


def test_images_of_a_later_phase_are_held_back(world):
    protocol = world.load(datasets.write_lfw(world.folder, folds=3), sealed=True, embeddings_only=True)
    dataset, everyone = protocol.dataset, set(pl.read_csv(issued(world, protocol).getvalue())["image"])
    later = dataset.phases.create(slug="final", opens_at=timezone.now() + timedelta(days=1))
    dataset.protocols.exclude(id=protocol.id).update(phase=later)
    names = pl.read_csv(issued(world, protocol).getvalue())["image"]
    assert set(names) == set(protocol.truth.load().images["image"]) < everyone
    assert unpack_phases(open_kit(dataset), name="kit")["main"].images["issued"].to_list() == names.to_list()
    early = world.embed(
        "lab", protocol, b"x", ending="embeddings/checks/", protocols=later.protocols.first().slug
    )
    assert early.status_code == 400
    dataset.protocols.update(phase=later)
    assert issued(world, protocol).status_code == 404


@pytest.mark.slow
def test_sealed_contest_on_real_faces(world, data):
    zipfile.ZipFile(data / "orl/orl_faces.zip").extractall(folder := world.folder / "orl")
    faces = next(folder.rglob("s1")).parent
    protocol = world.load(DemoDataset("image-list", "orl", "ORL", (faces,), sealed=True))
    kit, package = Kit.unpack(open_kit(protocol.dataset), name="kit"), world.folder / "package"
    write_packages({"": kit}, faces, package, advance=lambda: None)
    names = pl.read_csv(package / "images.csv")["image"]
    assert names.to_list() == pl.read_csv(issued(world, protocol).getvalue())["image"].to_list()
    assert {path.name for path in package.iterdir()} == {"images", "images.csv"}
    assert len(names) == 400

    pixels = np.array(
        [np.array(Image.open(package / "images" / name).convert("L")).ravel() for name in names]
    )
    left, spreads, _ = np.linalg.svd(pixels - pixels.mean(axis=0), full_matrices=False)
    eigenfaces = left * spreads
    strong, weak = (
        world.embedded(team, protocol, eigenfaces[:, :count], in_order=True)["all-pairs"]
        for team, count in (("fifty", 50), ("three", 3))
    )
    assert list(metrics(world, strong)) == ["tar_at_far_1e-3"]
    reveal(world, protocol)

    # By brute force, from the folders' own names.
    private = protocol.truth.load().side("private").table
    rows = [names.index_of(name) for name in private["id"]]
    unit = eigenfaces[rows, :50] / np.linalg.norm(eigenfaces[rows, :50], axis=1, keepdims=True)
    subjects = np.array(
        [kit.images.filter(issued=name)["source"][0].split("/")[-2] for name in private["id"]]
    )
    a, b = np.triu_indices(len(rows), 1)
    scores, same = (unit @ unit.T)[a, b], subjects[a] == subjects[b]
    threshold = np.sort(scores[~same])[::-1][(~same).sum() // 1000]
    assert metrics(world, strong)["tar_at_far_1e-3"] == pytest.approx((scores[same] > threshold).mean())
    assert [row[1] for row in world.rows(protocol)] == ["fifty", "three"]

    browser = world.browser()
    compared = browser.get("/api/v1/compare/", {"a": strong.id, "b": weak.id}).json()
    assert compared["metrics"]["tar_at_far_1e-3"]["p"] < 0.01
    assert "Rank 1" in browser.get(strong.get_absolute_url()).text
    bundle = browser.get(f"{strong.get_absolute_url()}bundle.zip").getvalue()
    assert any(name.endswith(".tex") for name in zipfile.ZipFile(io.BytesIO(bundle)).namelist())
