"""Posteriors on which the default sampler does worse without one of its safeguards.

benchmarks/samplers/safeguards.toml says which test needs which.
"""

import numpy as np
import pytest
from regression_cases import HARD, SMALL, bernoulli, with_intercept

from bayeslab.regression import preconditioned
from bayeslab.regression.families import Binomial, NegativeBinomial
from bayeslab.regression.fast import automatic
from bayeslab.regression.model import Model
from bayeslab.regression.sampling import sample_regression
from bayeslab.regression.shape import refit
from benchmarks.regression import problems
from harness import least_ess


def model_of(problem):
    y, sizes = problem.y.astype(float), problem.sizes.astype(float)
    family = (
        NegativeBinomial(y, np.log(sizes)) if problem.counts else Binomial(y, sizes)
    )
    return Model(problem.X, family, 0, problem.prior_sd)


def sample(model, seed=1, draws=500):
    return sample_regression(model, seed=seed, draws=draws, progress=False)


def test_a_small_problem_gets_nearly_independent_draws():
    trace, _ = sample(SMALL["binomial"], draws=5000)
    assert least_ess(trace.positions) > 17_500


def test_a_small_pilot_is_not_trusted_with_a_skewed_posterior():
    _, record = sample(HARD["near Poisson"])
    assert record["reruns"] == 0


def test_later_pilots_have_heavier_tails():
    records = [sample(HARD["one outlier"], seed, draws=1)[1] for seed in range(15)]
    assert np.median([record["steps_per_draw"] for record in records]) <= 13


def test_a_few_heavy_points_do_not_spoil_the_refit():
    model = model_of(problems.sparse(600, 20))
    assert not any(sample(model, seed)[1]["reruns"] for seed in range(4))


def test_a_hopeless_search_for_a_proposal_ends_early():
    rng = np.random.default_rng(0)
    found = automatic.search_for_proposal(rng, HARD["more columns than rows"])
    assert len(found.pilot.position) < automatic.PILOTS[-1]


def test_a_refit_finds_a_nearly_normal_mean_better_than_the_draws_do():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 10))
    model = Model(X, bernoulli(rng.random(4000) < 0.5), 0, 1)
    peak, draws = model.laplace, model.laplace.sample(200, seed=rng)
    error = np.linalg.norm(peak.whiten(refit(rng, model, peak, draws).centre))
    assert error < np.linalg.norm(peak.whiten(draws.mean(axis=0))) / 3


def test_hmc_draws_reject_less_than_warm_up_aims_for():
    runs = [sample(model_of(problems.logistic(200, 60)), seed) for seed in range(4)]
    assert all(record["kernel"] == "hmc" for _, record in runs)
    assert np.mean([trace.statistics["acceptance_rate"] for trace, _ in runs]) > 0.89


def test_log_r_keeps_up_with_the_coefficients():
    runs = [sample(model_of(problems.claims(150, 35)), seed, 1000) for seed in range(4)]
    assert all(record["kernel"] == "hmc" for _, record in runs)
    assert np.mean([least_ess(trace.positions[..., -1:]) for trace, _ in runs]) > 2150


def test_work_on_one_draw_is_limited():
    kernel = preconditioned.QuarterTurnKernel(SMALL["binomial"], least_stride=1000)
    kernel.tuner.step_size, kernel.needed_stride = 1e-9, 1
    assert 0 < kernel.leapfrogs * kernel.stride <= preconditioned.MAX_LEAPFROGS_A_DRAW


def test_a_chain_that_never_moved_calls_for_a_rerun():
    draws = np.random.default_rng(0).normal(size=(4, 500, 1))
    assert automatic.shortfall(draws) <= 1
    with np.errstate(all="ignore"):
        assert automatic.shortfall(np.zeros_like(draws)) > 1


@pytest.mark.slow
def test_a_funnel_is_run_again_with_more_and_smaller_steps(monkeypatch):
    rng = np.random.default_rng(0)
    X, counts = rng.normal(size=(10, 12)), rng.poisson(300 * rng.gamma(1, 1, 10))
    model = Model(X, NegativeBinomial(1.0 * counts, log_r_prior=(0, 3)), 0, 5)
    aims, warm_up = [], preconditioned.warm_up

    def recorded(*arguments):
        aims.append(arguments[-1])
        return warm_up(*arguments)

    monkeypatch.setattr(preconditioned, "warm_up", recorded)
    trace, _ = sample(model, draws=250)
    assert least_ess(trace.positions[..., -1:]) > 200
    assert aims[0] < aims[-1]  # how many trajectories then diverge varies widely


def test_the_force_keeps_its_precision_with_billions_of_trials():
    trials = np.full(3, 1e12)
    family = Binomial(trials * [0.01, 0.02, 0.04], trials)
    model = Model(with_intercept(np.arange(3.0)), family, 0, 10)
    _, force = preconditioned.whitened(model, model.laplace)
    np.testing.assert_allclose(force(np.eye(2)), -np.eye(2), atol=1e-3)


def test_certain_events_keep_the_quick_likelihood_in_range():
    model = Model(np.array([[1.0], [2.0]]), bernoulli([1, 1]), 0, 1e3)
    assert model.likelihood.quick(np.array([[1000.0]])) == pytest.approx(0)
