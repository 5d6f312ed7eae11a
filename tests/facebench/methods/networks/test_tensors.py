"""The Python API, inside a PyTorch program."""

import os

import numpy as np
import pytest

import facebench
from facebench.synthetic.datasets import write_lfw


@pytest.fixture
def lfw(tmp_path):
    return facebench.load("lfw", write_lfw(tmp_path).paths, protocol="view2")


def test_tensors_score_as_their_numbers_do(torch, lfw):
    labels = lfw.spec.truth.table["label"].to_numpy()
    # bfloat16 holds sixteenths of this size exactly.
    numbers = (16 * np.random.default_rng(0).normal(2 * labels)).round() / 16
    expected = lfw.score(numbers, intervals=False).scalars()
    assert 0.8 < lfw.score(numbers, intervals=False)["auc"].value < 1
    learnt = torch.tensor(numbers, dtype=torch.float32, requires_grad=True) * 1
    for answers in (learnt, learnt.bfloat16(), list(learnt), list(learnt.bfloat16()), learnt[:, None]):
        assert lfw.score(answers, intervals=False).scalars() == expected


class Trials:
    def __init__(self, protocol):
        self.protocol = protocol

    def __len__(self):
        return len(self.protocol.trials)

    def __getitem__(self, place):
        trial = self.protocol.trials[place]
        return trial["image_a"], self.protocol.images.index(trial["image_b"]), os.getpid()


@pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")
def test_trials_and_images_serve_a_forking_data_loader(torch, lfw):
    # The parent has not asked for `images`, so each worker computes them after the fork.
    loader = torch.utils.data.DataLoader(
        Trials(lfw), batch_size=16, num_workers=2, multiprocessing_context="fork", timeout=120
    )
    firsts, seconds, workers = (np.concatenate(column).tolist() for column in zip(*loader, strict=True))
    assert firsts == lfw.trials["image_a"]
    assert [lfw.images[place] for place in seconds] == lfw.trials["image_b"]
    assert len(set(workers) - {os.getpid()}) == 2
