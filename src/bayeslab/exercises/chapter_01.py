"""Checks and known wrong answers for the exercises of chapter 1."""

import numpy as np
import pandas as pd
from scipy import stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exact import bayes_update
from bayeslab.exercises.kinds import returns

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


@returns([(0.01, 0.95, 0.9, 0.99), (0.001, 0.7, 0.6, 0.9), (0.3, 0.9, 0.99, 0.5)])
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


@returns([(BIASES, BAG, [1, 1, 1, 0]), (FEW_BIASES, LOPSIDED_BAG, [0, 1, 0, 0, 1])])
def final_belief(biases: Array, prior: Array, tosses: list[int]) -> Array:
    return bayes_update(prior, stats.binom.pmf(sum(tosses), len(tosses), biases))


@final_belief.mistake("Only the last toss counts. What is the prior for the second?")
def last_toss_only(biases: Array, prior: Array, tosses: list[int]) -> Array:
    return final_belief(biases, prior, tosses[-1:])


@final_belief.mistake("These do not add up to 1. Normalise them.")
def not_normalised(biases: Array, prior: Array, tosses: list[int]) -> Array:
    return prior * biases ** sum(tosses) * (1 - biases) ** (len(tosses) - sum(tosses))


def _experiments() -> list[tuple]:
    # Each keeps over 50,000 coins, so the tolerance is above six standard errors.
    return [
        (np.random.default_rng(0), BIASES, BAG, 5, 7, 400_000),
        (np.random.default_rng(1), FEW_BIASES, LOPSIDED_BAG, 2, 4, 400_000),
    ]


@returns(_experiments, atol=0.015)
def kept_shares(
    rng: np.random.Generator, biases: Array, prior: Array, k: int, n: int, size: int
) -> Array:
    return bayes_update(prior, stats.binom.pmf(k, n, biases))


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
