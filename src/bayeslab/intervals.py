"""Credible intervals of a known distribution, and their coverage (chapter 3)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, stats

from bayeslab.core.contracts import require_probability
from bayeslab.core.types import Array


def credible_interval(
    distribution: Any, prob: float = 0.95, kind: str = "eti"
) -> tuple[float, float]:
    """Return (low, high) holding `prob` of a frozen SciPy `distribution`.

    `kind` is "eti" for equal tails, or "hdi" for highest density.

    >>> from scipy import stats
    >>> import bayeslab as bl
    >>> low, high = bl.credible_interval(stats.beta(8, 13), kind="hdi")
    >>> print(f"{low:.3f} to {high:.3f}")
    0.184 to 0.584
    """
    _validate(distribution, prob, kind)
    below = (1 - prob) / 2 if kind == "eti" else shortest_tail(distribution, prob)
    low, high = distribution.ppf([below, below + prob])
    return float(low), float(high)


def shortest_tail(distribution: Any, prob: float) -> float:
    """Find how much probability lies below the highest-density interval."""

    def width(below: float) -> float:
        low, high = distribution.ppf([below, below + prob])
        return high - low

    search = optimize.minimize_scalar(
        width, bounds=(0, 1 - prob), options={"xatol": 1e-12}
    )
    # The search never tries the ends, and a peak at an edge puts the answer there.
    below = min(0.0, 1 - prob, float(search.x), key=width)
    _require_one_piece(distribution, below, prob)
    return below


def binomial_coverage(intervals: ArrayLike, theta: ArrayLike) -> Array:
    """Return the chance that a rule's interval contains `theta`, if that is the truth.

    `intervals[k]` is the (low, high) that the rule reports after k successes, for
    k = 0, ..., n. `theta` is one probability or an array of them.

    >>> import bayeslab as bl
    >>> bl.binomial_coverage([(0, 0.6), (0.4, 1)], [0.25, 0.5]).round(2).tolist()
    [0.75, 1.0]
    """
    low, high = _as_intervals(intervals).T
    truth = _as_probabilities(theta)[..., None]  # the last axis runs over k
    n = len(low) - 1
    chance = stats.binom.pmf(np.arange(n + 1), n, truth)
    covered = (low <= truth) & (truth <= high)
    return (chance * covered).sum(axis=-1)


def _as_intervals(intervals: ArrayLike) -> Array:
    ends = np.asarray(intervals, dtype=float)
    if ends.shape[1:] != (2,) or len(ends) < 2 or not (ends[:, 0] <= ends[:, 1]).all():
        raise ValueError(
            "intervals must hold one (low, high), with low <= high, for each number "
            "of successes from 0 to n."
        )
    return ends


def _as_probabilities(theta: ArrayLike) -> Array:
    values = np.asarray(theta, dtype=float)
    if not ((values >= 0) & (values <= 1)).all():
        raise ValueError(f"theta must lie between 0 and 1, not {theta!r}.")
    return values


def _require_one_piece(distribution: Any, below: float, prob: float) -> None:
    levels = np.linspace(0, 1, 2001)[1:-1]
    heights = distribution.pdf(distribution.ppf(levels))
    beyond_ends = np.abs(levels - below - prob / 2) - prob / 2
    lowest_inside = heights[beyond_ends < -1e-6].min(initial=np.inf)
    if (heights[beyond_ends > 1e-6] > 1.001 * lowest_inside).any():
        raise ValueError(
            "The highest-density region is not one interval: the density is U-shaped "
            'or has several peaks. Use kind="eti", and plot the density.'
        )


def is_frozen(distribution: Any) -> bool:
    """Say no to a bare family, such as stats.beta, whose shapes await values."""
    return hasattr(distribution, "ppf") and not getattr(distribution, "shapes", None)


def _validate(distribution: Any, prob: float, kind: str) -> None:
    if kind not in ("eti", "hdi"):
        raise ValueError(f'kind must be "eti" or "hdi", not {kind!r}.')
    require_probability("prob", prob)
    if not is_frozen(distribution) or np.size(distribution.ppf(0.5)) != 1:
        raise ValueError(
            "distribution must be one frozen SciPy distribution, such as "
            "stats.beta(8, 13) or grid.marginal(0). For draws, use az.eti or az.hdi."
        )
    if np.isnan(distribution.ppf(0.5)):
        raise ValueError("The distribution has invalid parameters: its median is NaN.")
    if kind == "hdi" and not hasattr(distribution, "pdf"):
        raise ValueError('A discrete distribution has no density. Use kind="eti".')
