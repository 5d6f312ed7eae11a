"""Small synthetic protocols, and a way to read any content as a prediction file."""

import random

import numpy as np
import polars as pl
import pytest

from facebench.datasets.truth import Brief, Truth
from facebench.predictions.format import Options
from facebench.scoring.files import read_file
from facebench.tables.problems import Rejected

SIZE = 120


@pytest.fixture(scope="session")
def ratings():
    table = pl.DataFrame(
        {
            "id": [f"{'AF' if row % 2 else 'CM'}{row + 1}.jpg" for row in range(SIZE)],
            "label": np.random.default_rng(1).uniform(1.5, 4.5, SIZE).round(3),
            "fold": [row * 3 // SIZE + 1 for row in range(SIZE)],
        }
    )
    return Truth(Brief("regression", scale=(1, 5), aliases=(("fty", "AF"), ("mtw", "CM"))), table)


@pytest.fixture(scope="session")
def predicted(ratings):
    """Good predictions, which float32 holds exactly."""
    noisy = ratings.table["label"].to_numpy() + np.random.default_rng(2).uniform(-0.4, 0.4, SIZE)
    return (noisy * 16).round() / 16


@pytest.fixture(scope="session")
def pairs():
    """Laid out as LFW is: in each fold, first the matches and then the mismatches."""
    rows = []
    for row in range(SIZE):
        genuine = row % 40 < 20
        first, second = f"Ada_{chr(65 + row % 26)}{'x' * (row // 26)}", f"Bo_{chr(65 + row % 26)}"
        second = first if genuine else second
        images = f"{first}/{first}_0001.jpg", f"{second}/{second}_{row + 2:04}.jpg"
        rows.append((f"p{row + 1:04}", genuine, row // 40 + 1, *images))
    table = pl.DataFrame(rows, ["id", "label", "fold", "image_a", "image_b"], orient="row")
    return Truth(Brief("verification"), table)


@pytest.fixture(scope="session")
def similarities(pairs):
    return (np.random.default_rng(3).normal(0, 0.2, SIZE) + 0.6 * pairs.table["label"].to_numpy()).round(5)


@pytest.fixture
def read(tmp_path):
    def read(content, truth, *, sealed=False, siblings=None, **options):
        if isinstance(content, pl.DataFrame):
            content = content.write_csv()
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        others = {
            slug: lambda other=other: other.trials(sealed=False) for slug, other in (siblings or {}).items()
        }
        return read_file(path, truth, sealed=sealed, name="mine", options=Options(**options), siblings=others)

    return read


@pytest.fixture
def refusal(read):
    def refusal(content, truth, **arguments):
        with pytest.raises(Rejected) as caught:
            read(content, truth, **arguments)
        return str(caught.value)

    return refusal


SPLINTERS = [
    b"\n",
    b",",
    b'"',
    b";",
    b" ",
    b"\0",
    b"\xff",
    b"[",
    b"{",
    b"}",
    b"#",
    b"nan",
    b"FAIL",
    b"1e999",
    b"-",
    b"\r",
]


def mutated(content, chance):
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(chance.choice([1, 1, 2, 8])):
        start = chance.randrange(min(len(data), chance.choice([30, 200, len(data)])) + 1)
        end = start + chance.choice([0, 1, 1, 4, 40, len(data)])
        data[start:end] = chance.choice([b"", chance.randbytes(1), data[start:end] * 2, *SPLINTERS])
    return bytes(data)


@pytest.fixture
def survives_damage(read, request):
    """Seeded damage to a valid file gives one answer for each trial, or a rejection that says something."""

    def survives_damage(content, truth, *, times):
        chance = random.Random(request.node.name)
        for _ in range(times):
            try:
                outcome = len(read(mutated(content, chance), truth).values) == truth.table.height
            except Rejected as rejection:
                outcome = 0 < len(str(rejection)) < 2000
            assert outcome

    return survives_damage
