import numpy as np
import polars as pl
import pytest

from facebench.datasets.columns import pair_truth
from facebench.datasets.spec import DatasetSpec, ProtocolSpec
from facebench.datasets.truth import Brief, Truth
from facebench.sealing.seal import seal


@pytest.fixture
def dataset():
    """A dataset of the given truths; the first is `main`."""

    def build(main, *, materials=None, published=False, **siblings):
        protocols = [ProtocolSpec("main", "Main", "", main, materials=materials or {})]
        protocols += [ProtocolSpec(slug, slug, "", truth) for slug, truth in siblings.items()]
        return DatasetSpec("Synthetic", "", tuple(protocols), "main", published=published)

    return build


@pytest.fixture
def sealed(dataset):
    """One truth's sealed form."""

    def build(truth, *, key=b"key", keep_ids=False, previous=None, published=False):
        spec = dataset(truth, published=published)
        before = {"main": previous} if previous else {}
        return seal(spec, key=key, keep_ids=keep_ids, previous=before).spec.protocols[0].truth

    return build


@pytest.fixture
def ratings():
    """Synthetic ratings in ascending order, with each subject's images together."""

    def build(subjects=100, each=3):
        rows = range(subjects * each)
        table = {
            "id": [f"face{row:04d}.jpg" for row in rows],
            "label": np.linspace(1, 5, len(rows)),
            "subject": [f"person{row // each}" for row in rows],
        }
        return Truth(Brief("regression", scale=(1, 5)), pl.DataFrame(table))

    return build


@pytest.fixture
def pairs():
    """Synthetic pairs in LFW's order. `chained` impostor pairs connect all subjects."""

    def build(subjects=200, *, chained=False):
        genuine = [(one, 1, one, 2) for one in range(subjects)]
        impostor = [(one, 3, (one + 1) % subjects if chained else one ^ 1, 4) for one in range(subjects)]
        rows = [
            (f"{a}/{a}_{i}.jpg", f"{b}/{b}_{j}.png", f"s{a}", f"s{b}", a == b, a * 5 // subjects + 1)
            for a, i, b, j in genuine + impostor
        ]
        columns = ["image_a", "image_b", "subject_a", "subject_b", "label", "fold"]
        return pair_truth(pl.DataFrame(rows, schema=columns, orient="row"))

    return build
