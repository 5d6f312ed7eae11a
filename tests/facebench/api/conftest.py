import numpy as np
import pytest

import facebench
from facebench.synthetic.datasets import write_lfw, write_mirror, write_scut


@pytest.fixture(scope="session")
def lists(tmp_path_factory):
    return write_lfw(tmp_path_factory.mktemp("lists"), folds=3, pairs=40).paths[0]


@pytest.fixture(scope="session")
def pairs(lists):
    return facebench.load("lfw", lists)


@pytest.fixture(scope="session")
def scores(pairs):
    genuine = pairs.spec.truth.table["label"].to_numpy()
    return np.random.default_rng(0).normal(2 * genuine).astype(np.float32)


@pytest.fixture(scope="session")
def beauty(tmp_path_factory):
    return write_scut(tmp_path_factory.mktemp("beauty"), images=220, raters=0).paths[0]


@pytest.fixture(scope="session")
def busts(tmp_path_factory):
    return facebench.load(
        "mirror", write_mirror(tmp_path_factory.mktemp("busts"), subjects=6, angles=1).paths
    )
