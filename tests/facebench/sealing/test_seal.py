import io
import re
from dataclasses import replace

import polars as pl
import pytest

from facebench.datasets.registry import read_dataset
from facebench.datasets.spec import ImportOptions
from facebench.datasets.truth import Brief, Truth
from facebench.sealing.kit import Kit
from facebench.sealing.seal import seal
from facebench.tables.problems import Rejected


def opened(spec):
    sealed = seal(spec, key=b"key", keep_ids=False, previous={})
    return sealed.spec, Kit.unpack(io.BytesIO(sealed.kit), name="kit.zip")


def identification(gallery_image="{}/gallery.jpg"):
    people = [f"person{number}" for number in range(10)]
    gallery = tuple((gallery_image.format(person), person) for person in people)
    probes = [(f"{person}/{number}.jpg", person) for person in people for number in range(6)]
    table = pl.DataFrame(probes, schema=["id", "label"], orient="row")
    return Truth(Brief("identification", classes=tuple(people), gallery=gallery), table)


def test_a_regression_needs_its_scale(ratings, sealed):
    with pytest.raises(Rejected, match="--scale"):
        sealed(replace(ratings(), brief=Brief("regression")))


def test_training_rows_keep_their_labels_under_issued_names(ratings, dataset):
    truth = ratings()
    train = pl.DataFrame({"id": ["a.jpg", "b.jpg", "c.jpg", "face0007.jpg"], "label": [1.5, 2.5, 3.5, 4.5]})
    spec, kit = opened(dataset(truth, materials={"train.csv": train}))
    material = spec.protocols[0].materials["train.csv"]
    own = {issued: source for source, issued in kit.images.rows()}
    assert {own[f"{id}.png"]: label for id, label in material.rows()} == dict(train.head(3).rows())
    assert material["id"].is_sorted()
    assert pl.read_csv(kit.lists["main/train.csv"]).equals(material)
    assert pl.read_csv(kit.lists["main/trials.csv"]).equals(spec.protocols[0].truth.trials(sealed=True).table)
    assert any("1 of the 4 rows of train.csv are withheld" in note for note in spec.notes)


def test_a_gallery_is_blind_and_still_matches_its_probes(dataset):
    truth = identification()
    gallery = pl.DataFrame(truth.brief.gallery, schema=["image", "subject"], orient="row")
    spec, kit = opened(dataset(truth, materials={"gallery.csv": gallery}))
    brief, table = spec.protocols[0].truth.brief, spec.protocols[0].truth.table
    assert "person" not in f"{brief}{kit.lists}"
    assert spec.protocols[0].materials["gallery.csv"].rows() == list(brief.gallery)
    assert list(brief.classes) == sorted(set(table["label"]))
    own = {issued: source for source, issued in kit.images.rows()}
    enrolled = {subject: own[image].partition("/")[0] for image, subject in brief.gallery}
    assert all(
        own[f"{id}.png"].startswith(enrolled[label]) for id, label in table.select("id", "label").rows()
    )
    assert table.filter(split="public")["label"].n_unique() == 3


def test_a_gallery_that_holds_a_probe_is_rejected(sealed):
    with pytest.raises(Rejected, match="gallery image is also a trial"):
        sealed(identification("{}/0.jpg"))


def test_scut_loses_all_that_tells_a_rating(data):
    spec = read_dataset("scut-fbp5500", [data / "scut-fbp5500/train_test_files.zip"], ImportOptions())
    sealed, _ = opened(replace(spec, facts={"mean": 2.99}))
    for part in (lambda p: p.materials, lambda p: p.reported, lambda p: p.truth.brief.aliases):
        assert any(map(part, spec.protocols))
        assert not any(map(part, sealed.protocols))
    assert not sealed.facts


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("scut-fbp5500", "scut-fbp5500/train_test_files.zip"),
        ("lfw", "lfw"),
        ("calfw", "calfw"),
        ("fgnet", "fgnet"),
    ],
)
def test_a_sealed_description_promises_nothing_that_is_withheld(data, kind, path):
    spec = read_dataset(kind, [data / path], ImportOptions())
    assert any("fold" in protocol.description for protocol in spec.protocols)
    for protocol in opened(spec)[0].protocols:
        assert protocol.description.startswith(("Predict", "Say"))
        assert not re.search(r"fold|train|\.csv", protocol.description)


def test_a_sealed_description_names_the_lists_that_are_issued(ratings, dataset):
    train = pl.DataFrame({"id": ["a.jpg"], "label": [1.5]})
    spec, _ = opened(dataset(ratings(), materials={"train.csv": train}))
    assert (
        spec.protocols[0].description
        == "Predict one number for each trial. Beside the trials you get train.csv."
    )


def test_lfws_people_lists_are_withheld(data):
    _, kit = opened(read_dataset("lfw", [data / "lfw"], ImportOptions()))
    assert list(kit.lists) == ["view2/trials.csv", "view1/trials.csv"]


def test_a_list_of_genuine_pairs_is_not_issued_beside_a_verification(data):
    spec, _ = opened(read_dataset("fgnet", [data / "fgnet/image_names.txt"], ImportOptions()))
    assert [protocol.slug for protocol in spec.protocols] == ["verification"]
    assert any("age-gap was left out" in note for note in spec.notes)
