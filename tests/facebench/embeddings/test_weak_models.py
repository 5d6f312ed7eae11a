import numpy as np
import pytest

import facebench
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
