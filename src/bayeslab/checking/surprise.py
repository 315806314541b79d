"""How far an average lies from its target, allowing for skew.

Both measures are log likelihood ratios for one independent draw. For normal values
they are z**2 / 2, with z the gap in standard deviations. Unlike z, they stay right for
a rare event or a long tail.
"""

import numpy as np
from scipy import optimize

from bayeslab.core.types import Array

FEW = 25
"""More draws than this, however far out, have a standard error worth the name."""
STRETCHES = 8
"""A healthy run cut into this many parts has nearly independent extremes."""


def surprise_under(points: Array, mass: Array, average: float) -> float:
    """Return Chernoff's exponent for an average of draws from a known distribution."""
    points, mass = points[mass > 0], mass[mass > 0]
    gaps = (points - average) * np.sign(average - points @ mass)
    if not gaps.any():
        return 0.0
    gaps /= np.abs(gaps).max()
    if gaps.max() < 1e-9:  # the average is at the edge of the support, or past it
        with np.errstate(divide="ignore"):
            return float(-np.log(mass[gaps > -1e-9].sum()))

    def log_bound(log_tilt: float) -> float:
        return np.log(mass @ np.exp(np.exp(log_tilt) * gaps))

    steepest = np.log(100 / gaps.max())
    return -optimize.minimize_scalar(log_bound, bounds=(-20, steepest)).fun


def surprise_of_mean(values: Array, mean: float) -> float:
    """Return how hard values must be reweighted to have this mean (Owen 1988).

    This is empirical likelihood. A high value makes higher means plausible, and does
    nothing for lower ones, whereas it would widen a standard error on both sides.
    """
    gaps = (values.ravel() - mean) * (1 if values.mean() > mean else -1)
    if not gaps.min() < 0:
        return np.inf
    gaps /= -gaps.min()

    def log_ratio(log_tilt: float) -> float:
        return -np.log1p(np.exp(log_tilt) * gaps).mean()

    return -optimize.minimize_scalar(log_ratio, bounds=(-30, 0)).fun


def wild_value(values: Array, leap: float) -> float | None:
    """Return the farthest draw, if a few lie far beyond where the tail was heading.

    In a tail that falls like a power, the log distances from the median step outwards
    by a typical amount (Hill 1975). One step in exp(leap) is `leap` times as long.
    """
    flat = values.ravel()
    distances = np.abs(flat - np.median(flat))
    is_new = np.append(True, flat[1:] != flat[:-1])  # a rejection is no news
    moves = np.flatnonzero(is_new & (distances > 0))
    farthest = moves[np.argsort(-distances[moves])[: FEW + 100]]
    logs = np.log(distances[farthest])
    for count in range(1, min(FEW + 1, len(logs))):
        rest = logs[count:]
        # The step below the kth draw is 1 / k as long, if they came independently.
        visits = len(set(farthest[:count] * STRETCHES // flat.size))
        # A bounded or discrete tail has no steps, so credit it with a normal's.
        typical = max((rest.mean() - rest[-1]) / visits, 0.2)
        doubt = max(FEW / len(rest), 1) ** 0.5  # a rare event leaves little to go by
        if logs[count - 1] - rest[0] > leap * typical * doubt:
            return float(flat[farthest[0]])
    return None
