import numpy as np
import pytest

import facebench

SUBJECTS, EACH, WIDTH = 20, 3, 32


@pytest.fixture(scope="session")
def names():
    return [
        f"s{subject}/s{subject}_{number:04d}.jpg" for subject in range(SUBJECTS) for number in range(EACH)
    ]


@pytest.fixture(scope="session")
def matrix():
    """Synthetic vectors, in the order of `names`, that every file form holds exactly."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(SUBJECTS, WIDTH)).repeat(EACH, axis=0)
    return ((centres + random.normal(size=centres.shape)) * 16).round().astype(np.float32) / 16


@pytest.fixture(scope="session")
def pair_list(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("pairs") / "truth.csv"
    pairs = [(a, (a + step) % len(names)) for step in (7, 1, 2) for a in range(len(names))]
    lines = [
        f"t{n},{names[a]},{names[b]},{a // EACH == b // EACH:d},{n % 5}" for n, (a, b) in enumerate(pairs)
    ]
    path.write_text("\n".join(["id,image_a,image_b,label,fold", *lines]))
    return path


@pytest.fixture(scope="session")
def pairs(pair_list):
    return facebench.load("table", pair_list, task="verification")
