import math
import warnings
from functools import partial

import numpy as np
import pytest
from scipy import stats

import bayeslab as bl
import harness
from bayeslab.metropolis import State, metropolis_step, random_walk
from bayeslab.samplers.metropolis import bactrian_steps
from densities import AWKWARD_NORMALS, beta, normal, normal_marginals

each_target = pytest.mark.parametrize(
    "target", harness.TARGETS.values(), ids=harness.TARGETS
)


def assert_invariant(target, propose, density=None):
    density = density or target.log_density
    step = partial(metropolis_step, log_density=density, propose=propose)
    harness.assert_invariant(step, lambda x: State(x, density(x)), target)


def bactrian(rng, position):
    return position + next(bactrian_steps(rng, *position.shape)), 0.0


def drift(rng, position):
    step = rng.normal(0.3, 1, position.shape)
    return position + step, -0.6 * step.sum(axis=1)


@each_target
def test_steps_leave_the_target_invariant(target):
    assert_invariant(target, partial(random_walk, axes=np.eye(2)))
    assert_invariant(target, drift)
    assert_invariant(target, bactrian)


@each_target
def test_the_harness_rejects_broken_samplers(target):
    with pytest.raises(AssertionError, match="distribution changed"):
        assert_invariant(target, lambda rng, x: (drift(rng, x)[0], 0.0))
    with pytest.raises(AssertionError, match="distribution changed"):
        walk = partial(random_walk, axes=np.eye(2))
        assert_invariant(target, walk, lambda x: 0.85 * target.log_density(x))
    with pytest.raises(AssertionError, match="did not move"):
        assert_invariant(target, lambda rng, x: (x, 0.0))


@pytest.mark.parametrize("case", AWKWARD_NORMALS.values(), ids=AWKWARD_NORMALS)
def test_defaults_adapt_to_any_units(case):
    start = np.zeros(len(case[0]))
    result = bl.sample_metropolis(normal(*case), start, seed=1, vectorized=True)
    bl.check_posterior(result, normal_marginals(*case))


@pytest.mark.parametrize(("a", "b"), [(2, 1e6), (1e9, 3), (1, 1e7), (1, 1)])
def test_defaults_cope_with_a_bound(a, b):
    bl.check_posterior(
        bl.sample_metropolis(beta(a, b), [0.5], seed=1), stats.beta(a, b)
    )


def test_a_fixed_proposal_is_left_alone():
    result = bl.sample_metropolis(
        normal([0], [1]), 0, proposal_sd=8, draws=4000, seed=1
    )
    bl.check_mean(result.sample_stats["accepted"], 2 / np.pi * np.arctan(2 / 8))
    moved = np.diff(result.posterior["theta"].values[..., 0]) != 0
    assert (moved == result.sample_stats["accepted"].values[:, 1:]).all()


def test_a_hastings_ratio_for_each_coordinate_is_summed():
    def multiply(rng, position):
        log_factor = rng.normal(size=position.shape)
        return position * np.exp(log_factor), log_factor

    result = bl.sample_metropolis(
        lambda x: np.sum(np.log(x) - x), [1, 1], proposal=multiply, draws=4000, seed=1
    )
    bl.check_posterior(result, [stats.gamma(2)] * 2)


def test_a_seed_fixes_the_draws_and_chains_differ():
    def run(seed):
        return bl.sample_metropolis(beta(8, 13), [0.5], seed=seed).posterior["theta"]

    first = run(5)
    assert first.equals(run(np.random.default_rng(5)))
    assert not first.equals(run(6))
    assert (first[0] != first[1]).all()


def test_a_density_may_change_its_argument_or_return_an_array():
    def log_density(theta):
        theta -= 3
        return -(theta**2) / 2 if theta[0] > -50 else -np.inf

    bl.check_posterior(bl.sample_metropolis(log_density, [0], seed=1), stats.norm(3))


def test_poor_chains_say_so_with_advice():
    with pytest.warns(bl.ConvergenceWarning, match="R-hat.*tune itself"):
        bl.sample_metropolis(normal([0], [1]), [0], proposal_sd=0.01, seed=1)


@pytest.mark.parametrize(("warmup", "chains"), [(0, 4), (3, 1), (25, 2)])
def test_a_short_warmup_or_few_chains_work(warmup, chains):
    with warnings.catch_warnings(action="ignore", category=bl.ConvergenceWarning):
        result = bl.sample_metropolis(
            beta(8, 13),
            [0.5],
            draws=4000 // chains,
            warmup=warmup,
            chains=chains,
            seed=1,
        )
    bl.check_posterior(result, stats.beta(8, 13))


@pytest.mark.parametrize(
    ("log_density", "keywords", "cause"),
    [
        (beta(2, 3), {"start": [2]}, "outside the support"),
        (beta(2, 3), {"start": [[0.5], [0.4]]}, "one a row"),
        (beta(2, 3), {"draws": 0}, "draws"),
        (beta(2, 3), {"proposal_sd": -1}, "positive"),
        (beta(2, 3), {"names": ["a", "b"]}, "names"),
        (beta(2, 3), {"proposal": lambda rng, x: x}, "Hastings"),
        (lambda x: np.log(x[0]) - x[0], {}, r"NaN.*-np\.inf"),
        (lambda x: math.log(x[0]) - x[0], {}, r"raised ValueError.* at \[-.*-np\.inf"),
        (lambda x: None, {}, "missing return"),
        (stats.norm(), {}, "pass its logpdf"),
        (beta(2, 3), {"start": {"theta": 0.5}}, "list of numbers"),
        (lambda x: 0.0, {}, "improper"),
    ],
)
def test_bad_input_names_its_cause(log_density, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        bl.sample_metropolis(log_density, **{"start": [0.5], "seed": 1, **keywords})
