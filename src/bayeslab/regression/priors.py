"""Priors on the coefficients. docs/regression-priors.md explains the default."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from bayeslab.core.types import Array
from bayeslab.exact import log_kernel
from bayeslab.laplace import MAX_NEWTON_STEPS, line_search
from bayeslab.regression.families import Family, NegativeBinomial
from bayeslab.regression.fast.likelihood import slices

SLOPE_SD, LEVEL_SD = 2.5, 5.0
"""Of the effect of one unit of spread, and of the linear predictor at the means."""
ENTANGLED, CRAMPED = 4.0, 2.0
"""How many times too narrow the prior may be, judged by X alone and at a trial fit."""
MAX_WIDENINGS, BLOCK_ROWS, ROUNDING = 30, 2048, 4e-15
LARGEST_SCALE = 1e100
"""Variances of larger columns, or of their coefficients, may overflow."""


class Prior(NamedTuple):
    """Independent normals on working coefficients g, where beta = to_raw @ g."""

    mean: Array
    sd: Array | float
    to_raw: Array
    kind: str


def prior_for(X: Array, names: list[str], family: Family, mean: Any, sd: Any) -> Prior:
    """Return N(mean, sd^2) on each coefficient, or the default if sd is None."""
    for name, size in zip(names, np.maximum(X.max(0), -X.min(0)), strict=True):
        if size > LARGEST_SCALE or 0 < size < 1 / LARGEST_SCALE:
            raise ValueError(
                f"The term {name} has values of size {size:.0e}, outside the range "
                "1e-100 to 1e100. Change its units."
            )
    means = _one_a_term("prior_mean", mean, names)
    if sd is None:
        return default_prior(X, family, means)
    sds = _one_a_term("prior_sd", sd, names)
    if not ((sds >= 1 / LARGEST_SCALE) & (sds <= LARGEST_SCALE)).all():
        raise ValueError(f"prior_sd must be positive, from 1e-100 to 1e100, not {sd}.")
    return Prior(means, sds, np.eye(len(sds)), "given")


def default_prior(X: Array, family: Family, mean: Array) -> Prior:
    """Return a weak prior on standardised columns, widened where it cramps the data."""
    weights = np.ones(len(X)) * getattr(family, "trials", 1)
    seen, unseen = directions(X, weights)
    # The level is the intercept, or else columns that sum to one, as in "0 + g + x".
    level = (ones := (X == 1).all(axis=0)) & (ones.cumsum() == 1)
    level = level if level.any() else weights @ X @ seen @ seen.T > 0.5
    level &= np.abs(X @ level - 1).max() < 1e-12
    centre, spread, median, typical = np.array([_scales(x, level.any()) for x in X.T]).T
    to_raw, from_raw = _standardiser(centre, spread, level)
    mean = mean - level * (centre[~level] @ mean[~level])
    if isinstance(family, NegativeBinomial):  # rates have no natural zero
        log_exposure = np.logaddexp.reduce(family.log_exposure * weights)
        mean += level * (np.log(family.y.sum() + 0.5) - log_exposure)

    # A root turns standard normals into standardised coefficients.
    start, (room, errors) = np.eye(len(mean)), _room(X, weights, 0, seen)
    root = _widen(start, from_raw @ room, errors, from_raw @ unseen, ENTANGLED)
    # One far row inflates an sd, so trial fits may also go where the medians allow.
    reach = from_raw @ _standardiser(median, typical, level)[0]
    # The first trial is all but maximum likelihood, and is enough if that is precise.
    for slack in [1e6] + [1] * MAX_WIDENINGS:
        trial_root = slack * to_raw @ np.linalg.qr(np.vstack([root.T, reach.T]), "r").T
        weights, shifts = _trial_fit(X, family, mean, trial_root)
        seen, unseen = directions(X, weights)
        (room, errors), previous = _room(X, weights, shifts, seen), root
        root = _widen(root, from_raw @ room, errors, from_raw @ unseen, CRAMPED)
        if (errors < 1).sum() == len(mean) if slack > 1 else root is previous:
            break
    kind = "default" if root is start else "widened"
    return Prior(np.linalg.solve(root, from_raw @ mean), 1.0, to_raw @ root, kind)


def directions(X: Array, weights: Array) -> tuple[Array, Array]:
    """Return axes that whiten the weighted rows of X, and axes that move no row."""
    norms = np.hypot.reduce(R := _triangle(X, weights), initial=0) + ~R.any(axis=0)
    _, lengths, turn = np.linalg.svd(R / norms)
    axes = (turn / norms).T
    if lengths[-1] < 1e-10:  # perhaps mere rounding, which a second pass clears
        _, lengths, turn = np.linalg.svd(_triangle(X @ axes, weights))
        axes = axes @ turn.T
    rank = np.count_nonzero(lengths > ROUNDING * lengths[0])
    return axes[:, :rank] / lengths[:rank], axes[:, rank:]


def _room(X: Array, weights: Array, shifts: Any, axes: Array) -> tuple[Array, Array]:
    """Return steps that move informative rows by LEVEL_SD, and those rows' errors."""
    leverage = np.einsum("i,ij,ij->i", weights, Z := X @ axes, Z)
    # A row that only fits itself determines nothing, unless it holds many events.
    leverage /= np.maximum(1 - leverage / np.maximum(weights / 4, 1), 1e-6)
    leverage /= 1 + (shifts / LEVEL_SD) ** 2  # rows fitted far out need more room
    _, errors, turn = np.linalg.svd(_triangle(Z, leverage))
    return axes @ turn.T * LEVEL_SD / errors, errors


def _widen(root: Array, room: Array, errors: Array, unseen: Array, by: float) -> Array:
    """Stretch a prior wherever it is `by` times narrower than `room`, or more."""
    # What the data leave open (a repeated term, a rare level) keeps the prior it has.
    idle = np.linalg.qr(np.linalg.solve(root, unseen)).Q
    needed = (needed := np.linalg.solve(root, room)) - idle @ (idle.T @ needed)
    vague = (needed / np.linalg.norm(needed, axis=0))[:, errors > 1]
    size = np.maximum(np.linalg.norm(needed, axis=1, keepdims=True), 1)
    overlap = np.linalg.lstsq(vague / size, needed / size)[0].clip(-8, 8)
    # Room fades as the rows' linear predictors become less certain than +-1.
    needed = (needed - vague @ overlap * (errors < 1)) / np.hypot(1, errors**2)
    axes, ratios, _ = np.linalg.svd(needed, full_matrices=False)
    stretch = (ratios - 1) * (ratios > by)
    return root + root @ axes * stretch @ axes.T if stretch.any() else root


def _trial_fit(X: Array, family: Family, mean: Array, root: Array) -> tuple[Array, ...]:
    """Return each row's information at the mode, and its distance from the prior's."""
    b, offset = family.logistic_form(np.zeros(()))  # an inferred r is taken as 1
    y, start, z = family.y, X @ mean + offset, np.zeros(len(root))

    def height(z: Array) -> float:
        return log_kernel(start + X @ (root @ z), y, b - y).sum() - z @ z / 2

    reached = height(z)
    for _ in range(MAX_NEWTON_STEPS):
        shifts = X @ (root @ z)
        p, q = special.expit(start + shifts), special.expit(-start - shifts)
        R = np.vstack([_triangle(X, weights := b * p * q) @ root, np.eye(len(z))])
        axes = np.linalg.inv(np.linalg.qr(R, "r"))
        step = axes @ (((y * q - (b - y) * p) @ X @ root - z) @ axes)
        if (abs(X @ (root @ step)) < 0.3 + abs(shifts) / 1000).all():
            break
        z, reached = line_search(height, z, reached, step)
    return weights * (weights > ROUNDING), shifts


def _triangle(X: Array, weights: Array) -> Array:
    """Return R from the QR of weighted rows. X.T @ X would lose half the digits."""
    blocks = (X[at] * weights[at, None] ** 0.5 for at in slices(len(X), BLOCK_ROWS))
    return np.linalg.qr(np.vstack([np.linalg.qr(block, "r") for block in blocks]), "r")


def _scales(x: Array, centred: bool) -> tuple[float, ...]:
    """Return a column's centre and spread, and then the same by medians."""
    gaps = np.abs(x - (median := np.partition(x, len(x) // 2)[len(x) // 2]))
    if not len(gaps := gaps[gaps > ROUNDING * abs(median)]):
        return (median * centred, abs(median) or 1) * 2
    centre = x.mean() * centred
    # A rare level has a tiny sd, but that is no reason to expect a huge effect.
    spread = max(np.mean((x - centre) ** 2), np.mean(gaps**2) / 4) ** 0.5
    typical = 1.5 * np.partition(gaps, len(gaps) // 2)[len(gaps) // 2]
    return centre, spread, median * centred, max(typical, 1e-12 * spread)


def _standardiser(centre: Array, spread: Array, level: Array) -> tuple[Array, Array]:
    """Return the matrix that turns standard normals into beta, and its inverse."""
    sd = np.where(level, LEVEL_SD, SLOPE_SD / spread)
    shear, identity = np.outer(level, centre * ~level), np.eye(len(sd))
    return (identity - shear) * sd, (identity + shear) / sd[:, None]


def _one_a_term(keyword: str, value: Any, names: list[str]) -> Array:
    """Accept a number, a list in the order of the terms, or a dict by their names."""
    try:
        if hasattr(value, "keys") and not set(value.keys()) <= set(range(len(names))):
            in_full = set(value.keys()) == set(names)
            value = [value[name] for name in names] if in_full else value.keys()
        numbers = np.broadcast_to(np.asarray(value, dtype=float), len(names)).copy()
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise ValueError(
            f"{keyword} must be one finite number, or a list or dict with one for each "
            f"of the {len(names)} terms {names}."
        )
    return numbers
