"""Exact summaries of the Pólya-Gamma distribution PG(b, z) (chapter 12)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bayeslab.core.types import Array

_SINH_TAYLOR = [1 / math.factorial(2 * j + 3) for j in reversed(range(7))]
"""(sinh z - z) / z**3 as a polynomial in z**2, good to rounding error below 0.5."""


def polya_gamma_mean(b: ArrayLike, z: ArrayLike) -> Array:
    """Return the mean of PG(b, z), which is b tanh(z / 2) / (2z).

    `b` is the shape and `z` the tilt. They are broadcast against each other.

    >>> import bayeslab as bl
    >>> bl.polya_gamma_mean(1, [0, 2]).round(4)
    array([0.25  , 0.1904])
    """
    b, z = as_parameters(b, z)
    z = np.maximum(z, 1e-100)  # the limit at 0, without dividing by it
    return b * (np.tanh(z / 2) / z / 2)


def polya_gamma_variance(b: ArrayLike, z: ArrayLike) -> Array:
    """Return the variance of PG(b, z), which is b (sinh z - z) / (4z³ cosh²(z / 2)).

    `b` is the shape and `z` the tilt. They are broadcast against each other.

    >>> import bayeslab as bl
    >>> bl.polya_gamma_variance(24, [0, 2]).round(4)
    array([1.    , 0.5124])
    """
    b, z = as_parameters(b, z)
    decay = np.exp(-z)
    sech_squared = 4 * decay / (1 + decay) ** 2
    # As written, the formula cancels near 0 and overflows far from it.
    near, far = np.minimum(z, 0.5), np.maximum(z, 0.5)
    series = np.polyval(_SINH_TAYLOR, near**2) * sech_squared
    closed = (2 * np.tanh(far / 2) / far - sech_squared) / far / far
    return b * np.where(z < 0.5, series, closed) / 4


def polya_gamma_laplace_transform(b: ArrayLike, z: ArrayLike, t: ArrayLike) -> Array:
    """Return E[exp(-t ω)] for ω ~ PG(b, z) and t >= 0.

    This is (cosh(z / 2) / cosh(sqrt(z² + 2t) / 2))**b.

    `b` is the shape and `z` the tilt. They and `t` are broadcast against each other.

    >>> import bayeslab as bl
    >>> bl.polya_gamma_laplace_transform(1, 0, [0, 2]).round(4)
    array([1.    , 0.6481])
    """
    b, z = as_parameters(b, z)
    t = np.asarray(t, dtype=float)
    if not (np.isfinite(t) & (t >= 0)).all():
        raise ValueError(f"t must be finite and at least 0, not {t}.")
    root = np.hypot(z, math.sqrt(2) * np.sqrt(t))
    half_gap = t / 2 / np.maximum(root / 2 + z / 2, 1e-300)  # (root - z) / 2
    far = half_gap + np.log1p(np.exp(-root)) - np.log1p(np.exp(-z))
    # That cancels when the gap is small, and a large b magnifies the error, so there
    # we expand cosh(z / 2 + gap) / cosh(z / 2).
    gap = np.minimum(half_gap, 1)
    near = np.log1p(2 * np.sinh(gap / 2) ** 2 + np.tanh(z / 2) * np.sinh(gap))
    with np.errstate(over="ignore"):  # an infinite exponent rightly gives 0
        return np.exp(-b * np.where(half_gap < 1, near, far))


def as_parameters(b: ArrayLike, z: ArrayLike) -> tuple[Array, Array]:
    """Return b and |z| as arrays, since the sign of z makes no difference."""
    b, z = np.asarray(b, dtype=float), np.asarray(z, dtype=float)
    allowed = np.isfinite(b) & (b > 0)
    if not allowed.all():
        raise ValueError(
            f"b must be positive and finite, not {b[~allowed][0]}. In a regression, "
            "leave out any row with no trials."
        )
    if not np.isfinite(z).all():
        raise ValueError(
            f"z must be finite, not {z[~np.isfinite(z)][0]}. In a regression, look for "
            "missing values or an overflow in the linear predictor."
        )
    return b, np.abs(z)
