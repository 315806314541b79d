"""A regression's gradient in whitened coordinates, as quick as NumPy can make it.

HMC uses it only to steer, and accepts by the true density. So it may be worked in
single precision, and may soften walls that are too sharp for any step.
"""

import math

import numpy as np
from scipy import special

from bayeslab.core.types import Array, Gradient
from bayeslab.regression.fast.likelihood import MAX_PSI, row_slopes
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

    blocks = likelihood.blocks
    along = np.vstack([block.design[:, :-1] @ axes for block in blocks])
    psi = np.hstack([block.design @ np.append(centre, 1) for block in blocks])
    b = np.hstack([block.row_b for block in blocks])
    gentler = np.maximum(np.sqrt(np.vecdot(along, along)) / MAX_STEEPNESS, 1)
    along /= gentler[:, None]
    psi /= gentler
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
    to_rows, half_psi, from_rows = _single(along.T, psi / 2, along)
    to_rows /= 2
    from_rows *= b[:, None] / 2
    return lambda z: np.tanh(z.dot(to_rows) + half_psi).dot(from_rows)


def _pull_with_r(
    along: Array, psi: Array, b: Array, model: Model, shape: Shape
) -> Gradient:
    """Sum b logistic(psi) along each row, and take log r as one row more."""
    along, psi = np.vstack([along, shape.axes[-1]]), np.append(psi, shape.centre[-1])
    to_rows, psi, from_rows, fixed, per_r = _single(
        along.T, psi, along, *np.pad(b, [(0, 0), (0, 1)])
    )
    counts, repeats = model.likelihood.counts, model.likelihood.repeats

    def pull(z: Array) -> Array:
        log_odds = z.dot(to_rows) + psi
        r = np.exp(np.minimum(log_odds[:, -1:], MAX_PSI))
        loads, in_r = row_slopes(log_odds, fixed, per_r, r)
        loads[:, -1] = r[:, 0] * (in_r - special.digamma(counts + r).dot(repeats))
        return loads.dot(from_rows)

    return pull


def _single(*arrays: Array) -> list[Array]:
    return [np.ascontiguousarray(array, np.float32) for array in arrays]
