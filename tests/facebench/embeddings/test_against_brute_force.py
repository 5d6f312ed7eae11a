import numpy as np
import polars as pl
import pytest

from facebench.embeddings import pairs as pair_module
from facebench.embeddings import pooling
from facebench.embeddings.search import search
from facebench.embeddings.space import Space
from tests.facebench.embeddings.brute_force import KINDS, all_scores, awkward

every_case = pytest.mark.parametrize(
    ("kind", "metric", "seed"),
    [(kind, metric, seed) for kind in KINDS for metric in ("cosine", "euclidean") for seed in range(2)],
)


def shuffled_space(random, vectors, metric):
    order = random.permutation(len(vectors))
    return Space(vectors[order], np.argsort(order), metric)


@every_case
def test_pairs(kind, metric, seed, monkeypatch):
    random = np.random.default_rng(seed)
    vectors = awkward(random, kind, random.integers(0, 20, 90))
    a, b = random.integers(0, 60, 3000), random.integers(30, 90, 3000)
    one_by_one = pair_module.pair_scores(shuffled_space(random, vectors, metric), a, b)
    assert one_by_one == pytest.approx(all_scores(vectors, metric)[a, b], rel=1e-9)
    monkeypatch.setattr(pair_module, "FEW_PAIRS", 0)
    monkeypatch.setattr(pair_module, "BLOCK_CELLS", int(random.integers(60, 2000)))
    assert np.array_equal(pair_module.pair_scores(shuffled_space(random, vectors, metric), a, b), one_by_one)


@every_case
def test_pooling(kind, metric, seed, monkeypatch):
    random = np.random.default_rng(seed)
    templates, media, weights = random.integers(0, 30, 120), random.integers(0, 3, 120), random.random(120)
    vectors = awkward(random, kind, templates)
    vectors[templates == templates[1]] = 0
    expected = []
    for template in np.unique(templates):
        groups = [
            (templates == template) & (media == each) for each in np.unique(media[templates == template])
        ]
        total = sum((vectors[rows] * weights[rows, None]).mean(axis=0) for rows in groups)
        expected.append(total / (np.linalg.norm(total) or 1))
    members = pl.DataFrame({"image": range(120), "template": templates, "media": media, "weight": weights})
    names, pooled = pooling.pooled(shuffled_space(random, vectors, metric), members)
    assert names.to_list() == np.unique(templates).tolist()
    assert pooled == pytest.approx(np.array(expected), abs=1e-12)
    monkeypatch.setattr(pooling, "BLOCK", int(random.integers(1, 500)))
    order = random.permutation(120)
    assert np.array_equal(pooling.pooled(Space(vectors, order, metric), members[order])[1], pooled)
    a, b = random.integers(0, len(names), (2, 200))
    scores = pair_module.pair_scores(Space(pooled, np.arange(len(names)), metric), a, b, unit=True)
    assert scores == pytest.approx(
        all_scores(pooled, metric)[a, b], abs=1e-5 if metric == "euclidean" else 1e-10
    )


@every_case
def test_search(kind, metric, seed):
    random = np.random.default_rng(seed)
    owners = random.permutation(np.append(np.arange(25), random.integers(0, 25, 40 * seed)))
    labels = random.integers(0, 35, 80)
    vectors = awkward(random, kind, np.append(owners, labels))
    entries, probes = np.arange(len(owners)), len(owners) + np.arange(80)
    scores = all_scores(vectors, metric)[probes]
    best = np.stack([scores[:, entries[owners == subject]].max(axis=1) for subject in range(25)], axis=1)
    mates = np.where(labels < 25, labels, -1)
    own = best[np.arange(80), mates]
    for block in ((512, 1024), (1, 1), tuple(random.integers(2, 30, 2))):
        found = search(shuffled_space(random, vectors, metric), probes, mates, entries, owners, block=block)
        assert np.array_equal(found["rank"], np.where(mates < 0, 0, (best >= own[:, None]).sum(axis=1)))
        assert found["score"] == pytest.approx(np.where(mates < 0, best.max(axis=1), own), rel=1e-9)
        assert np.array_equal(found["failed"], ~vectors[probes].any(axis=1))


@pytest.mark.parametrize("kind", KINDS)
def test_pairs_whose_sides_differ_in_size(kind, monkeypatch):
    random = np.random.default_rng(0)
    space = shuffled_space(random, awkward(random, kind, random.integers(0, 20, 400)), "cosine")
    a, b = random.integers(0, 20, 3000), random.integers(10, 400, 3000)
    monkeypatch.setattr(pair_module, "FEW_PAIRS", 0)
    monkeypatch.setattr(pair_module, "_CHUNK", 7)
    for cells in (1, 5000):
        monkeypatch.setattr(pair_module, "BLOCK_CELLS", cells)
        assert np.array_equal(pair_module.pair_scores(space, a, b), space.scores(a, b))
        assert np.array_equal(pair_module.pair_scores(space, b, a), space.scores(a, b))
