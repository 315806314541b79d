"""Checks and known wrong answers for the exercises of chapter 17."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import custom, described, model, require, returns
from bayeslab.regression.fit import fit_logistic
from bayeslab.regression.predictions import with_log_likelihood

_EXPORT = "Third wave\ndose;region;cured\n0,5;NA;no\n12,75;EU;yes\n-999;AS;yes\n"
DOSE_IS_TEXT = "`dose` is still text. Tell pandas what the decimal mark is."
CODE_IS_A_DOSE = "-999 is still a dose. Tell pandas that it marks a gap."
COMMA_DROPPED = "The comma is the decimal mark. It does not group thousands."
ROW_DROPPED = "Keep the row whose dose is a gap."
REGION_LOST = "North America has become a gap. Turn off pandas' own list of gap codes."


@custom
def read_export(answer: Callable[[str], Any]) -> None:
    table = answer(_EXPORT)
    require(isinstance(table, pd.DataFrame), "Return a DataFrame.")
    require(
        list(table) == ["dose", "region", "cured"],
        f"From a file laid out as the example is, your columns are {list(table)}. They "
        "should be dose, region and cured.",
    )
    require(len(table) == 3, f"From 3 rows you return {len(table)}. {ROW_DROPPED}")
    doses, regions = table["dose"].tolist(), table["region"].tolist()
    read = f"You read the doses 0,5 and 12,75 and -999 as {doses}."
    require(not any(isinstance(dose, str) for dose in doses), f"{read} {DOSE_IS_TEXT}")
    require(doses[:2] != [5, 1275], f"{read} {COMMA_DROPPED}")
    require(doses[:2] == [0.5, 12.75], read)
    require(pd.isna(doses[2]), f"{read} {CODE_IS_A_DOSE}")
    read = f"You read the regions NA, EU and AS as {regions}."
    require(not pd.isna(regions[0]), f"{read} {REGION_LOST}")
    require(regions == ["NA", "EU", "AS"], read)


def _read(text: str, **options: Any) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(text), sep=";", skiprows=1, **options)


@read_export.mistake(DOSE_IS_TEXT)
def decimal_points(text: str) -> pd.DataFrame:
    return _read(text)


@read_export.mistake(CODE_IS_A_DOSE)
def code_kept(text: str) -> pd.DataFrame:
    return _read(text, decimal=",", keep_default_na=False)


@read_export.mistake(REGION_LOST)
def default_gaps(text: str) -> pd.DataFrame:
    return _read(text, decimal=",", na_values=["-999"])


@read_export.mistake(COMMA_DROPPED)
def comma_as_thousands(text: str) -> pd.DataFrame:
    return _read(text, thousands=",", keep_default_na=False, na_values=["-999"])


@read_export.mistake(ROW_DROPPED)
def gaps_dropped(text: str) -> pd.DataFrame:
    return _read(text, decimal=",", keep_default_na=False, na_values=["-999"]).dropna()


_GAMMA = np.array([[0.5, -1], [1.5, 0.2], [-0.3, 2]])


@returns(
    [(np.array([0.1, -1, 2]), _GAMMA, np.array([2010, -3]), np.array([5, 0.5]))],
    parts=["`intercepts`", "`slopes`"],
)
def to_original_units(
    alpha: Array, gamma: Array, means: Array, sds: Array
) -> tuple[Array, Array]:
    return alpha + gamma @ ((0 - means) / sds), gamma / sds


@to_original_units.mistake("The intercept changes too: it is the value at x = 0.")
def intercept_unchanged(
    alpha: Array, gamma: Array, means: Array, sds: Array
) -> tuple[Array, Array]:
    return alpha, gamma / sds


@to_original_units.mistake("Correct the intercept with the new slopes, not with gamma.")
def intercept_from_gamma(
    alpha: Array, gamma: Array, means: Array, sds: Array
) -> tuple[Array, Array]:
    return alpha - gamma @ means, gamma / sds


@to_original_units.mistake("Check the sign: x = 0 lies below a positive mean.")
def correction_added(
    alpha: Array, gamma: Array, means: Array, sds: Array
) -> tuple[Array, Array]:
    return to_original_units(alpha, gamma, -means, sds)


@to_original_units.mistake("Sum over the predictors only. Each draw has its own sum.")
def summed_over_draws(
    alpha: Array, gamma: Array, means: Array, sds: Array
) -> tuple[Array, Array]:
    return alpha - (gamma * means / sds).sum(), gamma / sds


_FITTED = np.array([3.0, 10, 25, 40, 90])


@returns([(_GAMMA, _FITTED, np.array([50.0, 100])), (_GAMMA, -_FITTED, _FITTED[:3])])
def chances(beta: Array, fitted_x: Array, new_x: Array, ddof: int = 1) -> Array:
    z = stats.zmap(new_x, fitted_x, ddof=ddof)
    return np.mean([special.expit(a + b * z) for a, b in beta], axis=0)


@chances.mistake("The new values are still standardised by their own mean and sd.")
def standardised_afresh(beta: Array, fitted_x: Array, new_x: Array) -> Array:
    return chances(beta, new_x, new_x)


@chances.mistake("The fit used the sample sd: keep `ddof=1`.")
def population_sd(beta: Array, fitted_x: Array, new_x: Array) -> Array:
    return chances(beta, fitted_x, new_x, ddof=0)


@chances.mistake("Average the probabilities, not the coefficients.")
def plug_in(beta: Array, fitted_x: Array, new_x: Array) -> Array:
    return chances(beta.mean(axis=0, keepdims=True), fitted_x, new_x)


@chances.mistake("The mean is now the fitted one, but the sd still comes from `new_x`.")
def half_mended(beta: Array, fitted_x: Array, new_x: Array) -> Array:
    z = (new_x - fitted_x.mean()) / new_x.std(ddof=1)
    return special.expit(beta[:, :1] + beta[:, 1:] * z).mean(axis=0)


def _replicas() -> list[tuple[Array, Array, Callable[..., Any]]]:
    counts = np.random.default_rng(17).poisson(2, (201, 12))
    about = "12 counts, 200 replicas of them and the statistic"
    return [
        described(f"{about} np.{statistic.__name__}", counts[0], counts[1:], statistic)
        for statistic in (np.max, np.sum)
    ]


@returns(_replicas)
def tail_share(y: Array, replicas: Array, statistic: Callable[..., Any]) -> float:
    return (statistic(replicas, axis=1) >= statistic(y)).mean()


@tail_share.mistake("Count the ties too: with counts there are many.")
def ties_left_out(y: Array, replicas: Array, statistic: Callable[..., Any]) -> float:
    return (statistic(replicas, axis=1) > statistic(y)).mean()


@tail_share.mistake("That is the other tail. Count the replicas that reach the data.")
def other_tail(y: Array, replicas: Array, statistic: Callable[..., Any]) -> float:
    return (statistic(replicas, axis=1) <= statistic(y)).mean()


@tail_share.mistake("Apply the statistic to each replica, not to all of them at once.")
def pooled(y: Array, replicas: Array, statistic: Callable[..., Any]) -> float:
    return float(statistic(replicas) >= statistic(y))


def _one_z_a_village(built: Any, x: Array, village: Array, y: Array) -> None:
    count = built["z"].eval(mode="FAST_COMPILE").size
    require(
        count == 3,
        f"With 5 households in 3 villages, your `z` has {count} entries. It needs one "
        "for each village, which that village's households share.",
    )


_VILLAGES = (np.array([0.5, -1, 2, 0, 1]), np.array([0, 2, 1, 2, 0]))


@model(
    [(*_VILLAGES, np.array([1, 0, 1, 1, 0]))],
    at=[
        {"alpha": 0.0, "beta": 0.0, "z": np.zeros(3), "tau": 1.0},
        {"alpha": 1.5, "beta": -1.0, "z": np.array([1, -0.5, 2]), "tau": 0.3},
        {"alpha": -2.0, "beta": 3.0, "z": np.array([-1, 0.2, 0.7]), "tau": 2.5},
    ],
    also=_one_z_a_village,
)
def village_model(
    x: Array, village: Array, y: Array, alpha: float, beta: float, z: Array, tau: float
) -> float:
    psi = alpha + tau * z[village] + beta * x
    prior = stats.norm.logpdf([alpha / 5, beta / 2.5, tau, *z]).sum()
    return prior + stats.bernoulli.logpmf(y, special.expit(psi)).sum()


@village_model.mistake("Multiply z by tau in the linear predictor.")
def tau_unused(
    x: Array, village: Array, y: Array, alpha: float, beta: float, z: Array, tau: float
) -> float:
    return village_model(x, village, y, alpha, beta, z, 1.0) + stats.norm.logpdf(tau)


@village_model.mistake("PyMC's normal takes the sd, not the variance.")
def variances_given(
    x: Array, village: Array, y: Array, alpha: float, beta: float, z: Array, tau: float
) -> float:
    change = stats.norm.logpdf([alpha, beta], 0, [[25, 6.25], [5, 2.5]]).sum(axis=1)
    return village_model(x, village, y, alpha, beta, z, tau) + change[0] - change[1]


@village_model.mistake("That is the centred form. Here `z` is a standard normal.")
def centred(
    x: Array, village: Array, y: Array, alpha: float, beta: float, z: Array, tau: float
) -> float:
    return village_model(x, village, y, alpha, beta, z / tau, tau) - 3 * np.log(tau)


def _rivals() -> list[tuple[pd.DataFrame, str, str]]:
    # Only a difference in the number of terms shows whether rows were really left out.
    many = "switch ~ arsenic + distance + education * association + I(education**2)"
    return [
        (load_dataset("pima")[:300], "diabetes ~ bmi", "diabetes ~ bmi + age"),
        (load_dataset("wells")[:300], "switch ~ arsenic", many),
    ]


def _elpd(data: pd.DataFrame, formula: str) -> float:
    """Plain importance sampling, which is enough where no row has much influence."""
    fit = with_log_likelihood(fit_logistic(formula, data, seed=17))
    return -np.log(np.exp(-fit.log_likelihood["y"].values).mean(axis=(0, 1))).sum()


@returns(_rivals, atol=1)
def elpd_gain(data: pd.DataFrame, first: str, second: str) -> float:
    return _elpd(data, second) - _elpd(data, first)


@elpd_gain.mistake("Subtract the other way round: a gain is positive.")
def loss(data: pd.DataFrame, first: str, second: str) -> float:
    return elpd_gain(data, second, first)


def _is_flattering(result: float, data: pd.DataFrame, first: str, second: str) -> bool:
    """Whether a gain is nearly that of scoring the rows which were fitted."""
    honest, flattering = (f(data, first, second) for f in (elpd_gain, fitted_score))
    return bool(honest - 0.3 < result < 2 * flattering - honest + 1)


@elpd_gain.mistake(
    "Are you scoring each row with a fit that has seen it? That favours more terms.",
    when=_is_flattering,
)
def fitted_score(data: pd.DataFrame, first: str, second: str) -> float:
    fits = [
        with_log_likelihood(fit_logistic(f, data, seed=17)) for f in (first, second)
    ]
    scores = [fit.log_likelihood["y"].values.sum(axis=2).mean() for fit in fits]
    return scores[1] - scores[0]
