"""Draws from the Pólya-Gamma distribution PG(b, z), for any b and z (chapter 12).

docs/polya-gamma.md derives each method and bounds its error. The private functions
take flat arrays, and z stands for |z| in them.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from polyagamma import random_polyagamma

from bayeslab.core.contracts import as_generator
from bayeslab.core.types import Array, Seed
from bayeslab.polya_gamma_moments import (
    as_parameters,
    polya_gamma_mean,
    polya_gamma_variance,
)

DEVROYE_MAX_B = 6
"""Devroye's method adds up b draws, so past this the other methods are quicker."""
DEVROYE_MAX_Z = 40
"""Well short of 177, where the library's version of the method goes wrong."""
JUMP_ENVELOPE = 6.4
"""An upper bound on `_jump_weight`, whose maximum is a little over 6.3."""
MAX_JUMPS = 6
"""The most proposed jumps that an exact draw may cost, on average."""
FAR_TILT = 30
"""Past |z| = FAR_TILT + log b, one draw in exp(FAR_TILT) is not inverse Gaussian."""
SERIES_TERMS = 16
BLOCK = 2**13
"""Draws made at once, which keeps the work arrays in the processor's cache."""


def sample_polya_gamma(
    b: ArrayLike,
    z: ArrayLike,
    *,
    size: int | tuple[int, ...] | None = None,
    seed: Seed = None,
) -> Array:
    """Draw from PG(b, z) for any b > 0 and finite z, at a bounded cost for each draw.

    The shape `b` and the tilt `z` are broadcast against each other, and to `size` if it
    is given, and the result has that shape. `seed` makes it repeatable.

    >>> import bayeslab as bl
    >>> bl.sample_polya_gamma([1, 2.5, 1000], [[0], [-300]], seed=1).shape
    (2, 3)
    >>> print(bl.sample_polya_gamma(2.7, 0, size=100_000, seed=1).mean().round(1))
    0.7
    """
    b, z = np.asarray(b, dtype=float), np.abs(np.asarray(z, dtype=float))
    rng = as_generator(seed)
    shape = np.broadcast(b, z).shape if size is None else size
    # The order in which the library fills an array depends on the arguments' layout.
    flat_b, flat_z = _flattened(b, shape), _flattened(z, shape)
    if flat_z.size and _suits_devroye(b, z):
        draws = random_polyagamma(
            flat_b, flat_z, method="devroye", disable_checks=True, random_state=rng
        )
    else:
        as_parameters(b, z)  # refuses bad input
        draws = np.empty(flat_z.size)
        for first in range(0, draws.size, BLOCK):
            block = slice(first, first + BLOCK)
            draws[block] = _by_region(rng, flat_b[block], flat_z[block])
    return draws.reshape(shape)[()]


def _flattened(values: Array, shape: int | tuple[int, ...]) -> Array:
    return (values if values.shape == shape else np.full(shape, values)).ravel()


def _suits_devroye(b: Array, z: Array) -> bool:
    """Say no to bad input too, since a NaN would hang the library."""
    if not z.max() <= DEVROYE_MAX_Z:
        return False
    return bool((b == 1).all() or (b == b.round().clip(1, DEVROYE_MAX_B)).all())


def _by_region(rng: np.random.Generator, b: Array, z: Array) -> Array:
    """Give each (b, z) to the exact method if that is cheap, or else to another."""
    draws = np.empty(len(b))
    # At extreme b or z, intermediate infinities lead to the right limits.
    with np.errstate(over="ignore", under="ignore", divide="ignore"):
        exact = _proposed_jumps(b, _raised_tilt(z)) <= MAX_JUMPS
        far = z > FAR_TILT + np.log(b)
        for method, chosen in (
            (_with_jumps, exact),
            (_inverse_gaussian, ~exact & far),
            (_gamma_series, ~exact & ~far),
        ):
            if chosen.any():
                draws[chosen] = method(rng, b[chosen], z[chosen])
    # A draw is about b**2 when b is tiny, and must stay positive if that underflows.
    return np.maximum(draws, np.finfo(float).tiny)


def _with_jumps(rng: np.random.Generator, b: Array, z: Array) -> Array:
    """Draw exactly: PG(b, z) is an inverse Gaussian plus a Poisson number of jumps."""
    tilt = _raised_tilt(z)
    owner = np.repeat(np.arange(len(b)), rng.poisson(_proposed_jumps(b, tilt)))
    jumps = (rng.standard_normal(len(owner)) / tilt[owner]) ** 2
    kept = JUMP_ENVELOPE * rng.random(len(owner)) < _jump_weight(jumps)
    total = np.bincount(owner, weights=jumps * kept, minlength=len(b))
    return _inverse_gaussian(rng, b, tilt) + total


def _raised_tilt(z: Array) -> Array:
    return np.hypot(z, math.pi)


def _proposed_jumps(b: Array, tilt: Array) -> Array:
    return JUMP_ENVELOPE / 2 * (b / tilt)


def _jump_weight(x: Array) -> Array:
    """Return (θ(x) exp(π²x / 2) - 1) / x, where θ(x) = Σ (-1)**n exp(-n² / 2x).

    θ has two series. Each reaches rounding error on its side of x = 1 / 2π.
    """
    x = np.maximum(x, 1e-3 * np.finfo(float).eps)  # the limit at 0
    growth = np.expm1(math.pi**2 / 2 * x)
    # Exponents are capped because underflow is slow, and changes nothing here.
    q = np.exp(-np.minimum(0.5 / x, 70))
    q_cubed = q * q * q
    small = growth - 2 * (growth + 1) * q * (1 - q_cubed * (1 - q_cubed * q * q))
    p = np.exp(-np.minimum(4 * math.pi**2 * x, 70))
    large = np.sqrt(8 * math.pi * x) * (1 + p + p * p * p) - 1
    return np.where(x < 1 / (2 * math.pi), small, large) / x


def _inverse_gaussian(rng: np.random.Generator, b: Array, z: Array) -> Array:
    """Draw an inverse Gaussian with mean b / 2z and shape b² / 4.

    This is the method of Michael, Schucany and Haas (1976). NumPy's `wald` subtracts
    nearly equal numbers when b z is small, and can return 0.
    """
    spread = rng.standard_normal(len(b)) ** 2 / (b * z)
    factor = 1 + spread + np.sqrt(spread) * np.sqrt(spread + 2)
    above = rng.random(len(b)) < 1 / (1 + factor)
    return b / z / 2 * np.where(above, factor, 1 / factor)


def _gamma_series(rng: np.random.Generator, b: Array, z: Array) -> Array:
    """Sum the first terms of the gamma series, and one gamma in place of the rest."""
    weights, rest_mean, rest_variance = _split_series(z)
    head = (weights * rng.standard_gamma(b, size=weights.shape)).sum(axis=0)
    # The cap averts an overflow, long after the spread has sunk below rounding error.
    shape = np.minimum(b * rest_mean**2 / rest_variance, 1e100)
    return head + b * rest_mean * (rng.standard_gamma(shape) / shape)


def _split_series(z: Array) -> tuple[Array, Array, Array]:
    """Return the first weights, and the mean and variance of the rest when b = 1."""
    k = np.arange(1, SERIES_TERMS + 1)[:, None]
    weights = 1 / (2 * math.pi**2 * (k - 0.5) ** 2 + z**2 / 2)
    rest_mean = polya_gamma_mean(1, z) - weights.sum(axis=0)
    rest_variance = polya_gamma_variance(1, z) - (weights**2).sum(axis=0)
    return weights, rest_mean, rest_variance
