"""One upload of embeddings, where protocols with different images stand side by side."""

import io

import numpy as np
import polars as pl
import pytest

from tests.evaluation.challenges.ages import DAY, NOW
from tests.evaluation.challenges.test_overlaps import names, pairs


@pytest.fixture
def verified(ages):
    """Three lists of 56 images each. `children` takes only embeddings."""
    for slug in "dev", "adults", "children":
        ages.write(slug, pairs(names(f"{slug}-a"), names(f"{slug}-b")))
        ages.set(f"protocols.{slug}", {"kind": "table", "task": "verification", "path": f"{slug}.csv"})
    ages.set("protocols.children.embeddings_only", True)
    ages.apply()
    return ages


def perfect(protocol):
    """By image. Those of a genuine pair have the same vector."""
    draw, vectors = np.random.default_rng(0), {}
    for a, b, genuine in protocol.truth.load().table.select("image_a", "image_b", "label").rows():
        vectors[a] = draw.normal(size=32)
        vectors[b] = vectors[a] if genuine else draw.normal(size=32)
    return vectors


def bare(vectors, images):
    np.save(file := io.BytesIO(), np.array([vectors[image] for image in images]))
    return file.getvalue()


def listed(ages):
    return pl.read_csv(ages.world.browser().get("/api/v1/datasets/ages/images.csv").getvalue())["image"]


def test_rows_that_follow_an_earlier_images_csv_score_the_same_once_a_phase_opens(verified):
    world, dev = verified.world, verified["dev"]
    file = bare(perfect(dev), listed(verified))
    verified.set("phases.final.opens", NOW - DAY)
    verified.apply()
    made = world.embedded("ada", dev, file, protocols="dev", in_order=True)["dev"]
    shown = world.script(world.user("ada")).get(f"/api/v1/submissions/{made.id}/").json()
    assert [each["value"] for each in shown["result"]["metrics"].values()] == [1]


def test_rows_that_follow_a_package_do_not_answer_another_list_of_that_length(verified):
    verified.open_final()
    vectors = perfect(verified["children"])
    file = bare(vectors, sorted(vectors))
    made = verified.world.embedded("ada", verified["dev"], file, protocols="adults,children", in_order=True)
    assert (made["children"].status, made["adults"].left_out) == ("scored", True)
    assert "It needs 168 (one for each image of images.csv)" in made["adults"].problems[0]["message"]


def test_file_for_another_protocol_is_told_so(verified):
    verified.open_final()
    vectors = perfect(verified["dev"])
    np.savez(file := io.BytesIO(), image=list(vectors), embedding=list(vectors.values()))
    made = verified.world.embedded("ada", verified["dev"], file.getvalue())
    assert made["adults"].problems[0]["message"].endswith("The file has only images of other protocols.")
