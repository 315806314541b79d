"""Pólya-Gamma draws against exact cumulants, transforms and distribution functions."""

import itertools
import math

import numpy as np
import pytest
from polyagamma import random_polyagamma
from scipy import special, stats

import bayeslab as bl
from bayeslab import polya_gamma as pg

TERMS = 200_000


def weights(z):
    return 1 / (2 * np.pi**2 * (np.arange(TERMS) + 0.5) ** 2 + z**2 / 2)


def cumulants(b, z):
    """Return cumulants 1 to 6 from the defining series, not from a closed form."""
    each = weights(z)
    sums = np.cumprod(np.broadcast_to(each, (6, TERMS)), axis=0).sum(axis=1)
    angle = abs(z) / (2 * np.pi * TERMS)  # integrals stand in for the terms left out
    sums[0] += (np.arctan(angle) / angle if angle else 1) / (2 * np.pi**2 * TERMS)
    sums[1] += 1 / (12 * np.pi**4 * TERMS**3)
    return b * special.factorial(np.arange(6)) * sums


def check_draws(draws, b, z):
    """Hold the mean, variance, skewness and Laplace transform to 5 standard errors."""
    k1, k2, k3, k4, _, k6 = cumulants(b, z)
    gap = draws - k1
    # Subtracting 3 k2 gap takes the noise of the mean out of the third moment.
    third_variance = k6 + 9 * k4 * k2 + 9 * k3**2 + 6 * k2**3
    summaries = {
        "mean": (gap, 0, k2),
        "variance": (gap * gap, k2, k4 + 2 * k2**2),
        "skewness": (gap * (gap * gap - 3 * k2), k3, third_variance),
    }
    # When b is small, most draws are near b**2, which is far below the mean.
    for t in (0.3 / k1, 3 / k1, 3 / min(k1, b**2)):
        once, twice = bl.polya_gamma_laplace_transform(b, z, [t, 2 * t])
        summaries[f"transform at {t:.3g}"] = (np.exp(-t * draws), once, twice - once**2)
    for name, (values, exact, variance) in summaries.items():
        errors = (values.mean() - exact) / math.sqrt(variance / len(draws))
        assert abs(errors) < 5, f"PG({b}, {z}): the {name} is {errors:.1f} errors out"


def most_exact_b(z):
    return pg.MAX_JUMPS * math.hypot(z, math.pi) / (pg.JUMP_ENVELOPE / 2)


def nearest_far_z(b):
    return pg.FAR_TILT + math.log(b)


SWITCHES = [
    (1, 0, "devroye"),
    (1 - 1e-9, 0, "_with_jumps"),
    (1 + 1e-9, 0, "_with_jumps"),
    (pg.DEVROYE_MAX_B, -1, "devroye"),
    (pg.DEVROYE_MAX_B + 1, -1, "_gamma_series"),
    (1, -pg.DEVROYE_MAX_Z, "devroye"),
    (1, -pg.DEVROYE_MAX_Z - 0.01, "_with_jumps"),
    (pg.DEVROYE_MAX_B, pg.DEVROYE_MAX_Z, "devroye"),
    (pg.DEVROYE_MAX_B, pg.DEVROYE_MAX_Z + 0.01, "_with_jumps"),
    (0.999 * most_exact_b(0), 0, "_with_jumps"),
    (1.001 * most_exact_b(0), 0, "_gamma_series"),
    (0.999 * most_exact_b(34), -34, "_with_jumps"),
    (1.001 * most_exact_b(34), -34, "_gamma_series"),
    (0.999 * most_exact_b(200), 200, "_with_jumps"),
    (1.001 * most_exact_b(200), 200, "_inverse_gaussian"),
    (100, nearest_far_z(100) - 0.01, "_gamma_series"),
    (100, nearest_far_z(100) + 0.01, "_inverse_gaussian"),
    (1e4, 0.01 - nearest_far_z(1e4), "_gamma_series"),
    (1e4, -0.01 - nearest_far_z(1e4), "_inverse_gaussian"),
]
SHAPES = [0.01, 0.3, 1, 2, 2.7, 4.1, 8, 50, 300.5, 1e4]
TILTS = [-1e4, -200, -28, -2, 0, 1e-8, 0.7, 10, 38, 710, 1e4]


@pytest.mark.parametrize(
    "z", [0, 5e-324, 1e-8, 1e-3, 0.4999, 0.5001, -3, 38, 710, -1e4]
)
def test_closed_forms_match_the_series(z):
    mean, variance = cumulants(2.7, z)[:2]
    assert bl.polya_gamma_mean(2.7, z) == pytest.approx(mean, rel=1e-12, abs=0)
    assert bl.polya_gamma_variance(2.7, z) == pytest.approx(variance, rel=1e-10, abs=0)
    for t in (0, 0.1, 30):
        each = weights(z)
        rest = mean - 2.7 * each.sum()
        product = math.exp(-2.7 * np.log1p(t * each).sum() - t * rest)
        assert bl.polya_gamma_laplace_transform(2.7, z, t) == pytest.approx(product)


@pytest.mark.parametrize("b", [1e14, 1e17, 1e300])
@pytest.mark.parametrize("z", [0, 1, -20])
def test_the_transform_keeps_its_digits_when_b_is_huge(b, z):
    t = 1 / bl.polya_gamma_mean(b, z)  # the variable is all but constant
    found = bl.polya_gamma_laplace_transform(b, z, t)
    assert found == pytest.approx(math.exp(-1), rel=1e-12)


@pytest.mark.parametrize(("b", "z", "method"), SWITCHES)
def test_the_cases_below_lie_on_both_sides_of_each_switch(b, z, method, monkeypatch):
    name = "random_polyagamma" if method == "devroye" else method
    monkeypatch.setattr(pg, name, lambda *_, **__: np.array([123.0]))
    assert bl.sample_polya_gamma([b], [z]) == 123


@pytest.mark.parametrize(
    ("b", "z"), [case[:2] for case in SWITCHES] + [(0.01, 0), (2.7, 0), (2, -1e4)]
)
def test_draws_have_the_right_summaries(b, z):
    check_draws(bl.sample_polya_gamma(b, z, size=100_000, seed=1), b, z)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("b", "z"), [*itertools.product(SHAPES, TILTS), *(case[:2] for case in SWITCHES)]
)
def test_draws_are_right_to_half_a_per_cent(b, z):
    mean, variance = cumulants(b, z)[:2]
    # A bias of 0.5% in the mean is then at least 8 standard errors, if b >= 1.
    size = int(np.clip((8 / 0.005) ** 2 * variance / mean**2 + 1, 200_000, 1_750_000))
    draws = bl.sample_polya_gamma(b, z, size=size, seed=2)
    check_draws(draws, b, z)
    if b >= 1:
        with pytest.raises(AssertionError, match="the mean"):
            check_draws(1.005 * draws, b, z)


@pytest.mark.slow
@pytest.mark.parametrize(("b", "z"), [(1, 0), (2.7, 0), (6.5, 0), (100, -35)])
def test_each_method_has_its_variance_right_to_half_a_per_cent(b, z):
    _, k2, _, k4, _, _ = cumulants(b, z)
    rng = np.random.default_rng(3)
    error = 0.005 / 7
    batches = math.ceil((2 + k4 / k2**2) / error**2 / 1e6)
    variances = [
        bl.sample_polya_gamma(b, z, size=10**6, seed=rng).var() for _ in range(batches)
    ]
    assert np.mean(variances) / k2 == pytest.approx(1, abs=5 * error)


@pytest.mark.parametrize(("b", "z"), [(2.7, 0), (1, 200), (2, -200), (60, 0)])
def test_the_summaries_expose_the_library_default(b, z):
    draws = random_polyagamma(b, z, size=300_000, random_state=4)
    with pytest.raises(AssertionError, match="errors out"):
        check_draws(draws, b, z)


def distribution_function(x, b, z):
    """Integrate the density's alternating series, one inverse Gaussian a term."""
    n = np.arange(60)[:, None]
    a, root = 2 * n + b, np.sqrt(x)
    each = np.exp(-n * z) * special.ndtr(z * root - a / (2 * root))
    each += np.exp((n + b) * z + special.log_ndtr(-z * root - a / (2 * root)))
    signed = (-1) ** n * special.poch(b, n) / special.factorial(n)
    return (1 + np.exp(-z)) ** b * (signed * each).sum(axis=0)


@pytest.mark.parametrize("b", [1e-8, 0.01, 0.3, 1, 2.7, 6.5])
@pytest.mark.parametrize("z", [0, 5])
def test_the_whole_distribution_is_right_into_both_tails(b, z):
    draws = bl.sample_polya_gamma(b, z, size=200_000, seed=5)
    probs = np.array([1e-3, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999])
    found = distribution_function(np.quantile(draws, probs), b, z)
    assert (abs(found - probs) < 5 * np.sqrt(probs * (1 - probs) / len(draws))).all()


def test_jump_weight_is_right_and_under_its_envelope():
    x = np.geomspace(1e-4, 10, 5000)
    k = np.arange(1, 200)[:, None]
    series = np.exp(-2 * np.pi**2 * k * (k - 1) * x).sum(axis=0)
    weight = pg._jump_weight(x)
    assert np.allclose(weight, (np.sqrt(8 * np.pi * x) * series - 1) / x, rtol=1e-10)
    assert weight.min() > 0
    assert 6.3 < weight.max() < pg.JUMP_ENVELOPE


def series_error(b, z):
    """Bound the error in any value of the distribution function, by Gil-Pelaez."""
    head, mean, variance = pg._split_series(np.array([z]))
    t = np.geomspace(0.01, 1000, 1500) / np.sqrt(bl.polya_gamma_variance(b, z))
    root = np.sqrt(z**2 - 2j * t)
    exact = (z - root) / 2 + np.log1p(np.exp(-z)) - special.log1p(np.exp(-root))
    ours = -special.log1p(-1j * t * head).sum(axis=0)
    ours -= mean**2 / variance * special.log1p(-1j * t * variance / mean)
    return np.trapezoid(abs(np.exp(b * exact) - np.exp(b * ours)), np.log(t)) / np.pi


@pytest.mark.parametrize(
    ("tilts", "bound"), [((0, 2, 5), 3e-9), ((10, 20), 5e-7), ((30, 34.2, 39), 4e-6)]
)
def test_the_series_keeps_its_documented_error(tilts, bound):
    for z in tilts:
        least = max(most_exact_b(z), math.exp(z - pg.FAR_TILT))
        assert max(series_error(b, z) for b in least * np.array([1, 3, 100])) < bound


def test_a_mixed_array_sends_each_draw_to_its_own_cell():
    b = np.array([[0.4, 1, 30], [2, 500, 3.5]]).T  # transposed, so not contiguous
    z = np.array([[0, -300, 2], [1, 90, -8]]).T
    for shapes, tilts in ((b, z), (np.ceil(b).clip(1, 5), z.clip(-9, 9))):
        draws = bl.sample_polya_gamma(shapes, tilts, size=(30_000, 3, 2), seed=6)
        for cell in np.ndindex(b.shape):
            check_draws(draws[:, *cell], shapes[cell], tilts[cell])


@pytest.mark.parametrize("b", [1, 2.5, 80])
def test_draws_are_independent_and_follow_the_seed(b):
    rng = np.random.default_rng(7)
    first, second = (bl.sample_polya_gamma(b, np.ones(20_000), seed=rng) for _ in "ab")
    assert np.array_equal(first, bl.sample_polya_gamma(b, -1, size=20_000, seed=7))
    for x, y in ((first, second), (first[1:], first[:-1])):
        assert abs(stats.spearmanr(x, y).statistic) < 5 / math.sqrt(len(x))


@pytest.mark.parametrize("b", [1, 2.5])
def test_shapes_broadcast(b):
    assert isinstance(bl.sample_polya_gamma(b, 0), float)
    assert bl.sample_polya_gamma([b], 0).shape == (1,)
    assert bl.sample_polya_gamma([[b], [b]], [0, 1, 2]).shape == (2, 3)
    assert bl.sample_polya_gamma(b, []).shape == (0,)
    with pytest.raises(ValueError, match="broadcast"):
        bl.sample_polya_gamma([b, b], [0, 1, 2])
    with pytest.raises(ValueError, match="broadcast"):
        bl.sample_polya_gamma([b, b], 0, size=3)


def test_the_ends_of_the_floating_point_range():
    b = np.array([[5e-324], [1e-200], [1e-5], [1], [1e30], [1.7e308]])
    z = np.array([0, 5e-324, 1, -700, 1e155, 1.7e308])
    draws = bl.sample_polya_gamma(b, z, seed=8)
    assert (np.isfinite(draws) & (draws > 0)).all()
    assert np.allclose(draws[-2:], bl.polya_gamma_mean(b[-2:], z), rtol=1e-12, atol=0)


@pytest.mark.parametrize(("b", "z"), [(0.5, 0), (5.5, 0), (1e12, 0), (1e12, 1e4)])
def test_the_random_numbers_used_stay_bounded_as_b_grows(b, z):
    rng = np.random.Generator(np.random.Philox(9))
    bl.sample_polya_gamma(b, z, size=1000, seed=rng)
    used = 4 * rng.bit_generator.state["state"]["counter"][0]
    assert 1 < used / 1000 < 40


@pytest.mark.parametrize(
    "function", [bl.sample_polya_gamma, bl.polya_gamma_mean, bl.polya_gamma_variance]
)
def test_bad_parameters_are_refused(function):
    for b in (0, -1, np.nan, np.inf, [1, 0], [1, np.nan]):
        with pytest.raises(ValueError, match="b must be positive and finite"):
            function(b, 0)
    for b, z in itertools.product((1, 2.5), (np.nan, np.inf, -np.inf, [0, np.nan])):
        with pytest.raises(ValueError, match="z must be finite"):
            function(b, z)


@pytest.mark.parametrize("t", [-1, np.nan, np.inf])
def test_the_transform_refuses_a_bad_argument(t):
    with pytest.raises(ValueError, match="t must be finite and at least 0"):
        bl.polya_gamma_laplace_transform(1, 0, t)
