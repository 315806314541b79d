"""Chapter 8's traps: what ArviZ makes of them, and what the course's checks do."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

import bayeslab as bl


def log_current(points):
    theta = points[:, 0]
    return -((4 - theta**2) ** 2) / (2 * 0.5**2) - (theta - 0.5) ** 2 / 2


def sample_current(starts):
    return bl.sample_metropolis(
        log_current, np.c_[starts], proposal_sd=0.3, vectorized=True, seed=0
    )


def test_one_chain_in_another_mode_is_reported():
    with pytest.warns(bl.ConvergenceWarning, match="R-hat"):
        sample_current([-3, 1, 2, 3])


def test_a_mode_that_no_chain_visits_shows_only_against_the_exact_answer():
    grid = bl.grid_posterior(log_current, [(-4, 4)], points=800, vectorized=True)
    result = sample_current([1, 2, 3, 4])
    with pytest.raises(AssertionError, match="The mean"):
        bl.check_posterior(result, grid)


def test_copies_of_a_chain_pass_for_new_information():
    one = np.random.default_rng(0).normal(size=(1, 4000))
    copies = np.tile(one, (4, 1))
    assert array_stats.rhat(copies) < 1.01
    assert array_stats.ess(copies) > 3 * array_stats.ess(one)


def test_a_constant_chain_fools_arviz_but_not_the_check():
    frozen = np.zeros((4, 1000))
    with np.errstate(invalid="ignore"):
        assert np.isnan(array_stats.rhat(frozen))
    assert array_stats.ess(frozen) == frozen.size
    with pytest.raises(AssertionError, match="never moved"):
        bl.check_posterior(frozen, stats.norm())
