"""A regression's gradient in whitened coordinates, as quick as NumPy can make it.

HMC uses it only to steer, and accepts by the true density. So it may be worked in
single precision, and may soften walls that are too sharp for any step.
"""

import math

import numpy as np
from scipy import special

from bayeslab.core.types import Array, Gradient
from bayeslab.regression.model import Model
from bayeslab.whitening import Shape

MAX_SINGLE_PRECISION_B = 1e7
"""Single precision is good for seven figures of the counts."""
MAX_STEEPNESS = 200
"""The most that log-odds may change per sd of the shape, as far as the force knows."""


def force_on(model: Model, shape: Shape) -> Gradient:
    """Return nearly the gradient of the log posterior, in the shape's coordinates."""
    likelihood, centre, axes = model.likelihood, shape.centre, shape.axes
    # Unless r is inferred, the part of b that this multiplies is zero.
    high_log_r = min(centre[-1] + 3 * shape.sd[-1], 100)
    if likelihood.total_b @ [1, math.exp(high_log_r)] > MAX_SINGLE_PRECISION_B:
        return lambda z: model.gradient(shape.place(z)).dot(axes)

    design = np.vstack([block.design for block in likelihood.blocks])
    b = np.hstack([block.row_b for block in likelihood.blocks])
    along = design[:, :-1] @ axes
    gentler = np.maximum(np.linalg.norm(along, axis=1) / MAX_STEEPNESS, 1)
    along, psi = along / gentler[:, None], design @ np.append(centre, 1) / gentler
    scaled = axes / model.prior_sd[:, None]
    constant = likelihood.y_design[:-1] @ axes
    constant += (model.prior_mean - centre) / model.prior_sd @ scaled
    (precision,) = _single(scaled.T @ scaled)
    if likelihood.infers_r:
        pull = _pull_with_r(along, psi, b, model, shape)
    else:
        pull, constant = _pull(along, psi, b[0]), constant - b[0] @ along / 2

    def force(z: Array) -> Array:
        z = z.astype(np.float32)
        return constant - (pull(z) + z.dot(precision)).astype(float)

    return force


def _pull(along: Array, psi: Array, b: Array) -> Gradient:
    """Sum b (logistic(psi) - 1/2) along each row. That is b tanh(psi / 2) / 2."""
    to_rows, half_psi, from_rows = _single(along.T / 2, psi / 2, b[:, None] * along / 2)
    return lambda z: np.tanh(z.dot(to_rows) + half_psi).dot(from_rows)


def _pull_with_r(
    along: Array, psi: Array, b: Array, model: Model, shape: Shape
) -> Gradient:
    """Sum b logistic(psi) along each row, and take log r as one row more."""
    along, psi = np.vstack([along, shape.axes[-1]]), np.append(psi, shape.centre[-1])
    to_rows, psi, from_rows, fixed, per_r = _single(
        along.T, psi, along, *np.pad(b, [(0, 0), (0, 1)])
    )
    counts = np.append(model.likelihood.counts, 0.0)
    repeats = np.append(model.likelihood.repeats, -float(len(model.X)))

    def pull(z: Array) -> Array:
        odds = np.exp(np.minimum(z.dot(to_rows) + psi, 80))  # float32 ends at e^88
        r, totals = odds[:, -1:], odds + 1
        loads = odds / totals * (fixed + r * per_r)
        by_r = np.log(totals).dot(per_r) - special.digamma(counts + r).dot(repeats)
        loads[:, -1] = odds[:, -1] * by_r
        return loads.dot(from_rows)

    return pull


def _single(*arrays: Array) -> list[Array]:
    return [np.ascontiguousarray(array, np.float32) for array in arrays]
