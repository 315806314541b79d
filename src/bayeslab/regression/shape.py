"""Refitting a regression's shape, which starts as the Laplace approximation.

A poor fit makes a sampler slow, never wrong.
"""

import numpy as np

from bayeslab.core.types import Array
from bayeslab.regression.model import Model
from bayeslab.whitening import Shape, fit_to_draws, sampling_noise

CURVATURE_POINTS = 64
"""At how many of the draws the derivatives are averaged."""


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
    fitted = fit_to_draws(fitted, draws, weights, correlation_time)

    # A Newton step from the points finds a nearly normal posterior's mean precisely.
    newton = points.mean(axis=0) + quadratic.axes @ quadratic.slopes
    noise = sampling_noise(model.dimension, weights)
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
