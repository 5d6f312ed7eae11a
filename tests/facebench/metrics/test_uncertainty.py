import numpy as np
import pytest
from scipy import stats

from facebench.metrics.estimate import mean, mean_of_folds, rate
from facebench.metrics.inference import holm, interval, p_values, rate_interval
from facebench.metrics.sampling_error import Clusters, paired_errors


def sampling_error_of(estimate, *subjects):
    return Clusters(np.arange(len(estimate.influence)), subjects).sampling_error(estimate.influence)


@pytest.mark.parametrize("seed", range(10))
def test_variance_sums_over_trials_that_share_a_subject(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(9, size=(2, 200)) * 3
    effects = rng.normal(size=27) * (seed % 3)
    estimate = mean(rng.normal(size=200) + effects[a] + effects[b])
    linked = np.any([x[:, None] == y for x in (a, b) for y in (a, b)], axis=0)
    influence = estimate.influence
    expected = max(influence @ linked @ influence * 9 * 8 / (7 * 6), influence @ influence)
    assert sampling_error_of(estimate, a, b).standard_error() ** 2 == pytest.approx(expected)


def test_one_subject_a_trial_gives_students_interval_on_the_subjects_means():
    subject = np.arange(120) % 12
    numbers = np.random.default_rng(0).normal(size=120) + subject
    expected = stats.ttest_1samp(np.bincount(subject, numbers) / 10, 4)
    sampling_error = sampling_error_of(mean(numbers), subject)
    assert interval(numbers.mean(), sampling_error) == pytest.approx(tuple(expected.confidence_interval()))
    assert p_values(
        numbers.mean() - 4, sampling_error.standard_error(), sampling_error.units
    ) == pytest.approx(expected.pvalue)


def test_folds_of_one_subject_each_keep_the_variation_between_subjects():
    folds = [rate(np.arange(100) < right) for right in (50, 60, 90, 100)]
    sampling_error = sampling_error_of(mean_of_folds(folds), np.arange(400) // 100)
    assert sampling_error.standard_error() == pytest.approx(stats.sem([0.5, 0.6, 0.9, 1]))


@pytest.mark.parametrize("right", [0, 1, 2500, 4999, 5000])
def test_independent_trials_give_wilsons_interval(right):
    estimate = rate(np.arange(5000) < right)
    expected = stats.binomtest(right, 5000).proportion_ci(method="wilson")
    assert rate_interval(estimate.value, sampling_error_of(estimate)) == pytest.approx(
        tuple(expected), abs=1e-5
    )


def test_no_errors_leave_an_interval_as_wide_as_the_subjects_are_few():
    sampling_error = sampling_error_of(rate(np.ones(1100, bool)), np.arange(1100) % 11)
    expected = (11 / (11 + stats.t.ppf(0.975, 10) ** 2), 1)
    assert rate_interval(1, sampling_error) == pytest.approx(expected)
    assert interval(1, sampling_error, 0, 1) == pytest.approx(expected)


def test_a_correlations_interval_is_even_on_fishers_scale():
    sampling_error = sampling_error_of(mean(np.random.default_rng(0).normal(size=100)))
    reach = stats.t.ppf(0.975, 99) * sampling_error.standard_error() / (1 - 0.9**2)
    assert np.arctanh(interval(0.9, sampling_error, -1, 1)) - np.arctanh(0.9) == pytest.approx(
        [-reach, reach]
    )


def test_the_same_gap_in_every_unit_gets_the_sign_tests_p():
    assert p_values(0.5, 0, 4) == stats.binomtest(4, 4).pvalue


def test_holm_steps_down():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize(("trials", "sketched", "tolerance"), [(3000, False, 1e-6), (100_000, True, 0.03)])
def test_packed_spreads_keep_the_errors_of_differences(trials, sketched, tolerance):
    rng = np.random.default_rng(0)
    a, b = rng.integers(trials // 5, size=(2, trials))
    shared = rng.normal(size=trials) + rng.normal(size=trials)[a]
    sampling_errors = [
        sampling_error_of(mean(shared + scale * rng.normal(size=trials)), a, b)
        for scale in (0.1, 0.2, 5, 1e300)
    ]
    packed = [sampling_error.packed(sketched=sketched) for sampling_error in sampling_errors]
    expected = np.array([[(x - y).standard_error() for y in sampling_errors] for x in sampling_errors])
    assert paired_errors(packed)[0] == pytest.approx(expected, rel=tolerance)
    assert packed[0].nbytes < 100_000
