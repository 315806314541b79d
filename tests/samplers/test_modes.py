"""Warm-up must not hide a mode that the starts would have revealed."""

import warnings

import numpy as np
import pytest

import bayeslab as bl
from bayeslab.samplers import hamiltonian


def mixture(centres, sds, weights=1):
    """Return the log density and gradient of round normals, one centre a row."""
    centres = np.reshape(centres, (len(centres), -1))
    sds = np.broadcast_to(sds, len(centres))
    log_peaks = np.log(weights) - centres.shape[1] * np.log(sds)

    def heights(x):
        return log_peaks - np.sum((x - centres) ** 2, axis=1) / sds**2 / 2

    def gradient(x):
        shares = np.exp(heights(x) - heights(x).max())
        return shares / sds**2 @ (centres - x) / shares.sum()

    return lambda x: np.logaddexp.reduce(heights(x)), gradient


def metropolis(log_density, gradient, start, **options):
    return bl.sample_metropolis(log_density, start, **options)


def run(sample, *arguments, **options):
    """Return the draws and the text of any warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = sample(*arguments, **{"draws": 100, "warmup": 60} | options)
    return result.posterior["theta"].values, " ".join(str(w.message) for w in caught)


each_sampler = pytest.mark.parametrize(
    "sample", [metropolis, bl.sample_hmc, bl.sample_nuts]
)
SIDES = np.array([[-1], [-1], [1], [1]])
TWO_MODES = {
    "outside": (mixture([-5, 5], 0.5), 10 * SIDES),
    "far outside": (mixture([-5, 5], 0.5), 1000 * SIDES),
    "between": (mixture([-5, 5], 0.5), SIDES),
    "unequal": (mixture([-10, 10], [0.3, 1.5], [0.2, 0.8]), 20 * SIDES),
    "three dimensions": (mixture([[-5] * 3, [5] * 3], 0.5), SIDES * [10, 10, 10]),
}


@each_sampler
@pytest.mark.parametrize("name", TWO_MODES)
def test_spread_starts_keep_to_their_own_modes(sample, name):
    functions, starts = TWO_MODES[name]
    for seed in range(2):
        draws, said = run(sample, *functions, starts, seed=seed)
        assert (np.sign(draws[..., 0]) == SIDES).all()
        assert "R-hat is" in said


def test_spread_starts_are_scouted_in_any_dimension():
    centres = np.zeros((2, hamiltonian.MAX_SCOUTED_DIMENSION + 1))
    centres[:, 0] = -5, 5
    starts = 100 * centres[[0, 0, 1, 1]]
    draws, _ = run(bl.sample_hmc, *mixture(centres, 0.5), starts, seed=0)
    assert (np.sign(draws[..., 0]) == SIDES).all()


def test_chains_with_one_start_may_find_rival_modes():
    functions = mixture([-30, 30], 1)
    draws, said = run(metropolis, *functions, [0], chains=20, seed=1)
    assert set(np.round(draws.mean(axis=(1, 2)) / 30)) == {-1, 1}
    assert "disagree" in said


def test_chains_far_along_a_ridge_climb_to_their_own_peaks():
    def log_density(x):
        return -1e6 * (x[0] - x[1]) ** 2 - (abs(x[0]) - 10) ** 2

    draws, _ = run(bl.sample_metropolis, log_density, SIDES * [100, 100], seed=0)
    assert np.allclose(draws[..., 0], 10 * SIDES, atol=4)


def test_a_mode_with_no_mass_keeps_no_chain():
    functions = mixture([-10, 10], 1, [1e-40, 1])
    draws, _ = run(metropolis, *functions, 10 * SIDES, seed=0)
    assert (draws > 0).all()


def test_a_mode_that_every_chain_left_is_reported():
    def one_way(rng, x):
        return -np.abs(x) + rng.normal(0, 2, x.shape), 0

    functions = mixture([-10, 10], 1)
    _, said = run(metropolis, *functions, 10 * SIDES, proposal=one_way, seed=1)
    assert "was at [10.]" in said and "miss a mode" in said


@pytest.mark.parametrize("sample", [bl.sample_hmc, bl.sample_nuts])
def test_a_mode_that_hmc_left_in_warm_up_is_reported(sample, monkeypatch):
    def hop(rng, state, log_density):
        return state._replace(position=-state.position), None

    monkeypatch.setattr(hamiltonian, "scout", hop)
    _, said = run(sample, *mixture([-10, 10], 1), [10], seed=0)
    assert "was at [10.]" in said and "miss a mode" in said


@each_sampler
def test_a_high_start_on_the_flank_of_the_only_mode_is_not(sample):
    functions = mixture([[0] * 20], 1)
    _, said = run(sample, *functions, [5.5] + [0] * 19, warmup=100, seed=0)
    assert "miss a mode" not in said
