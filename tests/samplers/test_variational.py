import numpy as np
import pytest
from scipy import special, stats

import bayeslab as bl


def fit(log_density, gradient, start, **settings):
    settings = {"vectorized": True, "seed": 1} | settings
    return bl.variational_approximation(log_density, gradient, start, **settings)


def normal(mean, precision):
    def gradient(x):
        return (mean - x) @ precision

    return lambda x: np.vecdot(gradient(x), x - mean) / 2, gradient


@pytest.mark.parametrize("dimension", [1, 2, 5, 20, 80])
def test_a_badly_scaled_normal_is_found_exactly_from_afar(dimension):
    rng = np.random.default_rng(dimension)
    units = 10 ** rng.uniform(-6, 6, dimension)
    root = rng.normal(size=(dimension + 2, dimension)) + 3
    mean, precision = 1000 * units, root.T @ root / np.outer(units, units)
    q = fit(*normal(mean, precision), np.zeros(dimension))
    assert np.abs(q.whiten(mean)).max() < 1e-3
    assert np.allclose(q.axes.T @ precision @ q.axes, np.eye(dimension), atol=1e-3)
    log_area = -np.linalg.slogdet(precision / (2 * np.pi)).logabsdet / 2
    assert q.elbo == pytest.approx(log_area, abs=1e-3)


def test_mean_field_has_the_conditional_sds_and_says_when_that_matters():
    def mean_field(rho):
        precision = np.linalg.inv([[1, rho], [rho, 1]])
        q = fit(*normal(np.array([3, -40]), precision), [0, 0], full_rank=False)
        assert np.allclose(q.mean, [3, -40])
        assert np.allclose(q.cov, (1 - rho**2) * np.eye(2))

    mean_field(0.2)
    for rho in 0.8, 0.9999:
        with pytest.warns(bl.ConvergenceWarning, match="full_rank=True"):
            mean_field(rho)


@pytest.mark.parametrize(("shape", "start"), [(5, 0), (5, 100), (40, -1000)])
def test_a_skewed_target_has_its_known_best_normal(shape, start):
    q = fit(
        lambda x: shape * x[0] - np.exp(x[0]),
        lambda x: shape - np.exp(x),
        [start],
        vectorized=False,
    )
    assert q.mean[0] == pytest.approx(np.log(shape) - 1 / (2 * shape), abs=0.005)
    assert q.sd[0] == pytest.approx(shape**-0.5, rel=0.02)
    stirling = (shape - 0.5) * np.log(shape) - shape + np.log(2 * np.pi) / 2
    assert q.elbo == pytest.approx(stirling, abs=0.02)


@pytest.mark.filterwarnings("ignore:The fit is poor")
def test_heavy_tails_from_a_far_start():
    q = fit(lambda x: stats.t.logpdf(x[:, 0], 3), lambda x: -4 * x / (3 + x**2), [1e4])
    assert abs(q.mean[0]) < 0.01 and 1.2 < q.sd[0] < 1.3  # 1.26 by quadrature


def test_a_funnel_is_not_followed_into_its_neck():
    def log_density(x):
        v, u = x[:, 0], x[:, 1:]
        return -(v**2) / 18 - 9 * v / 2 - np.vecdot(u, u) * np.exp(-v) / 2

    def gradient(x):
        v, u = x[:, :1], x[:, 1:]
        pull = -v / 9 - 4.5 + np.vecdot(u, u)[:, None] * np.exp(-v) / 2
        return np.hstack([pull, -u * np.exp(-v)])

    with pytest.warns(bl.ConvergenceWarning, match="poor|still rising"):
        q = fit(log_density, gradient, np.zeros(10))
    assert abs(q.mean[0]) < 1.5


def test_pareto_k_has_the_right_sign():
    # Mean field's weights on two correlated normals have a tail shape of rho.
    target = normal(np.zeros(2), np.linalg.inv([[1, 0.95], [0.95, 1]]))
    with pytest.warns(bl.ConvergenceWarning):
        ks = [fit(*target, [1, 1], full_rank=False, seed=s).pareto_k for s in range(9)]
    assert 0.7 < np.mean(ks) < 1.1


def test_a_bound_is_reported_and_a_transform_removes_it():
    beta = (lambda x: stats.beta.logpdf(x[:, 0], 3, 4), lambda x: 2 / x - 3 / (1 - x))
    with pytest.warns(bl.ConvergenceWarning, match="bl.transform"):
        assert fit(*beta, [0.5]).elbo == -np.inf
    free = bl.transform(*beta, scales=["logit"])
    q = fit(free.log_density, free.gradient, [0])
    assert special.expit(q.sample(40_000, seed=1)).mean() == pytest.approx(3 / 7, 0.01)


@pytest.mark.parametrize(
    ("log_density", "gradient", "start", "message"),
    [
        (lambda x: -x @ x / 2, lambda x: x, [1], "gradient is wrong"),
        (lambda x: -(x[0] ** 2) / 2, lambda x: -x * [1, 0], [1, 1], "improper"),
        (lambda x: stats.expon.logpdf(x[0]), lambda x: [-1], [0], "edge of the"),
        (lambda x: stats.expon.logpdf(x[0]), lambda x: [-1], [-1], "outside the"),
        (lambda x: -x @ x / 2, lambda x: -x, np.zeros(1001), "limit is 1,000"),
    ],
)
def test_bad_input_is_named(log_density, gradient, start, message):
    with pytest.raises(ValueError, match=message):
        fit(log_density, gradient, start, vectorized=False)
