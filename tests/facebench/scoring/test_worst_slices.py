import pytest

from facebench.scoring.assessment import worst_slices
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue, Slice


def worst(*parts, higher_is_better):
    def of(value):
        return value if higher_is_better else 1 - value

    slices = [
        Slice("site", name, trials, {"m": MetricValue(of(value), ci=ci and tuple(sorted(map(of, ci))))})
        for name, trials, value, ci in parts
    ]
    (found,) = worst_slices(slices, Metric("m", "M", "", higher_is_better))
    return found.value


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_worst_slice_is_the_one_with_most_evidence(higher_is_better):
    usual = "usual", 2000, 0.95, (0.94, 0.96)
    weak = "weak", 200, 0.75, (0.69, 0.81)
    unlucky = "unlucky", 2, 0.0, (0.0, 0.84)
    assert worst(unlucky, usual, weak, higher_is_better=higher_is_better) == "weak"
    # The lower upper end would name the better of the two.
    assert worst(usual, ("few", 10, 0.9, (0.6, 0.99)), higher_is_better=higher_is_better) == "few"
    bare = [(*part[:3], None) for part in (usual, unlucky, weak)]
    assert worst(*bare, higher_is_better=higher_is_better) == "unlucky"
