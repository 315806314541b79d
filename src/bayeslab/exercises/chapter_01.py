"""Checks and known wrong answers for the exercises of chapter 1."""

import numpy as np
import pandas as pd
from scipy import stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exact import bayes_update
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import require, returns

BIASES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
BAG = np.array([0.1, 0.2, 0.4, 0.2, 0.1])
FEW_BIASES = np.array([0.2, 0.5, 0.6])
LOPSIDED_BAG = np.array([0.7, 0.1, 0.2])


def _ill(prevalence: float, if_ill: float, if_healthy: float) -> float:
    return bayes_update([prevalence, 1 - prevalence], [if_ill, if_healthy])[0]


@returns([(0.01, 0.95, 0.90), (0.3, 0.7, 0.99), (0.6, 0.8, 0.5)])
def ill_if_negative(prevalence: float, sensitivity: float, specificity: float) -> float:
    return _ill(prevalence, 1 - sensitivity, specificity)


@ill_if_negative.mistake("This is P(negative | ill). You need the prevalence too.")
def conditional_reversed(
    prevalence: float, sensitivity: float, specificity: float
) -> float:
    return 1 - sensitivity


@ill_if_negative.mistake("This is the probability of being healthy.")
def healthy_if_negative(
    prevalence: float, sensitivity: float, specificity: float
) -> float:
    return 1 - ill_if_negative(prevalence, sensitivity, specificity)


@ill_if_negative.mistake("This is P(healthy | positive). The result was negative.")
def complement_of_positive(
    prevalence: float, sensitivity: float, specificity: float
) -> float:
    return 1 - _ill(prevalence, sensitivity, 1 - specificity)


@ill_if_negative.mistake(
    "These are the odds. The denominator needs everyone who tests negative."
)
def odds_if_negative(
    prevalence: float, sensitivity: float, specificity: float
) -> float:
    return prevalence * (1 - sensitivity) / ((1 - prevalence) * specificity)


@returns(
    [
        (0.01, 0.95, 0.9, 0.99),
        (0.001, 0.7, 0.6, 0.9),
        (0.3, 0.9, 0.99, 0.5),
        (0.6, 0.7, 0.6, 0.9),
    ]
)
def positives_needed(
    prevalence: float, sensitivity: float, specificity: float, target: float
) -> int:
    results = 0
    while prevalence < target:
        prevalence = _ill(prevalence, sensitivity, 1 - specificity)
        results += 1
    return results


@positives_needed.mistake("That many results fall just short. Round up.")
def rounded_down(
    prevalence: float, sensitivity: float, specificity: float, target: float
) -> int:
    return positives_needed(prevalence, sensitivity, specificity, target) - 1


@positives_needed.mistake("The odds start from the prevalence, not from evens.")
def base_rate_neglected(
    prevalence: float, sensitivity: float, specificity: float, target: float
) -> int:
    return positives_needed(0.5, sensitivity, specificity, target)


@positives_needed.mistake("A positive result multiplies the odds, not the probability.")
def probability_multiplied(
    prevalence: float, sensitivity: float, specificity: float, target: float
) -> int:
    return int(
        np.ceil(np.emath.logn(sensitivity / (1 - specificity), target / prevalence))
    )


@positives_needed.mistake("The prevalence is a probability. Turn it into odds too.")
def prevalence_as_odds(
    prevalence: float, sensitivity: float, specificity: float, target: float
) -> int:
    return positives_needed(
        prevalence / (1 + prevalence), sensitivity, specificity, target
    )


@returns([(BIASES, BAG, [1, 1, 1, 0]), (FEW_BIASES, LOPSIDED_BAG, [0, 1, 0, 0, 1])])
def final_belief(biases: Array, prior: Array, tosses: list[int]) -> Array:
    return bayes_update(prior, stats.binom.pmf(sum(tosses), len(tosses), biases))


@final_belief.mistake("Only the last toss counts. What is the prior for the second?")
def last_toss_only(biases: Array, prior: Array, tosses: list[int]) -> Array:
    return final_belief(biases, prior, tosses[-1:])


@final_belief.mistake("These do not add up to 1. Normalise them.")
def not_normalised(biases: Array, prior: Array, tosses: list[int]) -> Array:
    return prior * biases ** sum(tosses) * (1 - biases) ** (len(tosses) - sum(tosses))


@final_belief.mistake("This ignores `prior`. Start from it.")
def flat_start(biases: Array, prior: Array, tosses: list[int]) -> Array:
    return final_belief(biases, np.ones(len(prior)) / len(prior), tosses)


@final_belief.mistake(
    "The prior has been multiplied in at every toss. It counts only once."
)
def prior_every_toss(biases: Array, prior: Array, tosses: list[int]) -> Array:
    repeated = prior ** len(tosses)
    return final_belief(biases, repeated / repeated.sum(), tosses)


def _experiments() -> list[tuple]:
    # Each keeps over 50,000 coins, so the tolerance is above six standard errors.
    return [
        (np.random.default_rng(0), BIASES, BAG, 5, 7, 400_000),
        (
            np.random.default_rng(1),
            np.array([0.6, 0.2, 0, 0.5]),
            np.array([0.2, 0.65, 0.05, 0.1]),
            2,
            4,
            400_000,
        ),
    ]


@returns(_experiments, atol=0.015)
def kept_shares(
    rng: np.random.Generator, biases: Array, prior: Array, k: int, n: int, size: int
) -> Array:
    return bayes_update(prior, stats.binom.pmf(k, n, biases))


NOT_SIMULATED = "Simulate `size` coins, with all your random numbers from `rng`."


@kept_shares.then
def _varies_as_a_simulation(answer: Function) -> None:
    rng, size = np.random.default_rng(2), 500
    fair = [answer(rng, BIASES.copy(), BAG.copy(), 5, 7, size)[2] for _ in range(250)]
    joint = BAG * stats.binom.pmf(5, 7, BIASES)
    share, kept = joint[2] / joint.sum(), size * joint.sum()
    expected = np.sqrt(share * (1 - share) / kept)
    require(
        0.75 < np.std(fair) / expected < 1.3,  # over five standard errors each way
        f"With size = {size}, k = 5 and n = 7, your share of fair coins varies from "
        f"one call to the next with an sd of {np.std(fair):.3f}. Simulating that "
        f"many coins would give about {expected:.2f}.\nHint: {NOT_SIMULATED}",
    )


@kept_shares.mistake("The biases are not equally common. Draw them with `p=prior`.")
def prior_ignored(
    rng: np.random.Generator, biases: Array, prior: Array, k: int, n: int, size: int
) -> Array:
    return kept_shares(rng, biases, np.full(len(prior), 1 / len(prior)), k, n, size)


@kept_shares.mistake("Divide by the number of coins kept, not the number drawn.")
def shares_of_all_coins(
    rng: np.random.Generator, biases: Array, prior: Array, k: int, n: int, size: int
) -> Array:
    return prior * stats.binom.pmf(k, n, biases)


@kept_shares.mistake("Keep the coins with exactly `k` heads, not `k` or more.")
def at_least_k(
    rng: np.random.Generator, biases: Array, prior: Array, k: int, n: int, size: int
) -> Array:
    return bayes_update(prior, stats.binom.sf(k - 1, n, biases))


@kept_shares.mistake(
    "Give one share for each of `biases`, in their order, even if none was kept.",
    when=lambda shares, rng, biases, *_: np.size(shares) == np.count_nonzero(biases),
)
def only_those_seen(
    rng: np.random.Generator, biases: Array, prior: Array, k: int, n: int, size: int
) -> Array:
    return kept_shares(rng, biases, prior, k, n, size)[biases > 0]


@kept_shares.mistake(NOT_SIMULATED)
def by_formula(
    rng: np.random.Generator, biases: Array, prior: Array, k: int, n: int, size: int
) -> Array:
    return kept_shares(rng, biases, prior, k, n, size)


@returns(
    [
        (BIASES, BAG, np.array([0.5, 0.5, 0, 0, 0]), 0.5, 5, 7),
        (FEW_BIASES, LOPSIDED_BAG, np.array([0.1, 0.3, 0.6]), 0.2, 1, 6),
    ]
)
def first_bag(
    biases: Array, first: Array, second: Array, chance: float, k: int, n: int
) -> float:
    pairs = np.outer([chance, 1 - chance], stats.binom.pmf(k, n, biases))
    pairs *= [first, second]
    return pairs[0].sum() / pairs.sum()


@first_bag.mistake("Normalising within each bag throws away how well it fits.")
def evidence_dropped(
    biases: Array, first: Array, second: Array, chance: float, k: int, n: int
) -> float:
    return chance


@first_bag.mistake("The two bags need not be equally likely. Use `chance`.")
def equal_bags(
    biases: Array, first: Array, second: Array, chance: float, k: int, n: int
) -> float:
    return first_bag(biases, first, second, 0.5, k, n)


@first_bag.mistake(
    "A bag is not one coin with the average bias. Average the likelihood over its "
    "coins."
)
def mean_bias(
    biases: Array, first: Array, second: Array, chance: float, k: int, n: int
) -> float:
    return _ill(chance, *stats.binom.pmf(k, n, [first @ biases, second @ biases]))


@first_bag.mistake(
    "Any coin in a bag could have given these tosses. Add up over all of them."
)
def best_coin(
    biases: Array, first: Array, second: Array, chance: float, k: int, n: int
) -> float:
    likelihood = stats.binom.pmf(k, n, biases)
    return _ill(chance, max(first * likelihood), max(second * likelihood))


def _screenings() -> list[tuple]:
    women = load_dataset("pima")
    return [
        (women, "glu", 140, 0.05),
        (women, "bmi", 30, 0.1),
        (women[:200], "age", 40, 0.5),
    ]


@returns(_screenings)
def risk_if_positive(
    women: pd.DataFrame, column: str, threshold: float, prevalence: float
) -> float:
    rates = (women[column] >= threshold).groupby(women["diabetes"]).mean()
    return _ill(prevalence, rates[1], rates[0])


@risk_if_positive.mistake("This is the risk in the study, at its own prevalence.")
def study_prevalence(
    women: pd.DataFrame, column: str, threshold: float, prevalence: float
) -> float:
    return women["diabetes"][women[column] >= threshold].mean()


@risk_if_positive.mistake("A measurement equal to the threshold counts as positive.")
def strictly_above(
    women: pd.DataFrame, column: str, threshold: float, prevalence: float
) -> float:
    return risk_if_positive(women, column, threshold + 1e-9, prevalence)


@risk_if_positive.mistake(
    "Sensitivity is a share of those who develop diabetes, not of those who test "
    "positive."
)
def conditioned_on_the_test(
    women: pd.DataFrame, column: str, threshold: float, prevalence: float
) -> float:
    rates = women["diabetes"].groupby(women[column] >= threshold).mean()
    return _ill(prevalence, rates[True], rates[False])
