"""Checks that hold draws against an exact answer, in Monte Carlo standard errors."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayeslab.core.diagnostics import as_chains, convergence_problem, effective_size
from bayeslab.core.types import Array
from bayeslab.grid import GridPosterior
from bayeslab.intervals import is_frozen

TOLERANCE = 5
"""How many standard errors an estimate may lie from the exact answer."""


def check_posterior(draws: Any, exact: Any) -> None:
    """Raise AssertionError unless `draws` are healthy and come from `exact`.

    `draws` is a sampler's result with one variable, or an array of shape (draw,),
    (chain, draw) or (chain, draw, coordinate). `exact` is a frozen SciPy
    distribution, a list of them with one a coordinate, or a grid posterior. Each
    coordinate's mean, variance and tail probabilities are compared, or only the last
    if its tails are so heavy that the others have no reliable standard error.

    >>> from scipy import stats
    >>> exact = stats.beta(8, 13)
    >>> check_posterior(exact.rvs((4, 1000), random_state=1), exact)
    """
    answers, values = _exact_marginals(exact), _as_draws(draws)
    if len(answers) != values.shape[-1]:
        raise ValueError(
            f"The draws have {values.shape[-1]} coordinate(s) and the exact answer has "
            f"{len(answers)}. Pass draws of shape (chain, draw, coordinate)."
        )
    for (name, chains), (marginal, mean, variance) in zip(
        _healthy(values), answers, strict=True
    ):
        if np.isfinite(variance) and _has_light_tails(marginal):
            _compare(f"The mean of {name}", *_estimate(chains), mean)
            squares = (chains - mean) ** 2
            _compare(f"The variance of {name}", *_estimate(squares), variance)
        for cut in marginal.ppf([0.05, 0.5, 0.95]):
            below, chance = (chains <= cut).astype(float), float(marginal.cdf(cut))
            error = math.sqrt(chance * (1 - chance) / effective_size(below))
            _compare(f"P({name} <= {cut:.6g})", below.mean(), error, chance)


def check_mean(draws: Any, expected: ArrayLike) -> None:
    """Raise AssertionError unless healthy `draws` average to `expected`.

    For a probability, pass the draws of its indicator, such as `theta > 0.5`.
    """
    values = _as_draws(draws)
    targets = np.broadcast_to(np.asarray(expected, dtype=float), values.shape[-1])
    for (name, chains), target in zip(_healthy(values), targets, strict=True):
        _compare(f"The mean of {name}", *_estimate(chains), target)


def check_agreement(draws: Any, other: Any) -> None:
    """Raise AssertionError unless two healthy runs share their means and variances.

    This is for posteriors with no exact answer, where a second sampler is the witness.
    """
    ours, theirs = _as_draws(draws), _as_draws(other)
    if ours.shape[-1] != theirs.shape[-1]:
        raise ValueError(
            f"One run has {ours.shape[-1]} coordinate(s) and the other has "
            f"{theirs.shape[-1]}. Select the same parameters from both."
        )
    for (name, first), (_, second) in zip(
        _healthy(ours), _healthy(theirs), strict=True
    ):
        squares = [(chains - chains.mean()) ** 2 for chains in (first, second)]
        for summary, pair in (("mean", [first, second]), ("variance", squares)):
            (value, error), (witness, witness_error) = map(_estimate, pair)
            combined = math.hypot(error, witness_error)
            _compare(f"The {summary} of {name}", value, combined, witness)


def _has_light_tails(marginal: Any) -> bool:
    """Say yes for a t with 4 degrees of freedom, and no for one with 3."""
    lowest, low, high, highest = marginal.ppf([1e-4, 0.05, 0.95, 1 - 1e-4])
    return bool(highest - lowest <= 7 * (high - low))


def _estimate(values: Array) -> tuple[float, float]:
    """Return the mean of (chain, draw) values and its Monte Carlo standard error."""
    return values.mean(), values.std() / math.sqrt(effective_size(values))


def _compare(what: str, value: float, error: float, expected: float) -> None:
    if not abs(value - expected) <= TOLERANCE * error:
        raise AssertionError(
            f"{what} is {value:.6g} but should be {expected:.6g}: more than "
            f"{TOLERANCE} Monte Carlo standard errors of {error:.2g} apart."
        )


def _healthy(values: Array) -> list[tuple[str, Array]]:
    """Name each coordinate's chains. Bad chains would earn a wide tolerance."""
    count = values.shape[-1]
    names = (
        ["the parameter"] if count == 1 else [f"coordinate {i}" for i in range(count)]
    )
    if problem := convergence_problem(values, names):
        raise AssertionError(f"These draws cannot be trusted: {problem}.")
    return list(zip(names, np.moveaxis(as_chains(values), -1, 0), strict=True))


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


def _exact_marginals(exact: Any) -> list[tuple[Any, float, float]]:
    """Return the distribution, mean and variance of each coordinate."""
    if isinstance(exact, GridPosterior):
        marginals = map(exact.marginal, range(exact.mass.ndim))
        return list(zip(marginals, exact.mean, exact.sd**2, strict=True))
    listed = exact if isinstance(exact, list | tuple) else [exact]
    if not all(map(is_frozen, listed)):
        raise ValueError(
            "exact, the second argument, must be a frozen SciPy distribution such as "
            "stats.beta(8, 13), a list of them or a grid posterior. To compare with a "
            "number, use check_mean."
        )
    return [(each, each.mean(), each.var()) for each in listed]
