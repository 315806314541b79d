"""The Gibbs sweep, and the normal conditionals of regression (chapters 9 and 13)."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrs

from bayeslab.core.chains import Statistics
from bayeslab.core.types import Array

type Values = dict[str, Any]
"""The current value of every unknown, by name."""
type Conditional = Callable[[np.random.Generator, Values], Any]
"""Draws one unknown, given the current values of all the others."""


def gibbs_sweep(
    rng: np.random.Generator, state: Values, conditionals: Mapping[str, Conditional]
) -> tuple[Values, Statistics]:
    """Redraw each unknown in turn, given the newest values of all the others.

    `state` maps names to values, and `conditionals` maps them to `draw(rng, state)`.
    Return the new state, and an empty dict of statistics.

    >>> import numpy as np
    >>> import bayeslab as bl
    >>> conditionals = {"x": lambda rng, s: s["y"] + 1, "y": lambda rng, s: 2 * s["x"]}
    >>> bl.gibbs_sweep(np.random.default_rng(), {"x": 0, "y": 0}, conditionals)
    ({'x': 1, 'y': 2}, {})
    """
    state = dict(state)
    for name, draw in conditionals.items():
        state[name] = draw(rng, state)
    return state, {}


def draw_normal(rng: np.random.Generator, precision: Array, linear: Array) -> Array:
    """Return a normal draw with this `precision`, given `linear` = precision @ mean.

    The shapes are (d, d) and (d,), or (chain, d, d) and (chain, d) for many at once.

    `rng` is a NumPy generator.

    >>> import numpy as np
    >>> import bayeslab as bl
    >>> precision, linear = 1e12 * np.eye(2), np.array([3e12, 5e12])
    >>> bl.draw_normal(np.random.default_rng(1), precision, linear).round(3)
    array([3., 5.])
    """
    root = np.linalg.cholesky(precision)  # precision = root @ root.T
    if np.shape(linear) != root.shape[:-1]:
        raise ValueError(f"linear needs shape {root.shape[:-1]} to match precision.")
    draws = linear + np.matvec(root, rng.standard_normal(root.shape[:-1]))
    for i in np.ndindex(root.shape[:-2]):
        # Solve precision @ x = draws[i], as two triangular systems.
        draws[i], _ = dpotrs(root[i].T, draws[i])
    return draws


def beta_conditional(
    omega: Array,
    X: Array,
    kappa: Array,
    offset: Any,
    prior_mean: Array,
    prior_sd: Array,
) -> tuple[Array, Array]:
    """Return the precision of beta given omega, and that precision times its mean."""
    prior_precision = np.ones(X.shape[1]) / prior_sd**2
    precision = X.T @ (omega[..., None] * X) + np.diag(prior_precision)
    linear = (kappa - omega * offset) @ X + prior_precision * prior_mean
    return precision, linear
