import numpy as np
import pytest

from facebench.metrics.distinct import distinct, distinct_with_places


@pytest.mark.parametrize("count", [0, 1, 150_000])
@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [(0, 256, np.uint8), (-5, 100, np.int8), (3, 500_000, np.uint32), (0, 2**64, np.uint64)],
)
def test_equals_numpys_unique(count, low, high, dtype):
    numbers = np.random.default_rng(0).integers(low, high, count, dtype)
    expected, places = np.unique(numbers, return_inverse=True)
    assert np.array_equal(distinct(numbers), expected)
    assert all(map(np.array_equal, distinct_with_places(numbers), (expected, places)))
