"""sample_hmc and sample_nuts as a user meets them."""

import math
import warnings

import numpy as np
import pytest
from hard_targets import SMOOTH, WALLED, centred_schools
from scipy import special, stats

import bayeslab as bl
from bayeslab.hmc import jittered_hmc_step
from bayeslab.samplers import kernels

pytestmark = pytest.mark.filterwarnings("error::bayeslab.ConvergenceWarning")
both = pytest.mark.parametrize("sample", [bl.sample_hmc, bl.sample_nuts])
QUICK = {"draws": 20, "warmup": 30, "seed": 0}
NORMAL = (lambda x: -np.sum(x**2, axis=-1) / 2, np.negative)


def briefly(sample, *arguments, **changes):
    with warnings.catch_warnings(action="ignore", category=bl.ConvergenceWarning):
        return sample(*arguments, **{**QUICK, **changes})


def assert_defaults_work(sample, problem):
    result = sample(problem.log_density, problem.gradient, problem.start, seed=0)
    bl.check_posterior(result, problem.exact)


@both
def test_a_raw_regression_from_zero(sample):
    assert_defaults_work(sample, SMOOTH["raw quadratic regression"])


@pytest.mark.slow
@both
@pytest.mark.parametrize("name", SMOOTH)
def test_hard_targets(sample, name):
    assert_defaults_work(sample, SMOOTH[name])


@pytest.mark.parametrize(
    ("sample", "name"),
    [
        (bl.sample_nuts, "beta"),
        pytest.param(bl.sample_hmc, "flat box", marks=pytest.mark.slow),
        pytest.param(
            bl.sample_hmc, "half-normal from its edge", marks=pytest.mark.slow
        ),
    ],
)
def test_walls_are_reported_and_cause_no_bias(sample, name):
    with pytest.warns(bl.DivergenceWarning, match="outside the support"):
        assert_defaults_work(sample, WALLED[name])


@pytest.mark.slow
def test_the_centred_eight_schools_diverge():
    with pytest.warns(bl.ConvergenceWarning) as caught:
        result = bl.sample_nuts(
            lambda x: centred_schools(x)[0],
            lambda x: centred_schools(x)[1],
            np.zeros(10),
            warmup=400,
            seed=0,
        )
    assert any("non-centred" in str(each.message) for each in caught)
    log_tau = result.posterior["theta"].values[..., 1]
    assert np.median(log_tau[result.sample_stats["diverging"]]) < np.median(log_tau)


def test_a_path_in_pieces_reports_a_divergence_in_any_of_them(monkeypatch):
    pieces = []

    def recorded(*arguments, **keywords):
        state, statistics = jittered_hmc_step(*arguments, **keywords)
        pieces.append(statistics["diverging"])
        return state, statistics

    monkeypatch.setattr(kernels, "jittered_hmc_step", recorded)
    result = briefly(bl.sample_hmc, *WALLED["exponential"][:3], warmup=100)
    diverged = np.reshape(pieces[100:], (20, -1, 4))  # (draw, piece, chain)
    assert diverged.shape[1] > 1
    assert (result.sample_stats["diverging"] == diverged.any(axis=1).T).all()


def test_saturated_trees_are_reported():
    with pytest.warns(bl.ConvergenceWarning) as caught:
        bl.sample_nuts(*NORMAL, [0, 0, 0], max_tree_depth=1, **QUICK)
    assert any("max_tree_depth=1" in str(each.message) for each in caught)


@pytest.mark.parametrize("exp", [math.exp, np.exp])
def test_overflow_is_a_divergence(exp):
    functions = lambda x: x[0] - exp(x[0]), lambda x: [1 - exp(x[0])]
    result = briefly(bl.sample_hmc, *functions, [-1], step_size=2000.0, steps=3)
    assert result.sample_stats["diverging"].all()
    assert (result.posterior["theta"] == -1).all()


@both
def test_the_result_has_what_arviz_needs(sample):
    result = briefly(sample, *NORMAL, [0, 0], names=["a", "b"], chains=3)
    statistics, theta = result.sample_stats, result.posterior["theta"]
    assert theta.shape == (3, 20, 2) and list(theta.coordinate) == ["a", "b"]
    assert statistics["diverging"].dtype == bool and statistics["n_steps"].dtype == int
    assert np.allclose(statistics["lp"], NORMAL[0](theta.values))
    assert (statistics["energy"] > -statistics["lp"]).all()


@both
def test_a_seed_fixes_the_draws_however_the_functions_are_written(sample):
    def spoiling(x):
        x *= -1
        return x

    def draws(*functions, **changes):
        return briefly(sample, *functions, [1, 2], **changes).posterior["theta"].values

    first = draws(*NORMAL)
    assert np.array_equal(first, draws(*NORMAL, vectorized=True))
    assert np.array_equal(first, draws(lambda x: NORMAL[0](spoiling(x)), spoiling))
    assert not np.array_equal(first, draws(*NORMAL, seed=1))


@both
@pytest.mark.parametrize("warmup", [0, 1, 16])
def test_one_chain_with_hardly_any_warm_up(sample, warmup):
    result = briefly(sample, *NORMAL, 0.5, chains=1, warmup=warmup)
    assert np.ptp(result.posterior["theta"].values) > 0


@pytest.mark.parametrize(
    ("sample", "changes", "message"),
    [
        (bl.sample_nuts, {"target_accept": 1}, "target_accept"),
        (bl.sample_nuts, {"max_tree_depth": 40}, "at most 15"),
        (bl.sample_nuts, {"gradient": None}, "must be a function"),
        (bl.sample_nuts, {"gradient": np.sum}, "each coordinate"),
        (bl.sample_nuts, {"gradient": lambda x: x / x}, "not finite in coordinate 0"),
        (bl.sample_nuts, {"log_density": lambda x: -np.inf}, "outside the support"),
        (bl.sample_nuts, {"gradient": lambda x: x * [-1, 1]}, "wrong in coordinate 1:"),
        (bl.sample_hmc, {"gradient": lambda x: -2 * x}, r"0 \(and in 1\)"),
        (bl.sample_hmc, {"gradient": lambda x: -(np.sqrt(x) ** 2)}, "gives nan"),
        (bl.sample_hmc, {"steps": 3}, "both"),
        (bl.sample_hmc, {"steps": 3, "step_size": -1}, "positive"),
    ],
)
def test_bad_input_is_refused(sample, changes, message):
    arguments = {"log_density": NORMAL[0], "gradient": NORMAL[1], "start": [0, 0]}
    with pytest.raises(ValueError, match=message):
        sample(**{**arguments, **changes})


@both
def test_separation_under_a_flat_prior_is_refused_as_improper(sample):
    functions = lambda b: special.log_expit(b[0]), lambda b: special.expit(-b)
    with pytest.raises(ValueError, match="improper"):
        sample(*functions, [0], seed=1)


def test_a_small_error_hidden_by_a_far_start_is_found_after_warm_up():
    functions = lambda x: -((x[0] - 1e6) ** 2) / 2, lambda x: 1e6 - x + 0.1
    bl.check_gradient(*functions, [0])
    with pytest.raises(ValueError, match="wrong in coordinate 0"):
        briefly(bl.sample_nuts, *functions, [0], warmup=100)
    briefly(bl.sample_nuts, *functions, [0], trust_gradient=True)


@pytest.mark.parametrize("name", SMOOTH | WALLED)
def test_the_check_tells_right_gradients_from_wrong(name):
    log_density, gradient, start, exact = (SMOOTH | WALLED)[name]
    rng = np.random.default_rng(0)
    middle = [marginal.ppf(rng.random()) for marginal in exact]
    for point in [start, middle]:
        bl.check_gradient(log_density, gradient, point)
    if name != "flat box":
        with pytest.raises(ValueError, match="wrong in coordinate"):
            bl.check_gradient(log_density, lambda x: 1.1 * np.array(gradient(x)), start)


@pytest.mark.parametrize(
    "blur",
    [
        np.float32,
        lambda v: v - 1e12,
        lambda v: round(v, 5),
        lambda v: v + 5.0 * (v < -1),
    ],
    ids=["single precision", "huge constant", "rounded", "jump"],
)
def test_the_check_forgives_an_inexact_density(blur):
    for start in np.random.default_rng(0).normal(0, 3, (30, 2)):
        bl.check_gradient(lambda x: blur(NORMAL[0](x)), np.negative, start)


def bounded(x):
    """Gamma(2, 1), N(0, 1) and Beta(7, 4)."""
    a, b, c = x.T
    return np.log(a) - a - b**2 / 2 + 6 * np.log(c) + 3 * np.log1p(-c)


def bounded_gradient(x):
    a, b, c = x.T
    return np.transpose([1 / a - 1, -b, 6 / c - 3 / (1 - c)])


FREE = bl.transform(bounded, bounded_gradient, scales=["log", "identity", "logit"])


def test_transformed_draws_have_the_original_distribution():
    start = FREE.to_free([1, 0, 0.5])
    result = bl.sample_hmc(
        FREE.log_density, FREE.gradient, start, seed=0, vectorized=True
    )
    exact = [stats.gamma(2), stats.norm(), stats.beta(7, 4)]
    bl.check_posterior(FREE.restore(result), exact)
    assert result.posterior["theta"][..., 0].min() < 0  # restore made a copy


def test_the_jacobian_moves_the_mode():
    assert np.allclose(FREE.gradient(FREE.to_free([2, 0, 7 / 11])), 0)
    bl.check_gradient(FREE.log_density, FREE.gradient, [0.3, -1, 2])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: bl.transform(bounded, scales="log"), "scales must list"),
        (lambda: bl.transform(bounded, scales=["probit"]), "scales must list"),
        (lambda: bl.transform(bounded, scales=["log"]).gradient([0]), "no gradient"),
        (lambda: FREE.to_free([1, 0, 1]), "out of range"),
        (lambda: FREE.log_density([0, 0]), "3 scale"),
    ],
)
def test_bad_transforms_are_refused(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
