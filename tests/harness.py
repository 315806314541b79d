"""One test for every sampler: a few steps must leave exact draws exact, and move them.

Thousands of chains start from the target itself, so there is no convergence to wait
for, and the end points are independent.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from bayeslab.core.chains import positions_of
from bayeslab.core.rank_diagnostics import rhat_and_ess

LEVEL = 1e-5
"""Each comparison rejects a correct sampler this often."""


@dataclass(frozen=True)
class Target:
    """A 2-D density whose functions take one point or rows of them."""

    log_density: Callable
    gradient: Callable
    from_normal: Callable
    """Maps independent standard normals to exact draws."""
    to_normal: Callable
    """The inverse."""


ROOT = np.array([[1.0, 0.0], [1.2, 0.9]])
PRECISION = np.linalg.inv(ROOT @ ROOT.T)
CORRELATED_NORMAL = Target(
    log_density=lambda x: -np.sum(x @ PRECISION * x, axis=-1) / 2,
    gradient=lambda x: -x @ PRECISION,
    from_normal=lambda z: z @ ROOT.T,
    to_normal=lambda x: x @ np.linalg.inv(ROOT).T,
)

SHAPES = np.array([1.5, 4.0])
LOG_GAMMA = Target(
    log_density=lambda x: np.sum(SHAPES * x - np.exp(x), axis=-1),
    gradient=lambda x: SHAPES - np.exp(x),
    from_normal=lambda z: np.log(special.gammaincinv(SHAPES, special.ndtr(z))),
    to_normal=lambda x: special.ndtri(special.gammainc(SHAPES, np.exp(x))),
)

TARGETS = {"correlated normal": CORRELATED_NORMAL, "skewed": LOG_GAMMA}


def assert_invariant(step, make_state, target, points=20_000, steps=5, seed=0):
    """`make_state` turns (points, 2) positions into the state that `step` advances."""
    rng = np.random.default_rng(seed)
    start = target.from_normal(rng.standard_normal((points, 2)))
    state = make_state(start.copy())
    for _ in range(steps):
        state, _ = step(rng, state)
    end = positions_of(state)
    assert (end != start).all(axis=1).mean() > 0.5, "the points did not move"
    assert_standard_normal(target.to_normal(end))


def least_ess(draws):
    """Return the lowest bulk or tail ESS in (chain, draw, coordinate) draws."""
    return rhat_and_ess(np.moveaxis(draws, -1, 0))[1].min()


def assert_standard_normal(z):
    """Test that the rows of z are draws from N(0, I)."""
    count, dimension = z.shape
    radius = (z**2).sum(axis=1)
    total = stats.chi2(z.size)
    p_values = [
        *(
            stats.kstest(column, "norm").pvalue
            for column in [*z.T, z.sum(axis=1) / dimension**0.5]
        ),
        *2 * stats.norm.sf(np.abs(z.mean(axis=0)) * count**0.5),
        stats.kstest(radius, stats.chi2(dimension).cdf).pvalue,
        2 * min(total.cdf(radius.sum()), total.sf(radius.sum())),
    ]
    assert np.min(p_values) > LEVEL, (
        f"the distribution changed: p = {np.min(p_values):.1g}"
    )


def assert_geweke(draw_prior, draw_data, update, points=4000, sweeps=5, seed=0):
    """Geweke's joint test, run as many short independent chains.

    Alternating `draw_data(rng, theta)` with `update(rng, theta, data)` must leave
    `draw_prior(rng)`, a 1-D array, distributed as the prior.
    """
    rng = np.random.default_rng(seed)
    fresh = np.array([draw_prior(rng) for _ in range(10 * points)])
    start = np.array([draw_prior(rng) for _ in range(points)])
    end = start.copy()
    for theta in end:
        for _ in range(sweeps):
            theta[:] = update(rng, theta.copy(), draw_data(rng, theta))
    assert (end != start).any(axis=1).mean() > 0.5, "the points did not move"

    def features(theta):
        centred = (theta - np.median(fresh, axis=0)) / stats.iqr(fresh, axis=0)
        return np.column_stack(
            [centred, abs(centred), centred * np.roll(centred, 1, 1)]
        )

    p_values = stats.ks_2samp(features(end), features(fresh)).pvalue
    assert p_values.min() > LEVEL, f"the distribution changed: p = {p_values.min():.1g}"
