"""IJB's meta folder on the server."""

import polars as pl
import pytest

import facebench
from evaluation.organiser import reveals
from facebench.sealing.kit import Kit
from facebench.synthetic.datasets import DemoDataset
from tests.evaluation.embeddings.test_image_lists import issued, metrics, reveal
from tests.facebench.embeddings.test_ijb_and_galleries import Synthetic
from tests.world import drain, fresh

pytestmark = pytest.mark.slow


@pytest.fixture
def ijb(world):
    (folder := world.folder / "meta").mkdir()
    return Synthetic(folder)


def load(world, ijb, **choices):
    return world.load(DemoDataset("ijb", "ijb", "Synthetic", (ijb.folder,)), **choices)


def offline(ijb, slug):
    result = facebench.load("ijb", ijb.folder, protocol=slug).score_embeddings(ijb.matrix, intervals=False)
    return {key: each.value for key, each in result.metrics.items()}


def test_bare_matrix_answers_verification_and_open_set_identification(world, ijb):
    made = world.embedded("lab", load(world, ijb), ijb.matrix)
    assert list(made) == ["verification", "identification"]
    for slug, submission in made.items():
        assert metrics(world, submission) == offline(ijb, slug)


def test_sealed_templates_that_are_turned_open_give_the_open_values(world, ijb):
    protocol = load(world, ijb, sealed=True, embeddings_only=True)
    with (world.folder / "files" / protocol.truth.kit_file).open("rb") as file:
        sources = Kit.unpack(file, name="kit").images
    assert sources["issued"].equals(pl.read_csv(issued(world, protocol).getvalue())["image"])
    rows = sources["source"].str.extract(r"(\d+)").cast(int).to_numpy() - 1
    submission = world.embedded("lab", protocol, ijb.matrix[rows], in_order=True)["verification"]
    reveal(world, protocol)
    reveals.turn_open(fresh(protocol), world.user("olga"))
    drain()
    assert metrics(world, submission) == pytest.approx(offline(ijb, "verification"))
