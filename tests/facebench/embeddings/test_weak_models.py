import numpy as np
import pytest

import facebench
from facebench.embeddings.space import Space
from facebench.synthetic.datasets import write_lfw


def test_weak_model_in_the_right_order_is_scored_and_a_shuffled_one_is_not(tmp_path):
    lfw = facebench.load("lfw", write_lfw(tmp_path, pairs=400).paths)
    same = lfw.spec.truth.table["label"].to_numpy()
    for seed in range(3):
        random = np.random.default_rng(seed)
        vectors = random.normal(size=(2 * len(same), 16))
        vectors[1::2][same] += 0.035 * vectors[::2][same]
        assert 0.52 < lfw.score_embeddings(vectors, intervals=False)["auc"].value < 0.56
    with pytest.raises(facebench.Rejected, match="another order"):
        lfw.score_embeddings(random.permutation(vectors))


def test_sample_of_a_large_mapped_file_has_the_exact_scores(tmp_path):
    random, shape = np.random.default_rng(0), (70_000, 512)
    a, b = random.integers(shape[0], size=(2, 150))
    written = np.lib.format.open_memmap(tmp_path / "large.npy", "w+", np.float32, shape)
    written[a], written[b] = random.normal(size=(2, 150, shape[1]))
    written.flush()
    space = Space(np.load(tmp_path / "large.npy", mmap_mode="r"), np.arange(shape[0]), "cosine")
    left, right = (written[side] / np.linalg.norm(written[side], axis=1, keepdims=True) for side in (a, b))
    assert space.sample_scores(a, b) == pytest.approx((left * right).sum(axis=1), abs=1e-6)
