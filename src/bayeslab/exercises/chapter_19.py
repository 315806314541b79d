"""Checks and known wrong answers for the exercises of chapter 19."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import described, model, returns
from bayeslab.exercises.normal_regression import NormalRegression


def _replicated() -> list[tuple]:
    rng, cases = np.random.default_rng(19), []
    for rows, spread in [(12, 1.2), (40, 0.85)]:
        centres = rng.normal(0, 0.6, (2, 500, 1))
        simulated = rng.normal(centres, 1, (2, 500, rows))
        real = spread * stats.norm.ppf((np.arange(rows) + 0.5) / rows)
        cases.append(
            described(
                f"1,000 replicates of {rows} rows",
                xr.DataArray(simulated, dims=["chain", "draw", "row"]),
                xr.DataArray(real, dims="row"),
            )
        )
    counts = xr.DataArray(rng.poisson(3, (2, 500, 8)), dims=["chain", "draw", "row"])
    seen = xr.DataArray([1, 3, 2, 6, 4, 3, 2, 5], dims="row")
    return [*cases, described("1,000 replicates of 8 counts", counts, seen)]


@returns(_replicated)
def range_p_value(replicates: Any, observed: Any) -> float:
    return np.mean(np.ptp(replicates.values, axis=2) >= np.ptp(observed.values))


@range_p_value.mistake("This is the share of replicates with a smaller range.")
def other_tail(replicates: Any, observed: Any) -> float:
    return 1 - range_p_value(replicates, observed)


@range_p_value.mistake('A tie counts, since the question says "at least".')
def ties_left_out(replicates: Any, observed: Any) -> float:
    return np.mean(np.ptp(replicates.values, axis=2) > np.ptp(observed.values))


@range_p_value.mistake('This is "at most", and the question says "at least".')
def at_most(replicates: Any, observed: Any) -> float:
    return 1 - ties_left_out(replicates, observed)


@range_p_value.mistake("Each replicate has its own range, taken over its rows.")
def range_over_draws(replicates: Any, observed: Any) -> float:
    return np.mean(np.ptp(replicates.values, axis=(0, 1)) >= np.ptp(observed.values))


@range_p_value.mistake("This compares the largest values, and not the ranges.")
def largest(replicates: Any, observed: Any) -> float:
    return np.mean(replicates.values.max(axis=2) >= observed.values.max())


def _scores() -> list[tuple]:
    rng = np.random.default_rng(19)
    shared = [-rng.exponential(2, rows) for rows in (60, 200)]
    return [(each, each + rng.normal(-0.1, 0.4, len(each))) for each in shared]


@returns(_scores, rtol=0.01, parts=["the difference", "the standard error"])
def elpd_difference(first: Array, second: Array) -> tuple[float, float]:
    return first.sum() - second.sum(), len(first) * stats.sem(first - second)


@elpd_difference.mistake("The scores are of the same rows. Subtract row by row first.")
def unpaired(first: Array, second: Array) -> tuple[float, float]:
    return (first - second).sum(), np.sqrt(len(first) * (first.var() + second.var()))


@elpd_difference.mistake("This is the standard error of a mean, and the elpd is a sum.")
def error_of_the_mean(first: Array, second: Array) -> tuple[float, float]:
    return (first - second).sum(), stats.sem(first - second)


@elpd_difference.mistake("This is the sd of one row's difference, and not of the sum.")
def error_of_one_row(first: Array, second: Array) -> tuple[float, float]:
    return (first - second).sum(), (first - second).std()


@elpd_difference.mistake("This is the variance. A standard error is its square root.")
def variance(first: Array, second: Array) -> tuple[float, float]:
    return (first - second).sum(), len(first) * (first - second).var()


@elpd_difference.mistake("The question asks for `first` minus `second`.")
def wrong_way_round(first: Array, second: Array) -> tuple[float, float]:
    return elpd_difference(second, first)


@returns(
    [
        (np.array([-1.2, -0.4, -2.0]), np.array([16.0, 48.0, 205.0])),
        (np.array([0.3, -0.9]), np.array([0.04, 2.5])),
    ]
)
def elpd_in_minutes(scores: Array, minutes: Array) -> float:
    slope = (np.sqrt(minutes + 1e-6) - np.sqrt(minutes - 1e-6)) / 2e-6
    return np.sum(scores + np.log(slope))


@elpd_in_minutes.mistake("That is the Jacobian of a logarithm, not of a square root.")
def jacobian_of_a_log(scores: Array, minutes: Array) -> float:
    return np.sum(scores - np.log(minutes))


@elpd_in_minutes.mistake("The slope of a square root has a factor of one half.")
def half_forgotten(scores: Array, minutes: Array) -> float:
    return np.sum(scores - np.log(minutes) / 2)


@elpd_in_minutes.mistake("The scores are logarithms, so add the log of the slope.")
def slope_not_logged(scores: Array, minutes: Array) -> float:
    return np.sum(scores + 0.5 / np.sqrt(minutes))


@elpd_in_minutes.mistake("Add the log of the slope. You have subtracted it.")
def wrong_sign(scores: Array, minutes: Array) -> float:
    return np.sum(scores + np.log(2 * np.sqrt(minutes)))


def _races() -> list[tuple]:
    races = load_dataset("hills")
    return [described("all 35 races", races), described("ten races", races[10:20])]


def _log_posterior(
    races: pd.DataFrame, per_mile: float, per_climb: float, s: float, noise: Any
) -> float:
    mu = per_mile * races["dist"] + per_climb * races["climb"] / 1000
    priors = stats.norm.logpdf([per_mile, per_climb, s], 0, [10, 30, 3]).sum()
    return priors + noise.logpdf(races["time"] - mu).sum()


@model(
    _races,
    at=[
        {"per_mile": 5.0, "per_climb": 8.0, "s": 1.0},
        {"per_mile": 7.0, "per_climb": 2.0, "s": 3.0},
        {"per_mile": 3.0, "per_climb": 25.0, "s": 0.5},
    ],
)
def growing_model(
    races: pd.DataFrame, per_mile: float, per_climb: float, s: float
) -> float:
    noise = stats.t(4, scale=s * races["dist"])
    return _log_posterior(races, per_mile, per_climb, s, noise)


@growing_model.mistake("The scale is the same for every race. It should grow.")
def constant_scale(
    races: pd.DataFrame, per_mile: float, per_climb: float, s: float
) -> float:
    return _log_posterior(races, per_mile, per_climb, s, stats.t(4, scale=s))


@growing_model.mistake("The likelihood should be a Student t, and yours is normal.")
def normal_noise(
    races: pd.DataFrame, per_mile: float, per_climb: float, s: float
) -> float:
    noise = stats.norm(scale=s * races["dist"])
    return _log_posterior(races, per_mile, per_climb, s, noise)


@growing_model.mistake("The climb is in feet, and `per_climb` is for a thousand.")
def climb_in_feet(
    races: pd.DataFrame, per_mile: float, per_climb: float, s: float
) -> float:
    in_feet = races.assign(climb=1000 * races["climb"])
    return growing_model(in_feet, per_mile, per_climb, s)


def _some_mammals() -> list[tuple]:
    # One case only, since each costs the student a fit.
    mammals = load_dataset("mammals").query("species != 'Human'")[:45]
    return [described("45 of the mammals, without humans", mammals)]


def _log_scale_scores(mammals: pd.DataFrame) -> pd.Series:
    X = np.column_stack([np.ones(len(mammals)), np.log(mammals["body"])])
    y = np.log(mammals["brain"].to_numpy())

    def evidence(rows: Any) -> float:
        return NormalRegression(X[rows], y[rows], [2, 0.5], [2, 0.5], 1).log_evidence

    without = np.array([evidence(rows) for rows in ~np.eye(len(y), dtype=bool)])
    return pd.Series(evidence(slice(None)) - without, mammals["species"])


@returns(_some_mammals, atol=1)
def brain_check(mammals: pd.DataFrame) -> dict[str, Any]:
    scores = _log_scale_scores(mammals)
    elpd = scores.sum() - np.log(mammals["brain"]).sum()
    return {"elpd": elpd, "oddest": scores.idxmin()}


@brain_check.mistake("This elpd is for log grams. It needs the Jacobian.")
def no_jacobian(mammals: pd.DataFrame) -> dict[str, Any]:
    return brain_check(mammals) | {"elpd": _log_scale_scores(mammals).sum()}


@brain_check.mistake("The log Jacobian has the wrong sign.")
def jacobian_added(mammals: pd.DataFrame) -> dict[str, Any]:
    elpd = _log_scale_scores(mammals).sum() + np.log(mammals["brain"]).sum()
    return brain_check(mammals) | {"elpd": elpd}


@brain_check.mistake(
    "In grams, every large brain has a low density. Find the oddest on the log scale."
)
def oddest_in_grams(mammals: pd.DataFrame) -> dict[str, Any]:
    scores = _log_scale_scores(mammals) - np.log(mammals["brain"].to_numpy())
    return brain_check(mammals) | {"oddest": scores.idxmin()}
