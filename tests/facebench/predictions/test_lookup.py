import numpy as np
import polars as pl
import pytest

from facebench import batches
from facebench.predictions import lookup


@pytest.mark.parametrize("row_bits", [27, 58])
@pytest.mark.parametrize("spell", [int, lambda n: n * 10**12, lambda n: f"t{n:015}"])
@pytest.mark.parametrize("asked", [range(500), range(-20, 700, 3), [7] * 600])
def test_places_equal_a_dictionarys_even_where_hashes_collide(row_bits, spell, asked, monkeypatch):
    monkeypatch.setattr(lookup, "ROW", np.uint64(2**row_bits - 1))
    monkeypatch.setattr(batches, "BATCH", 64)
    known = [spell(int(number)) for number in np.random.default_rng(0).permutation(500)]
    values = [*map(spell, asked), None]
    places = {value: place for place, value in enumerate(known)}
    found = lookup.lookup_of(pl.Series(known)).find(pl.Series(values))
    assert found.tolist() == [places.get(value, lookup.ABSENT) for value in values]


@pytest.mark.parametrize("far", [9, 10**12])
@pytest.mark.parametrize(("dtype", "other"), [(pl.UInt8, 255), (pl.Int32, -1), (pl.UInt64, 2**64 - 1)])
def test_finds_integers_of_any_type(far, dtype, other):
    found = lookup.lookup_of(pl.Series([7, far, 0])).find(pl.Series([0, other, None, 7], dtype=dtype))
    assert found.tolist() == [2, lookup.ABSENT, lookup.ABSENT, 0]
