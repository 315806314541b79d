from functools import partial

import numpy as np
import pytest
from regression_cases import (
    HARD,
    SMALL,
    SMALL_BOUNDS,
    bernoulli,
    on_grid,
    with_intercept,
)
from scipy import special

import bayeslab as bl
from bayeslab import hmc
from bayeslab.core.chains import Runner
from bayeslab.metropolis import State, metropolis_step
from bayeslab.regression import independence, preconditioned
from bayeslab.regression.fast import automatic
from bayeslab.regression.independence import StudentT, follow_chain
from bayeslab.regression.model import Model
from bayeslab.regression.sampling import sample_regression
from bayeslab.whitening import Shape
from harness import TARGETS, assert_invariant, assert_standard_normal, least_ess


def sample(model, **options):
    trace, record = sample_regression(model, **{"seed": 1, "progress": False} | options)
    return trace.positions, record


@pytest.fixture
def only_hmc(monkeypatch):
    monkeypatch.setattr(automatic, "affordable_stride", lambda model: 0)


@pytest.mark.parametrize("name", SMALL)
def test_independence_sampler_agrees_with_a_grid(name):
    draws, record = sample(SMALL[name], draws=5000)
    assert record["kernel"] == "independence"
    bl.check_posterior(draws, on_grid(SMALL[name], SMALL_BOUNDS))


@pytest.mark.parametrize("name", SMALL)
def test_hmc_agrees_with_a_grid(name, only_hmc):
    draws, record = sample(SMALL[name])
    assert record["kernel"] == "hmc"
    bl.check_posterior(draws, on_grid(SMALL[name], SMALL_BOUNDS))


def test_the_grid_would_show_a_missing_hastings_ratio(monkeypatch):
    monkeypatch.setattr(StudentT, "log_density", lambda self, radius: 0 * radius)
    with pytest.raises(AssertionError, match="should be"):
        model = SMALL["bernoulli"]
        bl.check_posterior(sample(model)[0], on_grid(model, SMALL_BOUNDS))


def test_follow_chain_is_the_metropolis_step_over_and_over():
    log_weights = np.random.default_rng(0).normal(size=300)
    rng, holders = np.random.default_rng(1), []
    state = State(np.array([0]), log_weights[:1])
    for offer in np.arange(1, 300)[:, None]:
        state, _ = metropolis_step(
            rng, state, log_weights.take, lambda rng, x, offer=offer: (offer, 0.0)
        )
        holders.append(state.position[0])
    assert follow_chain(np.random.default_rng(1), log_weights).tolist() == holders


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
@pytest.mark.parametrize("force", [1, 0.7], ids=["true force", "wrong force"])
def test_quarter_turn_keeps_any_target(target, force):
    def gradient(x):
        return force * target.gradient(x)

    def state(x):
        return hmc.State(x, target.log_density(x), gradient(x))

    step = partial(
        preconditioned.quarter_turn,
        log_density=target.log_density,
        gradient=gradient,
        leapfrogs=3,
    )
    assert_invariant(step, state, target)


@pytest.mark.parametrize("leapfrogs", [2, 5])
def test_quarter_turn_is_exact_on_a_standard_normal(leapfrogs):
    def log_density(z):
        return -np.vecdot(z, z) / 2

    rng = np.random.default_rng(0)
    z = rng.normal(size=(4, 500))
    state = hmc.State(z, log_density(z), -z)
    _, statistics = preconditioned.quarter_turn(
        rng, state, log_density, np.negative, leapfrogs
    )
    np.testing.assert_allclose(statistics["energy_error"], 0, atol=1e-9)


@pytest.mark.parametrize("model", SMALL.values(), ids=SMALL)
def test_single_precision_gradient_is_close_to_the_true_one(model):
    shape = Shape(model.laplace.mode, model.laplace.axes)
    z = np.random.default_rng(0).normal(size=(5, 2))
    true = model.gradient(shape.place(z)) @ shape.axes
    np.testing.assert_allclose(preconditioned.whitened(model, shape)[1](z), true, 1e-4)


def test_stretching_a_shape_keeps_the_other_coordinates_conditional():
    shape = Shape(np.zeros(3), np.random.default_rng(0).normal(size=(3, 3)))
    before, after = shape.cov, preconditioned.stretch_last(shape, 1.5).cov
    assert after[-1, -1] == pytest.approx(1.5**2 * before[-1, -1])
    np.testing.assert_allclose(np.linalg.inv(after)[:2], np.linalg.inv(before)[:2])


def exact_marginal_cdf(model, draws, axis):
    """Integrate on a fine grid that reaches well past the draws on every side."""
    low, high = draws.min(axis=(0, 1)), draws.max(axis=(0, 1))
    edges = np.linspace(2 * low - high, 2 * high - low, 701)
    middles = (edges[1:] + edges[:-1]) / 2
    points = np.stack(np.meshgrid(*middles.T, indexing="ij"), axis=-1)
    mass = special.softmax(model.log_posterior(points.reshape(-1, 2))).reshape(700, 700)
    return edges[:, axis], np.r_[0, mass.sum(axis=1 - axis).cumsum()]


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n in HARD if HARD[n].dimension == 2])
def test_hard_posteriors_are_right_out_to_their_tails(name):
    draws, _ = sample(HARD[name])
    assert least_ess(draws) > 1000
    chances = np.array([0.005, 0.05, 0.25, 0.5, 0.75, 0.95, 0.995])
    for axis in range(2):
        edges, cdf = exact_marginal_cdf(HARD[name], draws, axis)
        below = draws[..., axis, None] < np.interp(chances, cdf, edges)
        errors = np.sqrt(chances * (1 - chances) / least_ess(draws))
        assert (np.abs(below.mean(axis=(0, 1)) - chances) < 5 * errors).all()


def test_more_columns_than_rows_leaves_the_prior_where_data_are_silent():
    model = HARD["more columns than rows"]
    draws, record = sample(model)
    assert record["kernel"] == "hmc"
    assert least_ess(draws) > 1000
    unseen = np.linalg.svd(model.X)[2][-3:]
    assert_standard_normal((draws[:, ::5] @ unseen.T).reshape(-1, 3) / 10)


def one_skewed_coordinate(terms, prior_sd):
    """Independent groups, each with its own coefficient. The last has no events."""
    X = np.eye(terms).repeat(200, axis=0)
    y = np.r_[np.arange(200 * (terms - 1)) % 2, np.zeros(200)]
    alone = Model(np.ones((200, 1)), bernoulli(np.zeros(200)), 0, prior_sd)
    exact = on_grid(alone, [(-7 * prior_sd, 0)], points=4001)
    return Model(X, bernoulli(y), 0, prior_sd), exact


@pytest.mark.parametrize("prior_sd", [2.5, 10, 100])
def test_a_long_tail_among_many_normal_coordinates_is_found(prior_sd):
    model, exact = one_skewed_coordinate(30, prior_sd)
    draws, _ = sample(model)
    assert least_ess(draws) > 1000
    bl.check_posterior(draws[..., -1], exact)


def test_probes_see_the_tail_that_a_pilot_misses():
    model, _ = one_skewed_coordinate(30, 10)
    proposal = StudentT(Shape(model.laplace.mode, model.laplace.axes), 66)
    rng, limit = np.random.default_rng(0), automatic.affordable_stride(model)
    pilots = [proposal.propose(rng, model, 256) for _ in range(21)]
    assert np.median([independence.stride_for_pilot(p) for p in pilots]) < limit
    assert independence.stride_for_tails(model, proposal) > limit
    for _ in range(9):
        proposal, _, stride = automatic.search_for_proposal(rng, model)
        assert stride >= min(independence.stride_for_tails(model, proposal), limit)


@pytest.mark.slow
def test_walls_far_sharper_than_any_step():
    # Each coefficient is a normal cut off at zero, but for a leak about 1e-4 wide.
    alone = Model(np.array([[1e4]]), bernoulli([1]), 0, 10)
    exact = on_grid(alone, [(-0.005, 65)], points=10**6).marginal()
    model = Model(1e4 * np.eye(12), bernoulli(np.ones(12)), 0, 10)
    draws, _ = sample(model)
    assert least_ess(draws) > 1000
    bl.check_posterior(draws, [exact] * 12)


def test_rare_events_need_few_steps():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    model = Model(with_intercept(x), bernoulli(rng.random(2000) < 0.02), 0, 10)
    draws, record = sample(model)
    assert (record["kernel"], record["reruns"]) == ("independence", 0)
    assert record["steps_per_draw"] <= 2
    assert least_ess(draws) > 1000


def test_a_sticky_run_is_done_again(monkeypatch):
    model = SMALL["bernoulli"]
    narrow = StudentT(Shape(model.laplace.mode, model.laplace.axes / 3), 50)
    pilot = narrow.propose(np.random.default_rng(0), model, 256)
    trial = automatic.Candidate(narrow, pilot, 1)
    monkeypatch.setattr(automatic, "search_for_proposal", lambda *_: trial)
    draws, record = sample(model)
    assert record["reruns"] > 0
    bl.check_posterior(draws, on_grid(model, SMALL_BOUNDS))


@pytest.mark.parametrize("kernel", ["independence", "hmc"])
@pytest.mark.parametrize(("chains", "draws"), [(1, 1), (1, 501), (7, 30)])
def test_any_size_of_run_repeats_with_its_seed(kernel, chains, draws, request):
    if kernel == "hmc":
        request.getfixturevalue("only_hmc")
    first, _ = sample(SMALL["binomial"], chains=chains, draws=draws)
    again, _ = sample(SMALL["binomial"], chains=chains, draws=draws)
    assert first.shape == (chains, draws, 2)
    assert np.array_equal(first, again)


def test_chains_are_independent_of_each_other():
    draws, _ = sample(SMALL["bernoulli"])
    between = np.corrcoef(draws[..., 0])[np.triu_indices(4, 1)]
    assert np.abs(between).max() < 5 / np.sqrt(1000)


def test_hmc_segments_are_laid_end_to_end_with_their_statistics(only_hmc):
    model = SMALL["bernoulli"]
    trace, _ = sample_regression(model, draws=1003, seed=1, progress=False)
    lp = model.log_posterior(trace.positions.reshape(-1, 2)).reshape(4, 1003)
    np.testing.assert_allclose(trace.statistics["lp"], lp)
    # Only a rejection repeats a point, and at once. Interleaving would hide that.
    for chain in trace.positions[..., 0]:
        assert len(set(chain)) == 1 + np.count_nonzero(np.diff(chain)) < 1003


def test_only_small_problems_with_long_runs_are_cut_into_segments():
    def segments(model, draws=1000, chains=4):
        return automatic.segments_for(Runner(draws, 0, chains, 0, False), model)

    x, small = np.linspace(-1, 1, 20_000), SMALL["bernoulli"]
    assert 1 < segments(small) <= 1000 // automatic.MIN_SEGMENT
    assert segments(small, draws=200) == segments(small, chains=1000) == 1
    assert segments(Model(with_intercept(x), bernoulli(x > 0), 0, 1)) == 1


def test_bad_requests_are_refused():
    with pytest.raises(ValueError, match="method must be one of"):
        sample(SMALL["bernoulli"], method="nuts")
    with pytest.raises(ValueError, match="Take fewer draws"):
        sample(SMALL["bernoulli"], draws=10**9)
    with pytest.raises(ValueError, match="Gibbs sampling needs"):
        sample(HARD["more columns than rows"], method="gibbs", chains=500_000, draws=1)


@pytest.mark.parametrize("prior", [(0, 1e30), (5, 1e-30)])
def test_a_posterior_thinner_than_rounding_error_is_refused(prior):
    model = HARD["duplicated"]
    with pytest.raises(ValueError, match="less extreme prior_sd"):
        sample(Model(model.X, model.family, *prior))
