"""Checks that hold draws against an exact answer, within Monte Carlo error.

Wrong draws must not set their own tolerance. So a check compares summaries that no
single draw can move far, and looks at the farthest draws separately.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayeslab.checking.surprise import (
    STRETCHES,
    surprise_of_mean,
    surprise_under,
    wild_value,
)
from bayeslab.core.diagnostics import (
    MIN_ESS,
    USUALLY,
    convergence_problem,
    effective_size,
)
from bayeslab.core.types import Array
from bayeslab.grid import GridPosterior
from bayeslab.intervals import is_frozen

TOLERANCE = 5
"""A gap fails if it is as unlikely as this many standard errors of a normal."""
LEVELS = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
"""Probabilities are compared at these quantiles, and moments clipped at the ends."""
CELLS = 200
"""Draws are rounded to this many values, whose exact probabilities the CDF gives."""
LEAP = 10
"""A gap in a tail is wild if it is this many times the usual one."""


class Gap(NamedTuple):
    """An estimate beside its target."""

    surprise: float
    what: str
    value: float
    expected: float
    error: float


def check_posterior(draws: Any, exact: Any) -> None:
    """Raise AssertionError unless `draws` are healthy and come from `exact`.

    `draws` is a sampler's result with one variable, or an array of shape (draw,),
    (chain, draw) or (chain, draw, coordinate). `exact` is a frozen SciPy
    distribution, a list of them with one a coordinate, or a grid posterior. Each
    coordinate's mean and variance are compared, with the outer 1% of each tail
    clipped, then seven probabilities and the most extreme draws.

    >>> from scipy import stats
    >>> import bayeslab as bl
    >>> exact = stats.beta(8, 13)
    >>> bl.check_posterior(exact.rvs((4, 1000), random_state=1), exact)
    """
    marginals, values = _exact_marginals(exact), _as_draws(draws)
    if len(marginals) != values.shape[-1]:
        raise ValueError(
            f"The draws have {values.shape[-1]} coordinate(s) and the exact answer has "
            f"{len(marginals)}. Pass draws of shape (chain, draw, coordinate)."
        )
    for (name, chains), (marginal, cell_width) in zip(
        _named(values), marginals, strict=True
    ):
        cuts, discrete = marginal.ppf(LEVELS), hasattr(marginal, "pmf")
        usual = discrete and marginal.pmf(np.median(cuts)) > USUALLY
        _require_health(name, chains, np.median(cuts) if usual else None)
        # Half a step down parts a discrete quantile from the values below it.
        edges = _edges(np.append(cuts, cuts - 0.5) if discrete else cuts)
        below = marginal.cdf(np.nextafter(edges, np.inf))  # tiny draws underflow to 0
        mass = np.diff(below, prepend=0, append=1).clip(0)
        cells = np.searchsorted(edges, chains)
        gaps = []
        for what, scores in _summaries(name, edges, cuts, mass):
            value, size = scores[cells].mean(), _size(scores, cells)
            if what.startswith("The variance") and value < scores @ mass:
                # Spreading a grid's masses over their cells has added this much.
                value = min(value + cell_width**2 / 12, scores @ mass)
            gaps.append(_gap(what, scores, mass, [(value, size)]))
        _require_small(*gaps)
        if not cell_width:
            _require_plausible_extremes(name, chains, marginal)
        elif not np.array_equal(chains, chains.clip(*marginal.support())):
            _require_tame(name, chains, LEAP)  # a grid cannot say how rare they are


def check_mean(draws: Any, expected: ArrayLike) -> None:
    """Raise AssertionError unless healthy `draws` average to `expected`.

    `draws` takes any form that `check_posterior` accepts, and `expected` is the exact
    mean. For a probability, pass the draws of its indicator, such as `theta > 0.5`.

    >>> import numpy as np
    >>> import bayeslab as bl
    >>> theta = np.random.default_rng(1).uniform(size=(4, 1000))
    >>> bl.check_mean(theta > 0.75, 0.25)
    """
    values = _as_draws(draws)
    targets = np.broadcast_to(np.asarray(expected, dtype=float), values.shape[-1])
    for (name, chains), target in zip(_named(values), targets, strict=True):
        is_event = 0 < target < 1 and np.isin(chains, (0, 1)).all()
        _require_health(name, chains, round(target) if is_event else None)
        what, size = f"The mean of {name}", effective_size(chains)
        if is_event:
            mass = np.array([1 - target, target])
            gap = _gap(what, np.array([0.0, 1.0]), mass, [(chains.mean(), size)])
        else:
            _require_tame(name, chains, LEAP)
            surprise = size * surprise_of_mean(chains, target)
            error = chains.std() / math.sqrt(size)
            gap = Gap(surprise, what, chains.mean(), target, error)
        _require_small(gap)


def check_agreement(draws: Any, other: Any) -> None:
    """Raise AssertionError unless two healthy runs share each coordinate's shape.

    This is for posteriors with no exact answer, where a second sampler is the witness.
    It compares the same means, variances and probabilities as `check_posterior`.

    `draws` and `other` each take any form that `check_posterior` accepts for draws.

    >>> import numpy as np
    >>> import bayeslab as bl
    >>> rng = np.random.default_rng(1)
    >>> bl.check_agreement(rng.gamma(1, size=4000), rng.exponential(size=4000))
    """
    ours, theirs = _as_draws(draws), _as_draws(other)
    if ours.shape[-1] != theirs.shape[-1]:
        raise ValueError(
            f"One run has {ours.shape[-1]} coordinate(s) and the other has "
            f"{theirs.shape[-1]}. Select the same parameters from both."
        )
    for (name, first), (_, second) in zip(_named(ours), _named(theirs), strict=True):
        for run, witness in (first, second), (second, first):
            _require_health(name, run, np.median(witness) if _moves(witness) else None)
        for run in first, second:
            # Lenient, for a ratio's tail has leaps, and no tolerance rests on them.
            _require_tame(name, run, 2 * LEAP)
        pooled = np.append(first, second)
        cuts = np.quantile(pooled, LEVELS, method="lower")
        edges = _edges(np.append(cuts, pooled[pooled < cuts[0]].max(initial=-np.inf)))
        runs = [np.searchsorted(edges, run) for run in (first, second)]
        shares = [np.bincount(c.ravel(), None, len(edges) + 1) / c.size for c in runs]
        gaps = []
        for what, scores in _summaries(name, edges, cuts, np.mean(shares, axis=0)):
            estimates = [(scores[cells].mean(), _size(scores, cells)) for cells in runs]
            mass = np.average(shares, axis=0, weights=[size for _, size in estimates])
            gaps.append(_gap(what, scores, mass, estimates))
        _require_small(*gaps)


def _edges(cuts: Array) -> Array:
    """Return the upper ends of cells that span the cuts. One more cell lies above."""
    cuts = cuts[np.isfinite(cuts)]
    return np.union1d(cuts, np.linspace(cuts.min(), cuts.max(), CELLS))


def _summaries(
    name: str, edges: Array, cuts: Array, mass: Array
) -> Iterator[tuple[str, Array]]:
    """Name each summary, and give the score in each cell whose average it is."""
    tops = np.append(edges, np.inf)
    clipped = np.append(edges[0], np.append((edges[:-1] + edges[1:]) / 2, edges[-1]))
    yield f"The mean of {name}, with its far tails clipped,", clipped
    squares = (clipped - clipped @ mass) ** 2
    yield f"The variance of {name}, with its far tails clipped,", squares
    for cut in np.union1d(cuts, edges[0]):
        yield f"P({name} <= {cut:.6g})", 1.0 * (tops <= cut)


def _size(scores: Array, cells: Array) -> float:
    """Return the ESS of a summary."""
    size = effective_size(scores[cells])
    if np.isin(scores, (0, 1)).all():
        # A few visits to a tail cannot show how long such visits tend to last.
        return min(size, effective_size(cells))
    return size


def _gap(
    what: str, scores: Array, mass: Array, estimates: Sequence[tuple[float, float]]
) -> Gap:
    """Weigh one or two (average, ESS) pairs against scores with these probabilities."""
    expected = float(scores @ mass)
    variance = (scores - expected) ** 2 @ mass + (1e-14 * np.abs(scores).max()) ** 2
    values, sizes = np.transpose(estimates)
    surprise = 0.0  # within two standard errors, skew cannot change the verdict
    if not sizes @ (values - expected) ** 2 <= 4 * variance:
        surprise = sizes @ [surprise_under(scores, mass, value) for value in values]
    witness = values[1] if len(values) > 1 else expected
    error = math.sqrt(variance * (1 / sizes).sum())
    return Gap(surprise, what, values[0], witness, error)


def _require_small(mean: Gap, *others: Gap) -> None:
    """Name the mean if it is wrong, since it upsets the rest, or else the worst."""
    for gap in mean, *sorted(others, reverse=True):
        if not gap.surprise <= TOLERANCE**2 / 2:
            raise AssertionError(
                f"{gap.what} is {gap.value:.6g} but should be {gap.expected:.6g}: too "
                "far apart for chance, with Monte Carlo standard errors of "
                f"{gap.error:.2g}."
            )


def _require_health(name: str, chains: Array, usual: float | None) -> None:
    """Bad chains would earn a wide tolerance. A rare event may stay at `usual`."""
    if chains.size >= MIN_ESS and (chains == usual).all():
        return
    if problem := convergence_problem(chains[..., None], [name]):
        raise AssertionError(f"These draws cannot be trusted: {problem}.")


def _moves(chains: Array) -> bool:
    return bool(chains.size and chains.min() < chains.max())


def _require_tame(name: str, chains: Array, leap: float) -> None:
    if (wild := wild_value(chains, leap)) is not None:
        raise AssertionError(
            f"These draws cannot be trusted: {name} reaches {wild:.6g}, far beyond the "
            "tail of its other draws. If such values belong there, take enough draws "
            "to see dozens of them."
        )


def _require_plausible_extremes(name: str, chains: Array, marginal: Any) -> None:
    """Ask whether so many stretches of the run could each have reached so far out."""
    stretches = np.array_split(chains.ravel(), STRETCHES)
    lows = np.sort([stretch.min() for stretch in stretches])
    highs = np.sort([stretch.max() for stretch in stretches])[::-1]
    # Step inwards, since a draw may have been rounded onto the end of the support.
    with np.errstate(all="ignore"):
        below = marginal.cdf(np.nextafter(lows, np.inf))
        above = marginal.sf(np.nextafter(highs, -np.inf))
    if hasattr(marginal, "pmf"):
        above = np.maximum(above, marginal.pmf(highs))
    for extremes, chances in (lows, below), (highs, above):
        reach = (len(stretches[0]) * chances).clip(0, 1)  # whatever the correlation
        if special.bdtrc(np.arange(STRETCHES), STRETCHES, reach).min() < 1e-7:
            raise AssertionError(
                f"The draws of {name} reach {extremes[0]:.6g}, but should be nearer "
                f"the rest: the exact chance of a value so far out is {chances[0]:.1g}."
            )


def _named(values: Array) -> list[tuple[str, Array]]:
    """Name each coordinate's (chain, draw) values."""
    count = values.shape[-1]
    names = (
        ["the parameter"] if count == 1 else [f"coordinate {i}" for i in range(count)]
    )
    return list(zip(names, np.moveaxis(values, -1, 0), strict=True))


def _as_draws(draws: Any) -> Array:
    """Return any accepted form of draws as a (chain, draw, coordinate) array."""
    draws = getattr(draws, "posterior", draws)
    if hasattr(draws, "data_vars"):
        if len(draws.data_vars) != 1:
            raise ValueError(
                f"The result holds {list(draws.data_vars)}. Pass one of them, such as "
                'result.posterior["theta"].'
            )
        (draws,) = draws.data_vars.values()
    if {"chain", "draw"} <= set(getattr(draws, "dims", ())):
        draws = draws.transpose("chain", "draw", ...)
    values = np.atleast_2d(np.asarray(draws, dtype=float))
    if values.ndim == 2 and values.shape[1] < min(len(values), 8):
        raise ValueError(
            f"An array of shape {values.shape} is read as (chain, draw). If it is one "
            "chain of (draw, coordinate), pass draws[None]."
        )
    return values.reshape(*values.shape[:2], math.prod(values.shape[2:]))


def _exact_marginals(exact: Any) -> list[tuple[Any, float]]:
    """Return each coordinate's distribution, and the width of a grid's cells or 0."""
    if isinstance(exact, GridPosterior):
        return [(exact.marginal(i), e[1] - e[0]) for i, e in enumerate(exact.edges)]
    listed = exact if isinstance(exact, list | tuple) else [exact]
    if not all(map(is_frozen, listed)):
        raise ValueError(
            "exact, the second argument, must be a frozen SciPy distribution such as "
            "stats.beta(8, 13), a list of them or a grid posterior. To compare with a "
            "number, use check_mean."
        )
    return [(each, 0) for each in listed]
