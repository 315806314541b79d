"""A regression's gradient in whitened coordinates, as quick as NumPy can make it.

HMC uses it only to steer, and accepts by the true density. So it may be worked in
single precision, and may soften walls that are too sharp for any step.
"""

import math

import numpy as np
from scipy import special

from bayeslab.core.types import Array, Gradient
from bayeslab.regression.fast.likelihood import logistic_parts
from bayeslab.regression.fast.rows import Block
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

    parts = [_whitened_rows(block, shape) for block in likelihood.blocks]
    if likelihood.infers_r:  # log r is one row more, with a b of zero
        parts.append((axes[-1:].T, centre[-1:], np.zeros((2, 1))))
    to_rows, psi, (fixed, per_r) = (
        np.hstack(each, dtype=np.float32) for each in zip(*parts, strict=True)
    )
    scaled = axes / model.prior_sd[:, None]
    constant = likelihood.y_design[:-1] @ axes
    constant += (model.prior_mean - centre) / model.prior_sd @ scaled
    precision = (scaled.T @ scaled).astype(np.float32)
    from_rows = np.ascontiguousarray(to_rows.T)

    def force(z: Array) -> Array:
        z = z.astype(np.float32)
        chances, totals = logistic_parts(z.dot(to_rows) + psi)
        if likelihood.infers_r:
            r = chances[:, -1:] * totals[:, -1:]  # the odds in the last row
            loads = chances * (fixed + r * per_r)
            gammas = special.digamma(likelihood.counts + r).dot(likelihood.repeats)
            loads[:, -1] = r[:, 0] * (np.log(totals).dot(per_r) - gammas)
        else:
            loads = chances * fixed
        return constant - (loads.dot(from_rows) + z.dot(precision)).astype(float)

    return force


def _whitened_rows(block: Block, shape: Shape) -> tuple[Array, Array, Array]:
    """Return how z moves each row's psi, psi at the centre, and b: one column a row."""
    along = block.design[:, :-1] @ shape.axes
    gentler = np.maximum(np.linalg.norm(along, axis=1) / MAX_STEEPNESS, 1)
    psi = block.design @ np.append(shape.centre, 1)
    return (along.T / gentler).astype(np.float32, "C"), psi / gentler, block.row_b
