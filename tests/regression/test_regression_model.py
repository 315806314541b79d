import numpy as np
import pytest
from regression_cases import (
    SMALL,
    SMALL_BOUNDS,
    bernoulli,
    on_grid,
    scipy_log_posterior,
    with_intercept,
)
from scipy import stats

import bayeslab as bl
from bayeslab.regression.families import Binomial, NegativeBinomial
from bayeslab.regression.model import Model


def larger_models():
    """Several blocks, with repeated rows, bundles and padding."""
    rng = np.random.default_rng(1)
    rows = 2500
    X = with_intercept(rng.integers(3, size=rows), rng.normal(size=rows).round(3))
    counts = rng.negative_binomial(2, 0.4, rows).astype(float)
    exposure = np.log(rng.integers(1, 3, rows))
    families = {
        "many bernoulli": bernoulli(counts > 2),
        "many binomial": Binomial(counts, counts + rng.integers(3, size=rows)),
        "many, r given": NegativeBinomial(counts, exposure, r=0.6),
        "many, r inferred": NegativeBinomial(counts, exposure),
    }
    return {name: Model(X, family, 0.1, [1, 2, 3]) for name, family in families.items()}


MODELS = SMALL | larger_models()


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]


@pytest.fixture
def positions(model):
    return np.random.default_rng(2).normal(0, 0.7, (70, model.dimension))


def test_log_posterior_keeps_every_constant(model, positions):
    expected = scipy_log_posterior(model, positions)
    np.testing.assert_allclose(model.log_posterior(positions), expected, rtol=1e-11)
    pointwise = model.pointwise_log_likelihood(positions).sum(axis=1)
    np.testing.assert_allclose(pointwise + model.log_prior(positions), expected)


def test_the_quick_way_is_the_one_in_use(model, positions):
    assert np.isfinite(model.likelihood.quick(positions)).all()


def differences(f, positions, axes):
    steps = 1e-5 * axes.T
    return np.stack([f(positions + s) - f(positions - s) for s in steps], -1) / 2e-5


def test_gradient_matches_differences(model, positions):
    expected = differences(model.log_posterior, positions, np.eye(model.dimension))
    np.testing.assert_allclose(model.gradient(positions), expected, 1e-5, 1e-5)


def test_hessian_matches_differences_along_any_axes(model, positions):
    positions = positions / 3  # close enough together that no row counts as a wall
    axes = np.random.default_rng(3).normal(size=(model.dimension,) * 2)
    expected = differences(lambda p: model.gradient(p) @ axes, positions, axes)
    np.testing.assert_allclose(model.hessian(positions, axes), expected.mean(0), 1e-5)


def test_a_sharp_wall_gets_the_curvature_of_the_spread_it_leaves():
    model = Model(np.array([[1e4]]), bernoulli([1]), 0, 1)
    draws = stats.halfnorm.ppf(np.linspace(0.001, 0.999, 500))[:, None]
    sd = model.expand(draws, np.eye(1)).axes.item()
    assert abs(sd) == pytest.approx(stats.halfnorm.std(), rel=0.03)


def test_laplace_matches_the_general_routine(model):
    start = np.zeros(model.dimension)
    general = bl.laplace_approximation(model.log_posterior, start, vectorized=True)
    np.testing.assert_allclose(model.laplace.mode, general.mode, atol=1e-5)
    np.testing.assert_allclose(model.laplace.sd, general.sd, rtol=1e-4)
    assert model.laplace.log_evidence == pytest.approx(general.log_evidence, abs=1e-3)


def test_the_mode_is_found_for_counts_and_exposures_of_any_size():
    rng = np.random.default_rng(0)
    for _ in range(60):
        x = rng.normal(size=rng.choice([10, 200]))
        log_mean, log_exposure = rng.uniform(0, 16), rng.uniform(-40, 40)
        counts = rng.poisson(np.exp(log_mean + x / 2) * rng.gamma(5, 1 / 5, len(x)))
        family = NegativeBinomial(1.0 * counts, log_exposure)
        model = Model(with_intercept(x), family, 0, 10 ** rng.uniform(1.5, 5))
        truth = np.array([[log_mean - log_exposure, 0.5, np.log(5)]])
        assert model.laplace.log_peak >= model.log_posterior(truth)


def test_evidence_sums_to_one_over_all_outcomes():
    X = with_intercept(np.array([-1.0, 2.0]))
    outcomes = [np.array([a, b], float) for a in range(3) for b in range(2)]
    models = [Model(X, Binomial(y, np.array([2.0, 1])), 0.3, 0.8) for y in outcomes]
    total = sum(np.exp(on_grid(m, SMALL_BOUNDS).log_evidence) for m in models)
    assert total == pytest.approx(1)


def test_a_family_that_the_samplers_would_ignore_is_refused():
    class Probit(Binomial):
        def log_likelihood(self, linear, log_r=None):
            return stats.norm.logcdf((2 * self.y - 1) * linear)

    for family in Probit(np.ones(2), np.ones(2)), "logistic":
        with pytest.raises(ValueError, match="family must be a Binomial"):
            Model(np.ones((2, 1)), family, 0, 1)


def test_repeated_rows_are_merged():
    X = with_intercept(np.arange(9000) % 3)
    assert Model(X, bernoulli(np.arange(9000) % 2), 0, 1).likelihood.rows <= 4


def test_rows_that_sort_alike_but_differ_stay_apart():
    X = np.array([[1e20, 0], [1e20, 1], [1e20, 2]])
    model, point = Model(X, bernoulli([0, 1, 0]), 0, 1), np.array([[0, 1.0]])
    assert model.log_posterior(point) == pytest.approx(
        scipy_log_posterior(model, point)
    )


def test_huge_log_odds_do_not_overflow():
    model = Model(np.array([[1.0], [2.0]]), bernoulli([0, 1]), 0, 1e9)
    points = np.array([[5000.0], [-5000.0]])
    likelihood = model.log_posterior(points) - model.log_prior(points)
    np.testing.assert_allclose(likelihood, [-5000, -10_000])


@pytest.mark.parametrize("log_r", [18, 25, 40, 200])
def test_a_huge_r_gives_the_poisson_likelihood(log_r):
    counts = np.array([0.0, 3, 5, 9])
    model = Model(np.ones((4, 1)), NegativeBinomial(counts), 0, 1)
    point = np.array([[1.2, log_r]])
    likelihood = model.log_posterior(point) - model.log_prior(point)
    expected = stats.poisson(np.exp(1.2)).logpmf(counts).sum()
    assert likelihood == pytest.approx(expected, abs=1e-4)
    slope = counts.sum() - 4 * np.exp(1.2)
    np.testing.assert_allclose(
        model.likelihood.gradient(point), [[slope, 0]], atol=1e-4
    )


def test_simulated_outcomes_follow_the_likelihood(model):
    position = np.full(model.dimension, 0.3)
    repeats = 200_000 // len(model.X)
    simulated = model.simulate(
        np.random.default_rng(4), np.tile(position, (repeats, 1))
    )
    chance = np.exp(model.pointwise_log_likelihood(position))
    matches = (simulated == model.family.y).sum()
    error = np.sqrt(repeats * np.sum(chance * (1 - chance)))
    assert abs(matches - repeats * chance.sum()) < 5 * error
    mean = model.family.mean(model.X @ position[: model.terms])
    assert simulated.mean() == pytest.approx(mean.mean(), rel=0.02)
