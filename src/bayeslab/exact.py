"""Exact answers for a few candidates, and for a Beta prior (chapters 1, 2 and 4)."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from bayeslab.core.contracts import require_count
from bayeslab.core.types import Array


def bayes_update(prior: ArrayLike, likelihood: ArrayLike) -> Array:
    """Return the posterior probability of each of a few candidates.

    `prior` and `likelihood` each hold one number for each candidate.

    >>> import bayeslab as bl
    >>> bl.bayes_update(prior=[0.5, 0.5], likelihood=[0.25, 0.75]).tolist()
    [0.25, 0.75]
    """
    _validate_candidates(prior, likelihood)
    joint = np.multiply(prior, likelihood)
    evidence = joint.sum()
    return joint / evidence


def beta_posterior(
    successes: int, trials: int, prior: tuple[float, float] = (1, 1)
) -> Any:
    """Update a Beta(a, b) prior, and return a frozen SciPy distribution.

    The data are `successes` in `trials`, and `prior` is (a, b).

    >>> import bayeslab as bl
    >>> bl.beta_posterior(4, 10, prior=(4, 7)).args
    (8, 13)
    """
    successes, trials = _validate(successes, trials, prior)
    a, b = prior
    failures = trials - successes
    return stats.beta(a + successes, b + failures)


def beta_posteriors_after(
    tosses: ArrayLike, counts: Iterable[int], prior: tuple[float, float] = (1, 1)
) -> list[Any]:
    """Return the posterior after the first n of one sequence, for each n in `counts`.

    `tosses` is the sequence, of 0s and 1s, and `prior` is the Beta's (a, b). Each
    posterior is a frozen SciPy distribution.

    >>> import bayeslab as bl
    >>> posteriors = bl.beta_posteriors_after([1, 1, 0], counts=[0, 2])
    >>> [each.mean().item() for each in posteriors]
    [0.5, 0.75]
    """
    sequence, counts = np.asarray(tosses), list(counts)
    if sequence.ndim != 1 or not np.isin(sequence, [0, 1]).all():
        raise ValueError("tosses must be one sequence of zeros and ones.")
    if not all(0 <= n <= len(sequence) for n in counts):
        raise ValueError(f"counts must lie between 0 and the {len(sequence)} tosses.")
    return [beta_posterior(sequence[:n].sum(), n, prior) for n in counts]


def beta_log_evidence(
    successes: int, trials: int, prior: tuple[float, float] = (1, 1)
) -> float:
    """Return log p(y) for one particular sequence: no binomial coefficient.

    The sequence has `successes` in `trials`, and `prior` is the Beta's (a, b).

    >>> import bayeslab as bl
    >>> round(bl.beta_log_evidence(1, 1), 4)  # log(1/2)
    -0.6931
    """
    posterior = beta_posterior(successes, trials, prior)
    return float(special.betaln(*posterior.args) - special.betaln(*prior))


def bernoulli_log_likelihood(successes: int, trials: int, theta: float) -> float:
    """Return log p(y | theta) for one particular sequence: no binomial coefficient.

    The sequence has `successes` in `trials`, each with probability `theta`.

    >>> import bayeslab as bl
    >>> round(bl.bernoulli_log_likelihood(1, 2, theta=0.5), 4)  # log(1/4)
    -1.3863
    """
    successes, trials = _validate(successes, trials)
    if np.ndim(theta) != 0 or not 0 <= theta <= 1:
        raise ValueError(f"theta must be one probability from 0 to 1, not {theta!r}.")
    failures = trials - successes
    # xlogy(k, t) is k * log(t), except that 0 * log(0) counts as 0.
    return float(special.xlogy(successes, theta) + special.xlogy(failures, 1 - theta))


def log_kernel(psi: Array, successes: Array, failures: Array) -> Array:
    """Return successes * log logistic(psi) + failures * log logistic(-psi)."""
    size = np.abs(psi)
    unlikely = np.where(psi > 0, failures, successes)
    return -(successes + failures) * np.log1p(np.exp(-size)) - unlikely * size


def model_probabilities(
    log_evidences: ArrayLike, prior: ArrayLike | None = None
) -> Array:
    """Return each model's posterior probability. By default the `prior` is equal.

    `log_evidences` holds each model's log marginal likelihood.

    >>> import numpy as np
    >>> import bayeslab as bl
    >>> bl.model_probabilities([-5000, -5000 + np.log(3)]).round(2).tolist()
    [0.25, 0.75]
    """
    log_joint = _log_joint(log_evidences, prior)  # log prior + log evidence
    # Only ratios matter, so make the largest term 1: then they cannot all underflow.
    joint = np.exp(log_joint - log_joint.max())
    return joint / joint.sum()


def _log_joint(log_evidences: ArrayLike, prior: ArrayLike | None) -> Array:
    log_joint = np.array(log_evidences, dtype=float)
    if log_joint.ndim != 1 or log_joint.size == 0 or not (log_joint < np.inf).all():
        raise ValueError(
            "log_evidences must be a list with one number for each model, none of "
            f"them NaN or +inf, not {log_evidences!r}."
        )
    if prior is not None:
        with np.errstate(divide="ignore"):
            log_joint += np.log(_as_prior(prior, log_joint))
    _require_possible(log_joint > -np.inf)
    return log_joint


def _validate_candidates(prior: ArrayLike, likelihood: ArrayLike) -> None:
    values = np.asarray(likelihood, dtype=float)
    if not ((values >= 0) & (values < np.inf)).all():
        raise ValueError(
            f"likelihood must be finite and not negative, not {likelihood!r}. For log "
            "likelihoods, use model_probabilities."
        )
    _require_possible(_as_prior(prior, values) * values > 0)


def _as_prior(prior: ArrayLike, scores: Array) -> Array:
    """Return `prior` as probabilities, one for each candidate in `scores`."""
    values = np.asarray(prior, dtype=float)
    if values.ndim != 1 or values.shape != scores.shape:
        raise ValueError(
            f"prior has shape {values.shape} and the data's scores have shape "
            f"{scores.shape}. Give two lists, each with one number a candidate."
        )
    if not ((values >= 0).all() and np.isclose(values.sum(), 1)):
        raise ValueError(
            f"prior must be probabilities that add up to 1, not {prior!r}. List every "
            "candidate, and divide weights by their sum."
        )
    return values


def _require_possible(possible: Array) -> None:
    if not possible.any():
        raise ValueError(
            "The data have probability 0 under every candidate that the prior allows. "
            "Add a candidate that can explain them. If a long product has underflowed, "
            "pass its logarithm to model_probabilities."
        )


def _validate(
    successes: int, trials: int, prior: tuple[float, float] = (1, 1)
) -> tuple[int, int]:
    """Return the counts as Python integers, which cannot overflow."""
    successes = require_count("successes", successes, 0)
    trials = require_count("trials", trials, 0)
    if successes > trials:
        raise ValueError(
            f"There are more successes ({successes}) than trials ({trials}). "
            "Give the successes first, then the total number of trials."
        )
    if np.shape(prior) != (2,) or not all(0 < shape < np.inf for shape in prior):
        raise ValueError(
            f"prior must be two positive, finite numbers (a, b), not {prior}. A zero "
            "makes the prior improper; (1, 1) is flat."
        )
    return successes, trials
