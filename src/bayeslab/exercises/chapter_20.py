"""Checks and known wrong answers for the exercises of chapter 20."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import described, model, returns

type Pair = tuple[float, float]


def _logistic_draws() -> list[tuple]:
    rng = np.random.default_rng(20)
    return [
        (rng.normal(-2, 1, 500), rng.normal(0.8, 0.4, 500), 0, 1),
        (rng.normal(0.3, 0.5, 500), rng.normal(-0.9, 0.5, 500), 0.5, 3),
    ]


@returns(_logistic_draws)
def risk_difference(a: Array, b: Array, start: float, end: float) -> float:
    return np.mean(stats.logistic.cdf(a + b * end) - stats.logistic.cdf(a + b * start))


@risk_difference.mistake("Turn each draw into a probability first, and average last.")
def means_plugged_in(a: Array, b: Array, start: float, end: float) -> float:
    return risk_difference(a.mean(), b.mean(), start, end)


@risk_difference.mistake("Give a probability, and not percentage points.")
def in_points(a: Array, b: Array, start: float, end: float) -> float:
    return 100 * risk_difference(a, b, start, end)


@risk_difference.mistake("This is the change in the log-odds, not in the probability.")
def change_in_log_odds(a: Array, b: Array, start: float, end: float) -> float:
    return b.mean() * (end - start)


@risk_difference.mistake(
    "The logistic of a difference is not a difference of logistics."
)
def logistic_of_the_change(a: Array, b: Array, start: float, end: float) -> float:
    return special.expit(b * (end - start)).mean()


@returns(
    [
        (0.0, np.array([-0.5, 1.0])),
        (1.5, np.array([0.4, 1.6])),
        (-0.7, np.array([-2.0, -1.0, 0.5, 3.0])),
    ]
)
def answer_probabilities(eta: float, cuts: Array) -> Array:
    return np.diff(stats.logistic(eta).cdf(np.r_[-np.inf, cuts, np.inf]))


@answer_probabilities.mistake("A larger `eta` should favour the higher answers.")
def eta_added(eta: float, cuts: Array) -> Array:
    return answer_probabilities(-eta, cuts)


@answer_probabilities.mistake("These are cumulative. Each answer needs its own share.")
def cumulative(eta: float, cuts: Array) -> Array:
    return answer_probabilities(eta, cuts).cumsum()


@answer_probabilities.mistake("There is one more answer than there are cut points.")
def top_answer_missing(eta: float, cuts: Array) -> Array:
    return answer_probabilities(eta, cuts)[:-1]


def _ships() -> list[tuple]:
    ships = load_dataset("ships").query("service > 0")
    return [described("all the ships", ships), described("ten rows", ships[14:24])]


def _damage(ships: pd.DataFrame, a: float, b: float, offset: Any) -> float:
    log_mu = a + b * (ships["year"] - 65) / 10 + offset
    # The Poisson's logarithm is written out, since a wrong offset overflows SciPy's.
    likelihood = (ships["incidents"] * log_mu - np.exp(log_mu)).sum()
    return stats.norm.logpdf([a, b], [1, 0], [1.5, 1]).sum() + likelihood


@model(_ships, at=[{"a": 1.0, "b": 0.5}, {"a": -0.5, "b": 0.0}, {"a": 2.0, "b": -1.0}])
def damage_model(ships: pd.DataFrame, a: float, b: float) -> float:
    return _damage(ships, a, b, np.log(ships["service"] / 1000))


@damage_model.mistake("Inside the exponential, the exposure must be a logarithm.")
def exposure_not_logged(ships: pd.DataFrame, a: float, b: float) -> float:
    return _damage(ships, a, b, ships["service"] / 1000)


@damage_model.mistake("The exposure multiplies the rate, and not the log of the rate.")
def exposure_times_eta(ships: pd.DataFrame, a: float, b: float) -> float:
    eta = a + b * (ships["year"] - 65) / 10
    return _damage(ships, a, b, eta * ships["service"] / 1000 - eta)


@damage_model.mistake("The exposure has gone altogether.")
def no_exposure(ships: pd.DataFrame, a: float, b: float) -> float:
    return _damage(ships, a, b, 0)


@damage_model.mistake("The prior is for a rate per thousand months, and not per month.")
def exposure_in_months(ships: pd.DataFrame, a: float, b: float) -> float:
    return _damage(ships, a, b, np.log(ships["service"]))


def _students() -> list[tuple]:
    students = load_dataset("biochemists")
    return [described(f"every {step}th student", students[::step]) for step in (10, 40)]


def _inflated(
    students: pd.DataFrame, a: float, b: float, never: float, zero: float
) -> float:
    # In logarithms, since a wrong mean can make a count's probability underflow.
    mu = np.exp(a + b * students["ment"] / 10)
    parts = [stats.poisson.logpmf(students["art"], mean) for mean in (0, mu)]
    log_mass = special.logsumexp(parts, axis=0, b=[[zero], [1 - zero]])
    priors = stats.norm.logpdf([a, b], 0, [1, 0.5]).sum() + stats.beta.logpdf(
        never, 2, 8
    )
    return priors + log_mass.sum()


@model(
    _students,
    at=[
        {"a": 0.5, "b": 0.2, "never": 0.15},
        {"a": -0.3, "b": 0.4, "never": 0.6},
        {"a": 1.2, "b": -0.1, "never": 0.02},
    ],
)
def inflated_model(students: pd.DataFrame, a: float, b: float, never: float) -> float:
    return _inflated(students, a, b, never, never)


@inflated_model.mistake("`psi` is the probability of the Poisson part.")
def psi_misread(students: pd.DataFrame, a: float, b: float, never: float) -> float:
    return _inflated(students, a, b, never, 1 - never)


@inflated_model.mistake("This is a plain Poisson, in which `never` plays no part.")
def not_inflated(students: pd.DataFrame, a: float, b: float, never: float) -> float:
    return _inflated(students, a, b, never, 0)


@inflated_model.mistake("Lowering everybody's mean does not make some zeros certain.")
def mean_lowered(students: pd.DataFrame, a: float, b: float, never: float) -> float:
    lower = a + np.log1p(-never)
    return _inflated(students, lower, b, never, 0) + (lower**2 - a**2) / 2


@inflated_model.mistake("The slope is for ten of the mentor's articles, not for one.")
def not_in_tens(students: pd.DataFrame, a: float, b: float, never: float) -> float:
    return inflated_model(students.assign(ment=10 * students["ment"]), a, b, never)


def _one_district() -> list[tuple]:
    # One case only, since each costs the student a fit.
    policies = load_dataset("insurance").query("District == 2")
    return [described("district 2 and 500 new holders", policies, 500)]


def _claims(policies: pd.DataFrame) -> tuple[Array, Array, Array]:
    """Return grids of a (a column) and b (a row), and the posterior mass on them."""
    a, b = np.linspace(-4, 5.5, 951)[:, None], np.linspace(-4.5, 2, 651)
    log_joint = stats.norm.logpdf(a, -2, 1) + stats.norm.logpdf(b, 0, 1)
    for young, rows in policies.groupby(policies["Age"] == "<25"):
        eta = a + b * young
        log_joint += rows["Claims"].sum() * eta - rows["Holders"].sum() * np.exp(eta)
    return a, b, special.softmax(log_joint)


def _ends(values: Array, mass: Array) -> Pair:
    low, high = values[np.searchsorted(mass.cumsum(), [0.025, 0.975])]
    return low, high


def _young_rate(policies: pd.DataFrame) -> tuple[Array, Array]:
    a, b, mass = _claims(policies)
    cells, edges = np.histogram(a + b, 1600, weights=mass)
    return np.exp((edges[1:] + edges[:-1]) / 2), cells


@returns(_one_district, rtol=0.06)
def young_drivers(policies: pd.DataFrame, holders: int) -> dict[str, Pair]:
    _, b, mass = _claims(policies)
    (rates, weights), counts = _young_rate(policies), np.arange(holders)
    likely = weights > 1e-9
    chances = stats.poisson.pmf(counts[:, None], holders * rates[likely])
    return {
        "ratio": _ends(np.exp(b), mass.sum(axis=0)),
        "claims": _ends(counts, chances @ weights[likely]),
    }


@young_drivers.mistake("That interval is for `b`. The rate ratio is its exponential.")
def log_ratio(policies: pd.DataFrame, holders: int) -> dict[str, Pair]:
    right = young_drivers(policies, holders)
    return right | {"ratio": tuple(np.log(right["ratio"]))}


# Leaving out either source narrows the interval by about as much, so one hint serves.
@young_drivers.mistake(
    "The claims are uncertain for two reasons, the unknown rate and the Poisson noise. "
    "Your interval is as narrow as if it allowed for only one."
)
def expected_claims(policies: pd.DataFrame, holders: int) -> dict[str, Pair]:
    rates, weights = _young_rate(policies)
    return young_drivers(policies, holders) | {
        "claims": _ends(holders * rates, weights)
    }


@young_drivers.mistake(
    "The young seem to claim less, because there are fewer of them. Use the exposure.",
    when=lambda result, *case: 0 < result["ratio"][1] < 0.5,
)
def holders_ignored(policies: pd.DataFrame, holders: int) -> dict[str, Pair]:
    _, b, mass = _claims(policies.assign(Holders=1))
    ratio = _ends(np.exp(b), mass.sum(axis=0))
    return young_drivers(policies, holders) | {"ratio": ratio}
