"""Checks and known wrong answers for the exercises of chapter 18."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import described, draws, model, returns
from bayeslab.exercises.normal_regression import NormalRegression
from bayeslab.normal_inverse_gamma import NormalInverseGamma

type Pair = tuple[float, float]


@returns(
    [(4.16, 0.5, 200), (3.7, 0.33, 190), (5.0, -0.2, 215)],
    parts=["the intercept", "the slope"],
)
def in_raw_units(a: float, b: float, centre: float) -> Pair:
    at_0, at_1 = (1000 * (a + b * (mm - centre) / 10) for mm in (0, 1))
    return at_0, at_1 - at_0


@in_raw_units.mistake("The new intercept is the line's height at a length of zero.")
def still_centred(a: float, b: float, centre: float) -> Pair:
    return 1000 * a, 100 * b


@in_raw_units.mistake("`b` is for each centimetre, and the lengths are in millimetres.")
def slope_per_centimetre(a: float, b: float, centre: float) -> Pair:
    return in_raw_units(a, 10 * b, centre)


@in_raw_units.mistake("These are still in kilograms.")
def still_in_kilograms(a: float, b: float, centre: float) -> Pair:
    return in_raw_units(a / 1000, b / 1000, centre)


def _comparisons() -> list[tuple]:
    rng, dims = np.random.default_rng(18), ("chain", "draw", "species")
    shared = rng.normal(0, 0.1, (4, 1000, 1))
    posterior = xr.Dataset(
        {
            "a": (dims, rng.normal([4.1, 4.0, 3.8], 0.08, (4, 1000, 3)) + shared),
            "b": (dims, rng.normal([0.55, 0.3, 0.4], 0.05, (4, 1000, 3))),
        },
        coords={"species": ["Gentoo", "Adelie", "Chinstrap"]},
    )
    asked = [("Gentoo", "Adelie", 210), ("Chinstrap", "Gentoo", 185)]
    return [
        described("made-up draws, {} minus {} at {} mm".format(*each), posterior, *each)
        for each in asked
    ]


def _average(posterior: xr.Dataset, name: str, flipper: float) -> Array:
    one = posterior.sel(species=name)
    return np.ravel(one["a"] + one["b"] * (flipper - 200) / 10)


def _ends(values: Array, tail: float = 0.025) -> Pair:
    low, high = np.quantile(values, [tail, 1 - tail])
    return low, high


@returns(_comparisons, atol=0.003, parts=["the low end", "the high end"])
def gap_interval(posterior: Any, first: str, second: str, flipper: float) -> Pair:
    one, other = (_average(posterior, name, flipper) for name in (first, second))
    return _ends(one - other)


@gap_interval.mistake("Subtract within each draw first, and take quantiles last.")
def ends_subtracted(posterior: Any, first: str, second: str, flipper: float) -> Pair:
    one, other = (_ends(_average(posterior, name, flipper)) for name in (first, second))
    return one[0] - other[0], one[1] - other[1]


@gap_interval.mistake("Two intervals cannot be subtracted. Subtract within each draw.")
def widest_gap(posterior: Any, first: str, second: str, flipper: float) -> Pair:
    one, other = (_ends(_average(posterior, name, flipper)) for name in (first, second))
    return one[0] - other[1], one[1] - other[0]


@gap_interval.mistake("The slopes differ too, so the gap depends on `flipper`.")
def intercepts_only(posterior: Any, first: str, second: str, flipper: float) -> Pair:
    return gap_interval(posterior, first, second, 200)


@gap_interval.mistake("The model centres the length at 200 mm, and so must you.")
def not_centred(posterior: Any, first: str, second: str, flipper: float) -> Pair:
    return gap_interval(posterior, first, second, flipper + 200)


@gap_interval.mistake("The question asks for `first` minus `second`.")
def wrong_way_round(posterior: Any, first: str, second: str, flipper: float) -> Pair:
    return gap_interval(posterior, second, first, flipper)


@gap_interval.mistake("This is an 89% interval, which is ArviZ's default.")
def default_width(posterior: Any, first: str, second: str, flipper: float) -> Pair:
    one, other = (_average(posterior, name, flipper) for name in (first, second))
    return _ends(one - other, 0.055)


def _belief_after(birds: int) -> NormalInverseGamma:
    table = load_dataset("penguins").dropna()[::30][:birds]
    X = np.column_stack([np.ones(birds), (table["flipper_length_mm"] - 200) / 10])
    return NormalInverseGamma([4, 0], [4, 1], 2, 0.5).update(
        X, table["body_mass_g"] / 1000
    )


def _given_draws(
    answer: Function, rng: np.random.Generator, birds: int, flipper: float
) -> Any:
    """Your function was given 20,000 draws from a fit to only a few birds."""
    drawn = _belief_after(birds).sample(20_000, seed=rng)
    return answer(rng, *drawn["beta"].T, np.sqrt(drawn["sigma2"]), flipper)


@draws([(6, 230), (10, 175), (3, 190)], run=_given_draws)
def new_birds(birds: int, flipper: float) -> Any:
    exact = _belief_after(birds).predictive([[1, (flipper - 200) / 10]])
    return stats.t(*np.hstack(exact.args))


@new_birds.mistake("Averaging the draws first throws away the doubt about the line.")
def averages_plugged_in(
    rng: np.random.Generator, a: Array, b: Array, sigma: Array, flipper: float
) -> Array:
    return rng.normal(a.mean() + b.mean() * (flipper - 200) / 10, sigma.mean(), len(a))


@new_birds.mistake("These are draws of the average. A single bird has noise as well.")
def no_noise(
    rng: np.random.Generator, a: Array, b: Array, sigma: Array, flipper: float
) -> Array:
    return a + b * (flipper - 200) / 10


@new_birds.mistake("The noise is uncertain too. Use each draw's own `sigma`.")
def one_sigma(
    rng: np.random.Generator, a: Array, b: Array, sigma: Array, flipper: float
) -> Array:
    return rng.normal(a + b * (flipper - 200) / 10, sigma.mean())


@new_birds.mistake("`rng.normal` takes the standard deviation, and not the variance.")
def variance_for_sd(
    rng: np.random.Generator, a: Array, b: Array, sigma: Array, flipper: float
) -> Array:
    return rng.normal(a + b * (flipper - 200) / 10, sigma**2)


def _weeks() -> list[tuple]:
    weeks = load_dataset("whiteside")
    return [
        described("all 56 weeks", weeks),
        described("every third week, last first", weeks[::-3]),
    ]


@model(
    _weeks,
    at=[
        {"a": np.array([4.9, 3.3]), "b": np.array([-0.4, -0.3]), "sigma": 2.0},
        {"a": np.array([3.0, 6.0]), "b": np.array([0.2, -0.5]), "sigma": 1.5},
        {"a": np.array([7.0, 2.0]), "b": np.array([-0.8, 0.1]), "sigma": 4.0},
    ],
)
def gas_model(weeks: pd.DataFrame, a: Array, b: Array, sigma: float) -> float:
    j = (weeks["Insul"] == "After").to_numpy(int)
    mu = a[j] + b[j] * (weeks["Temp"] - 5)
    priors = stats.norm.logpdf(a, 5, 2).sum() + stats.norm.logpdf(b, 0, 0.5).sum()
    return priors - sigma**2 / 2 + stats.norm.logpdf(weeks["Gas"], mu, sigma).sum()


@gas_model.mistake("Before must be entry 0. The alphabet would put After first.")
def alphabetical(weeks: pd.DataFrame, a: Array, b: Array, sigma: float) -> float:
    return gas_model(weeks, a[::-1], b[::-1], sigma)


@gas_model.mistake("Centre the temperature at 5 degrees.")
def raw_temperature(weeks: pd.DataFrame, a: Array, b: Array, sigma: float) -> float:
    return gas_model(weeks.assign(Temp=weeks["Temp"] + 5), a, b, sigma)


@gas_model.mistake("`pm.Normal` takes the standard deviation, and not the variance.")
def prior_variances(weeks: pd.DataFrame, a: Array, b: Array, sigma: float) -> float:
    wider = stats.norm.logpdf(a, 5, 4) + stats.norm.logpdf(b, 0, 0.25)
    asked = stats.norm.logpdf(a, 5, 2) + stats.norm.logpdf(b, 0, 0.5)
    return gas_model(weeks, a, b, sigma) + (wider - asked).sum()


def _one_forecast() -> list[tuple]:
    # One case only, since each costs the student a fit.
    weeks = load_dataset("whiteside")[::2]
    return [described("every second week and a temperature of 1", weeks, 1.0)]


def _gas_posterior(weeks: pd.DataFrame) -> NormalRegression:
    periods = (weeks[["Insul"]].to_numpy() == ["Before", "After"]) * 1.0
    X = np.hstack([periods, periods * (weeks[["Temp"]].to_numpy() - 5)])
    return NormalRegression(
        X, weeks["Gas"].to_numpy(), [5, 5, 0, 0], [2, 2, 0.5, 0.5], 1
    )


@returns(_one_forecast, atol=0.12)
def gas_forecast(weeks: pd.DataFrame, temperature: float) -> dict[str, Pair]:
    exact, x = _gas_posterior(weeks), temperature - 5
    return {
        "saving": exact.interval([1, -1, x, -x], noise=False),
        "next week": exact.interval([0, 1, 0, x], noise=True),
    }


@gas_forecast.mistake("One week has its own noise. Use the outcome, not its average.")
def week_without_noise(weeks: pd.DataFrame, temperature: float) -> dict[str, Pair]:
    average = _gas_posterior(weeks).interval([0, 1, 0, temperature - 5], noise=False)
    return gas_forecast(weeks, temperature) | {"next week": average}


@gas_forecast.mistake(
    "The saving is too uncertain. It compares two averages, with no weekly noise.",
    when=lambda result, *case: (
        np.ptp(np.asarray(result["saving"], float))
        > 1.4 * np.ptp(gas_forecast(*case)["saving"])
        and abs(np.mean(result["saving"]) - np.mean(gas_forecast(*case)["saving"]))
        < 0.1
    ),
)
def saving_with_noise(weeks: pd.DataFrame, temperature: float) -> dict[str, Pair]:
    x = temperature - 5
    noisy = _gas_posterior(weeks).interval([1, -1, x, -x], noise=True)
    return gas_forecast(weeks, temperature) | {"saving": noisy}


@gas_forecast.mistake("The model centres the temperature, and so must your forecast.")
def never_centred(weeks: pd.DataFrame, temperature: float) -> dict[str, Pair]:
    return gas_forecast(weeks, temperature + 5)


@gas_forecast.mistake("The saving is Before minus After.")
def saving_reversed(weeks: pd.DataFrame, temperature: float) -> dict[str, Pair]:
    right = gas_forecast(weeks, temperature)
    return right | {"saving": (-right["saving"][1], -right["saving"][0])}


@gas_forecast.mistake("The slopes differ, so the saving depends on the temperature.")
def saving_at_the_centre(weeks: pd.DataFrame, temperature: float) -> dict[str, Pair]:
    at_5 = gas_forecast(weeks, 5)["saving"]
    return gas_forecast(weeks, temperature) | {"saving": at_5}


@gas_forecast.mistake("The temperature must be centred exactly once.")
def centred_twice(weeks: pd.DataFrame, temperature: float) -> dict[str, Pair]:
    return gas_forecast(weeks, temperature - 5)
