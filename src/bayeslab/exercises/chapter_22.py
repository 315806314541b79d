"""Checks and known wrong answers for the exercises of chapter 22."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import described, model, require, returns

type Arrows = dict[tuple[str, str], float]
type Pair = tuple[float, float]


@returns([(0.7, 1.5, 1, 2, 0.5), (0, -0.8, 2, 0.6, 3), (-1, 0.4, -0.5, 3, 2)])
def plain_slope(
    effect: float, zx: float, zy: float, z_sd: float, noise_sd: float
) -> float:
    x = np.array([zx * z_sd, noise_sd])  # as weights on independent unit noises
    y = effect * x + [zy * z_sd, 0]
    return x @ y / (x @ x)


@plain_slope.mistake("That holds only when `z` and the noise both have variance 1.")
def unit_variances(
    effect: float, zx: float, zy: float, z_sd: float, noise_sd: float
) -> float:
    return plain_slope(effect, zx, zy, 1, 1)


@plain_slope.mistake("You are given standard deviations. Square them for variances.")
def sds_for_variances(
    effect: float, zx: float, zy: float, z_sd: float, noise_sd: float
) -> float:
    return plain_slope(effect, zx, zy, z_sd**0.5, noise_sd**0.5)


@plain_slope.mistake("This is the bias alone. The slope includes the true effect.")
def bias_alone(
    effect: float, zx: float, zy: float, z_sd: float, noise_sd: float
) -> float:
    return plain_slope(0, zx, zy, z_sd, noise_sd)


@plain_slope.mistake("The back door adds `zy` times the slope of z on x, not x on z.")
def product_of_arrows(
    effect: float, zx: float, zy: float, z_sd: float, noise_sd: float
) -> float:
    return effect + zx * zy


def _graphs() -> list[tuple]:
    school = {"zx": 1, "zy": 1, "xm": 0.5, "my": 0.8, "xy": 0.3, "xc": 1, "yc": 1}
    diamonds = {"de": 2, "cd": -0.5, "bd": 3, "ab": 0.4, "ac": 1.5, "bc": 0.2}
    asked = [
        ("the chapter's graph", school, "x", "y"),
        ("the chapter's graph", school, "z", "c"),
        ("the chapter's graph", school, "y", "x"),
        ("a graph whose paths part and rejoin", diamonds, "a", "e"),
    ]
    return [
        described(
            f"{name}, from {cause} to {outcome}",
            {tuple(ends): weight for ends, weight in graph.items()},
            cause,
            outcome,
        )
        for name, graph, cause, outcome in asked
    ]


def _along_paths(arrows: Arrows, cause: str, outcome: str, steps: range) -> float:
    names = sorted({name for ends in arrows for name in ends})
    weights = np.array([[arrows.get((a, b), 0.0) for b in names] for a in names])
    effects = np.sum([np.linalg.matrix_power(weights, n) for n in steps], axis=0)
    return effects[names.index(cause), names.index(outcome)]


@returns(_graphs)
def total_effect(arrows: Arrows, cause: str, outcome: str) -> float:
    return _along_paths(arrows, cause, outcome, range(len(arrows) + 1))


@total_effect.mistake("This is the direct effect. Add the paths through mediators.")
def direct_only(arrows: Arrows, cause: str, outcome: str) -> float:
    return arrows.get((cause, outcome), 0)


@total_effect.mistake("A path may pass through more than one mediator.")
def one_mediator_at_most(arrows: Arrows, cause: str, outcome: str) -> float:
    return _along_paths(arrows, cause, outcome, range(3))


@total_effect.mistake("A direct arrow is one path. Do not stop when you find it.")
def stops_at_a_direct_arrow(arrows: Arrows, cause: str, outcome: str) -> float:
    if (cause, outcome) in arrows:
        return arrows[cause, outcome]
    return sum(
        weight * stops_at_a_direct_arrow(arrows, end, outcome)
        for (start, end), weight in arrows.items()
        if start == cause
    )


def _patients() -> list[tuple]:
    rng = np.random.default_rng(22)
    return [
        described(
            f"{draws} draws and {patients} patients",
            *rng.normal([[-1.0], [0.8], [1.5]], 0.3, (3, draws)),
            rng.normal(0.5, 2, patients),
        )
        for draws, patients in [(200, 30), (50, 50)]
    ]


@returns(_patients)
def risk_difference(a: Array, effect: Array, b: Array, z: Array) -> Array:
    treated, untreated = (
        np.mean([special.expit(a + effect * x + b * each) for each in z], axis=0)
        for x in (1, 0)
    )
    return treated - untreated


@risk_difference.mistake("Find each patient's risk first, and average afterwards.")
def average_patient(a: Array, effect: Array, b: Array, z: Array) -> Array:
    return risk_difference(a, effect, b, z.mean(keepdims=True))


@risk_difference.mistake("Average over the patients, and keep one value for each draw.")
def draws_averaged(a: Array, effect: Array, b: Array, z: Array) -> Array:
    return np.array([risk_difference(a, effect, b, each).mean() for each in z[:, None]])


@risk_difference.mistake("Do not average the draws: return one difference for each.")
def all_averaged(a: Array, effect: Array, b: Array, z: Array) -> float:
    return risk_difference(a, effect, b, z).mean()


PRIOR_SD = np.array([1.5, 1.5, 1.5, 1, 1])


def _design(births: pd.DataFrame) -> Array:
    races = births[["race"]].to_numpy() == [1, 2, 3]
    return np.column_stack([races, births["smoke"], (births["lwt"] - 130) / 30])


def _log_posterior(births: pd.DataFrame, beta: Array) -> Array:
    signed = (beta @ _design(births).T) * (2 * births["low"].to_numpy() - 1)
    return special.log_expit(signed).sum(-1) - ((beta / PRIOR_SD) ** 2).sum(-1) / 2


def _births() -> list[tuple]:
    births = load_dataset("birthwt")
    return [
        described("all 189 births", births),
        described("every third birth, last first", births[::-3]),
    ]


def _can_be_intervened_on(built: Any, births: pd.DataFrame) -> None:
    held = [each.get_value() for each in built.data_vars]
    require(
        any(np.array_equal(values, births["smoke"]) for values in held),
        "No `pm.Data` in your model holds the `smoke` column, so you could not "
        "intervene on it.",
    )


@model(
    _births,
    at=[
        {"a": np.array([-1.5, -0.3, -0.7]), "smoking": 0.9, "b": -0.4},
        {"a": np.array([0.5, -2.0, 1.0]), "smoking": -0.5, "b": 0.6},
        {"a": np.array([-3.0, 1.0, 0.2]), "smoking": 2.0, "b": -1.2},
    ],
    also=_can_be_intervened_on,
)
def birth_model(births: pd.DataFrame, a: Array, smoking: float, b: float) -> float:
    return float(_log_posterior(births, np.append(a, [smoking, b])))


@birth_model.mistake("Centre the mother's weight at 130, and divide it by 30.")
def weight_not_centred(
    births: pd.DataFrame, a: Array, smoking: float, b: float
) -> float:
    return birth_model(births.assign(lwt=births["lwt"] + 130), a, smoking, b)


@birth_model.mistake("Use the given 130 and 30, and not the sample's mean and sd.")
def weight_standardised(
    births: pd.DataFrame, a: Array, smoking: float, b: float
) -> float:
    lwt = 130 + 30 * (births["lwt"] - births["lwt"].mean()) / births["lwt"].std()
    return birth_model(births.assign(lwt=lwt), a, smoking, b)


@birth_model.mistake("Entry 0 is for race 1. Do not number races as they appear.")
def races_as_they_appear(
    births: pd.DataFrame, a: Array, smoking: float, b: float
) -> float:
    race = pd.factorize(births["race"])[0] + 1
    return birth_model(births.assign(race=race), a, smoking, b)


@birth_model.mistake("`pm.Normal` takes the standard deviation, and not the variance.")
def prior_variance(births: pd.DataFrame, a: Array, smoking: float, b: float) -> float:
    return birth_model(births, a, smoking, b) + a @ a * (1.5**-2 - 1.5**-4) / 2


def _quadrature(births: pd.DataFrame) -> tuple[Array, Array]:
    """Return Gauss-Hermite nodes, laid about the mode, and their posterior masses."""
    X, mode = _design(births), np.zeros(5)
    for _ in range(10):
        p = special.expit(X @ mode)
        precision = X.T * p * (1 - p) @ X + np.diag(PRIOR_SD**-2)
        gradient = X.T @ (births["low"].to_numpy() - p) - mode / PRIOR_SD**2
        mode += np.linalg.solve(precision, gradient)
    rule = np.column_stack(special.roots_hermitenorm(4))
    z, weights = np.array(list(itertools.product(rule, repeat=5))).transpose(2, 0, 1)
    nodes = mode + z @ np.linalg.cholesky(np.linalg.inv(precision)).T
    corrections = (np.log(weights) - stats.norm.logpdf(z)).sum(axis=1)
    return nodes, special.softmax(_log_posterior(births, nodes) + corrections)


def _risks(births: pd.DataFrame, nodes: Array) -> list[Array]:
    """Return every birth's risk at every node, with smoking and then without."""
    return [special.expit(nodes @ _design(births.assign(smoke=x)).T) for x in (1, 0)]


def _moments(values: Array, mass: Array) -> Pair:
    mean = float(mass @ values)
    return mean, float(np.sqrt(mass @ (values - mean) ** 2))


# One case only, since each costs the student a fit.
@returns(
    lambda: [described("all but the first 60 births", load_dataset("birthwt")[60:])],
    atol=0.008,
    parts=["the mean", "the sd"],
)
def smoking_effect(births: pd.DataFrame) -> Pair:
    nodes, mass = _quadrature(births)
    everyone, nobody = _risks(births, nodes)
    return _moments((everyone - nobody).mean(axis=1), mass)


def _coefficient(births: pd.DataFrame) -> Pair:
    nodes, mass = _quadrature(births)
    return _moments(nodes[:, 3], mass)


@smoking_effect.mistake(
    "Is this on the log-odds scale? The question is about risks.",
    when=lambda result, births: abs(result[0] - _coefficient(births)[0]) < 0.15,
)
def log_odds(births: pd.DataFrame) -> Pair:
    return _coefficient(births)


@smoking_effect.mistake(
    "Smokers and non-smokers are different mothers. Set `smoke` for all of them."
)
def seeing_not_doing(births: pd.DataFrame) -> Pair:
    (nodes, mass), smoked = _quadrature(births), births["smoke"].to_numpy() == 1
    everyone, nobody = _risks(births, nodes)
    gap = everyone[:, smoked].mean(axis=1) - nobody[:, ~smoked].mean(axis=1)
    return _moments(gap, mass)


@smoking_effect.mistake("Compare all smoking with none, not the records with none.")
def as_recorded(births: pd.DataFrame) -> Pair:
    nodes, mass = _quadrature(births)
    everyone, nobody = _risks(births, nodes)
    return _moments(((everyone - nobody) * births["smoke"].to_numpy()).mean(1), mass)


@smoking_effect.mistake("Contrast the risks. Simulated births add noise of their own.")
def simulated_outcomes(births: pd.DataFrame) -> Pair:
    (nodes, mass), (mean, sd) = _quadrature(births), smoking_effect(births)
    noise = sum(mass @ (p * (1 - p)).mean(axis=1) for p in _risks(births, nodes))
    return mean, np.sqrt(sd**2 + noise / len(births))
