"""A normal distribution fitted to the posterior, for a sampler to take its shape from.

It starts as the Laplace approximation and is refitted to pilot draws. A poor fit makes
a sampler slow, never wrong.
"""

import math
from typing import NamedTuple

import numpy as np

from bayeslab.core.types import Array
from bayeslab.regression.model import Model

CURVATURE_POINTS = 64
"""At how many of the draws the derivatives are averaged."""


class Shape(NamedTuple):
    """N(centre, axes @ axes.T)."""

    centre: Array
    axes: Array

    def place(self, z: Array) -> Array:
        """Map whitened coordinates, one point a row, to positions."""
        return self.centre + z.dot(self.axes.T)

    def whiten(self, positions: Array) -> Array:
        """Map positions to the coordinates in which this is a standard normal."""
        return np.linalg.solve(self.axes, (positions - self.centre).T).T

    def stretched(self, coordinate: int, factor: float) -> "Shape":
        """Widen one coordinate, leaving the others as they were given its value."""
        unit = self.axes[coordinate] / np.linalg.norm(self.axes[coordinate])
        return self._replace(
            axes=self.axes + (factor - 1) * np.outer(self.axes @ unit, unit)
        )


def refit(
    rng: np.random.Generator,
    model: Model,
    shape: Shape,
    draws: Array,
    weights: Array | None = None,
    correlation_time: float = 1,
) -> Shape:
    """Fit weighted draws from the posterior, trusting them only beyond their noise.

    A covariance needs many draws for each dimension, but an average curvature needs
    few, and for a normal posterior they say the same. So curvature comes first, and
    the draws overrule it where they clearly disagree.
    """
    draws = draws.reshape(-1, model.dimension)
    weights = np.full(len(draws), 1 / len(draws)) if weights is None else weights
    points = draws[rng.choice(len(draws), CURVATURE_POINTS, p=weights)]
    quadratic = model.expand(points, shape.axes)
    fitted = Shape(weights @ draws, quadratic.axes)
    z = fitted.whiten(draws)
    variances, rotation = np.linalg.eigh(z.T @ (weights[:, None] * z))

    # Chance alone spreads sample sds over 1 +- noise (Marchenko and Pastur 1967).
    noise = math.sqrt((model.dimension + 2) * (weights @ weights))
    # Correlated draws are noisier. They also understate the spread, so a shape that
    # looks too wide needs stronger evidence than one that looks too narrow.
    lowest = 1 - 1.5 * noise * correlation_time**0.5
    highest = 1 + 1.2 * noise * min(correlation_time, 3) ** 0.5
    sds = np.sqrt(np.maximum(variances, 1e-4))
    sds[(lowest < sds) & (sds < highest)] = 1
    fitted = Shape(fitted.centre, quadratic.axes @ rotation * sds)

    # A Newton step from the points finds a nearly normal posterior's mean precisely.
    newton = points.mean(axis=0) + quadratic.axes @ quadratic.slopes
    agrees = np.linalg.norm(fitted.whiten(newton)) < 1.3 * noise
    return Shape(newton, fitted.axes) if agrees else fitted


def lag_correlations(draws: Array) -> Array:
    """Return how alike each parameter's neighbouring draws are, in value or spread."""
    gaps = draws - draws.mean(axis=(0, 1))
    squares = gaps**2
    squares -= squares.mean(axis=(0, 1))
    correlations = [
        np.einsum("cdp,cdp->p", x[:, 1:], x[:, :-1])
        / np.einsum("cdp,cdp->p", x[:, 1:], x[:, 1:])
        for x in (gaps, squares)
    ]
    # A parameter that never moved gives NaN.
    return np.fmin(np.maximum(*correlations), 0.99).clip(0)
