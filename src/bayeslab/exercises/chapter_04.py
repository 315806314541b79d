"""Checks and known wrong answers for the exercises of chapter 4."""

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exact import bayes_update, beta_log_evidence, beta_posterior
from bayeslab.exercises.kinds import described, model, returns


@returns([(20, 0.5), (4.9, 0.1), (0.25, 0.7)])
def probability_after(factor: float, before: float) -> float:
    return bayes_update([before, 1 - before], [factor, 1])[0]


@probability_after.mistake(
    "These are the posterior odds. Turn them into a probability."
)
def odds_for_probability(factor: float, before: float) -> float:
    return factor * before / (1 - before)


@probability_after.mistake("This assumes that the models began equally probable.")
def even_prior(factor: float, before: float) -> float:
    return factor / (1 + factor)


@probability_after.mistake("A Bayes factor multiplies the odds, not the probability.")
def probability_multiplied(factor: float, before: float) -> float:
    return factor * before


@probability_after.mistake(
    "`before` is a probability. Turn it into odds before you multiply."
)
def probability_as_odds(factor: float, before: float) -> float:
    return factor * before / (1 + factor * before)


@returns(
    [
        (80, 100, 1, 1, 0.5),
        (4, 10, 4, 7, 0.3),
        (178_078, 350_757, 5100, 4900, 0.5),
        (190_000, 350_757, 1, 1, 0.5),
    ]
)
def log_factor(k: int, n: int, a: float, b: float, theta0: float) -> float:
    return stats.beta.logpdf(theta0, a, b) - beta_posterior(k, n, (a, b)).logpdf(theta0)


@log_factor.mistake("One model has the binomial coefficient and the other does not.")
def coefficient_in_one_model(
    k: int, n: int, a: float, b: float, theta0: float
) -> float:
    return beta_log_evidence(k, n, (a, b)) - stats.binom.logpmf(k, n, theta0)


@log_factor.mistake("This is the factor for the fixed bias. Turn it the other way up.")
def models_swapped(k: int, n: int, a: float, b: float, theta0: float) -> float:
    return -log_factor(k, n, a, b, theta0)


@log_factor.mistake("Under the fixed bias, a tail has probability 1 - theta0.")
def tails_as_heads(k: int, n: int, a: float, b: float, theta0: float) -> float:
    return beta_log_evidence(k, n, (a, b)) - n * np.log(theta0)


@log_factor.mistake("The Beta prior's normalising constant is missing.")
def prior_constant_lost(k: int, n: int, a: float, b: float, theta0: float) -> float:
    return log_factor(k, n, a, b, theta0) + special.betaln(a, b)


@log_factor.mistake("A probability has underflowed to zero. Work in logs throughout.")
@np.errstate(all="ignore")
def logs_taken_last(k: int, n: int, a: float, b: float, theta0: float) -> float:
    return np.log(stats.betabinom.pmf(k, n, a, b) / stats.binom.pmf(k, n, theta0))


@returns(
    [
        (np.array([3, 5, 2, 4]), 2, 0.5),
        (np.array([0, 11]), 3.5, 4),
        (np.array([210, 190, 230]), 1, 0.01),
    ]
)
def count_log_evidence(counts: NDArray[np.int64], a: float, b: float) -> float:
    # Likelihood times prior over posterior, which is the same at every theta.
    theta = counts.mean()
    prior = stats.gamma.logpdf(theta, a, scale=1 / b)
    posterior = stats.gamma.logpdf(theta, a + counts.sum(), scale=1 / (b + len(counts)))
    return stats.poisson.logpmf(counts, theta).sum() + prior - posterior


@count_log_evidence.mistake("The factorials are missing. Keep every constant.")
def factorials_dropped(counts: NDArray[np.int64], a: float, b: float) -> float:
    return count_log_evidence(counts, a, b) + special.gammaln(counts + 1).sum()


@count_log_evidence.mistake("The prior's normalising constant is missing.")
def prior_not_normalised(counts: NDArray[np.int64], a: float, b: float) -> float:
    return count_log_evidence(counts, a, b) - a * np.log(b) + special.gammaln(a)


@count_log_evidence.mistake(
    "The factorial of y is the gamma function at y + 1, not at y."
)
def gamma_for_factorial(counts: NDArray[np.int64], a: float, b: float) -> float:
    return count_log_evidence(counts, a, b) + np.log(np.maximum(counts, 1)).sum()


@count_log_evidence.mistake(
    "The counts share one theta, so there is one integral and not one for each."
)
def a_mean_for_each_count(counts: NDArray[np.int64], a: float, b: float) -> float:
    return stats.nbinom.logpmf(counts, a, b / (b + 1)).sum()


@returns([(np.array([1, 0, 0, 0, 1, 0]), 4, 7), (np.array([0, 1, 1, 1]), 0.5, 0.5)])
def forecasts(tosses: NDArray[np.int64], a: float, b: float) -> Array:
    prefixes = range(len(tosses) + 1)
    so_far = [beta_log_evidence(int(tosses[:n].sum()), n, (a, b)) for n in prefixes]
    return np.exp(np.diff(so_far))


def _of_outcome(tosses: NDArray[np.int64], head: Array | float) -> Array:
    return np.where(tosses == 1, head, 1 - head)


@forecasts.mistake("Each forecast has already seen its own toss. Update afterwards.")
def updated_too_soon(tosses: NDArray[np.int64], a: float, b: float) -> Array:
    seen = np.arange(1, len(tosses) + 1)
    return _of_outcome(tosses, (a + tosses.cumsum()) / (a + b + seen))


@forecasts.mistake("The model never learns. Update a and b after each toss.")
def never_updated(tosses: NDArray[np.int64], a: float, b: float) -> Array:
    return _of_outcome(tosses, a / (a + b))


@forecasts.mistake("These are probabilities of a head, even where a tail occurred.")
def always_of_a_head(tosses: NDArray[np.int64], a: float, b: float) -> Array:
    return _of_outcome(tosses, forecasts(tosses, a, b))


@forecasts.mistake("Return the factors themselves, not their running product.")
def running_product(tosses: NDArray[np.int64], a: float, b: float) -> Array:
    return forecasts(tosses, a, b).cumprod()


@model(
    [(60, 100, 0.5, 0.7), (3, 12, 0.1, 0.6)],
    at=[{"theta": value} for value in (0.05, 0.2, 0.45, 0.52, 0.58, 0.68, 0.9)],
)
def bounded_model(k: int, n: int, low: float, high: float, theta: float) -> float:
    return stats.uniform.logpdf(theta, low, high - low) + stats.binom.logpmf(
        k, n, theta
    )


@bounded_model.mistake("Your prior covers 0 to 1. Confine it to `low` and `high`.")
def limits_ignored(k: int, n: int, low: float, high: float, theta: float) -> float:
    return bounded_model(k, n, 0, 1, theta)


@bounded_model.mistake("The data play no part. Add a likelihood with `observed=`.")
def prior_alone(k: int, n: int, low: float, high: float, theta: float) -> float:
    return bounded_model(0, 0, low, high, theta)


@bounded_model.mistake(
    "pm.Uniform takes the two ends. It is SciPy that takes a start and a width."
)
def width_for_upper(k: int, n: int, low: float, high: float, theta: float) -> float:
    return bounded_model(k, n, low, low + high, theta)


def _log_evidence(outcome: NDArray[np.bool_]) -> float:
    return beta_log_evidence(int(outcome.sum()), len(outcome))


def _households() -> list[tuple]:
    wells = load_dataset("wells")
    switched = (wells["switch"] == "yes").to_numpy()
    return [
        described(
            "the group of members", switched, (wells["association"] == "yes").to_numpy()
        ),
        described(
            "the group with arsenic above 2",
            switched,
            (wells["arsenic"] > 2).to_numpy(),
        ),
        described(
            "the first 150 households, and the group over 50 m from a safe well",
            switched[:150],
            (wells["distance"] > 50).to_numpy()[:150],
        ),
    ]


@returns(_households)
def log_factor_for_two_rates(
    outcome: NDArray[np.bool_], group: NDArray[np.bool_]
) -> float:
    # How well the second group is forecast afresh, and after learning from the first.
    first, second = (
        (int(each.sum()), len(each)) for each in (outcome[group], outcome[~group])
    )
    learnt = beta_posterior(*first).args
    return beta_log_evidence(*second) - beta_log_evidence(*second, learnt)


@log_factor_for_two_rates.mistake("This is the factor for one rate against two.")
def rates_swapped(outcome: NDArray[np.bool_], group: NDArray[np.bool_]) -> float:
    return -log_factor_for_two_rates(outcome, group)


@log_factor_for_two_rates.mistake(
    "Two group counts and one total are different data, so their binomial "
    "coefficients do not cancel. Score the same sequence under both models."
)
def counts_for_sequences(outcome: NDArray[np.bool_], group: NDArray[np.bool_]) -> float:
    return np.log((len(group) + 1) / ((group.sum() + 1) * ((~group).sum() + 1)))


@log_factor_for_two_rates.mistake(
    "The one shared rate is unknown. It is not fixed at one half."
)
def against_one_half(outcome: NDArray[np.bool_], group: NDArray[np.bool_]) -> float:
    gain = _log_evidence(outcome) - len(outcome) * np.log(0.5)
    return log_factor_for_two_rates(outcome, group) + gain


@log_factor_for_two_rates.mistake(
    "The two groups are independent, so their evidences multiply."
)
def evidences_added(outcome: NDArray[np.bool_], group: NDArray[np.bool_]) -> float:
    added = np.logaddexp(_log_evidence(outcome[group]), _log_evidence(outcome[~group]))
    return added - _log_evidence(outcome)
