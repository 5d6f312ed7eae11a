import io
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from facebench.datasets.insightface import read_labels
from facebench.tables.problems import Rejected

LABELS = [True, True, False, True, False] * 300
JPEGS = [b"\xff\xd8\x88\x89" * 20 + str(n).encode() for n in range(2 * len(LABELS))]


def labels_of(content):
    return read_labels(io.BytesIO(content)).tolist()


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize(
    "labels",
    [LABELS, list(map(int, LABELS)), list(np.array(LABELS)), np.array(LABELS), np.array(LABELS, np.float32)],
    ids=["booleans", "integers", "numpy scalars", "array", "floats"],
)
def test_labels_are_read_in_any_type(labels, protocol):
    assert labels_of(pickle.dumps((JPEGS, labels), protocol)) == LABELS


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_booleans_within_images_that_are_arrays_are_no_labels(protocol):
    images = [np.frombuffer(jpeg, np.uint8).reshape(-1, 1) for jpeg in JPEGS]
    assert labels_of(pickle.dumps([images, LABELS], protocol)) == LABELS


def test_a_pickle_of_python_2_is_read():
    images = b"".join(b"T\x50\0\0\0" + jpeg[:80] + b"q" + bytes([n]) for n, jpeg in enumerate(JPEGS[:4], 1))
    assert labels_of(b"\x80\x02]q\0(" + images + b"e]q\x05(\x88\x89e\x86q\x06.") == [True, False]


def test_nothing_that_the_pickle_names_is_called(tmp_path):
    class Touching:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    assert labels_of(pickle.dumps(([Touching(), b""], [True]))) == [True]
    with pytest.raises(Rejected, match="not an InsightFace"):
        labels_of(pickle.dumps(([b"", b""], [Touching()])))
    assert not (tmp_path / "touched").exists()


def test_the_images_are_not_held():
    random = np.random.default_rng(0)
    content = pickle.dumps(([random.bytes(50_000) for _ in range(400)], [True, False] * 100))
    tracemalloc.start()
    labels_of(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(content) / 20


@pytest.mark.parametrize(
    "content",
    [
        pickle.dumps((JPEGS, LABELS))[:-500],
        pickle.dumps((JPEGS[1:], LABELS)),
        pickle.dumps((JPEGS[:4], [3, 7])),
        pickle.dumps({"weights": np.ones(3), "epoch": 2}),
        pickle.dumps(([], [])),
        b"\x80\x04\x8e" + (2**40).to_bytes(8, "little"),
    ],
    ids=["cut short", "an image short", "identities", "checkpoint", "empty", "a huge item"],
)
def test_other_pickles_are_rejected(content):
    with pytest.raises(Rejected, match="not an InsightFace"):
        labels_of(content)


def test_damage_anywhere_is_a_rejection_or_harmless():
    content = pickle.dumps(([np.zeros(3, np.uint8)] * 4, np.array([True, False])), 4)
    random, rejected = np.random.default_rng(0), 0
    for _ in range(2000):
        damaged = bytearray(content)
        damaged[random.integers(len(content))] = random.integers(256)
        try:
            labels_of(damaged)
        except Rejected:
            rejected += 1
    assert rejected > 1000
