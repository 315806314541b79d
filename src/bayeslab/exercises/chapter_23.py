"""Checks and known wrong answers for the exercises of chapter 23."""

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import described, model, returns

type Forecast = dict[str, float]


def _waits() -> list[tuple]:
    drug = load_dataset("gehan").query("treat == '6-MP'")
    times, censored = drug["time"].to_numpy(float), drug["cens"].to_numpy() == 0
    return [
        (np.array([2.0, 5.0, 9.0]), np.array([False, True, True]), 2, 4, 6),
        described("the 6-MP arm, a = 1, b = 10 and t = 52", times, censored, 1, 10, 52),
    ]


@returns(_waits)
def chance_of_lasting(
    times: Array, censored: Array, a: float, b: float, t: float
) -> float:
    return stats.lomax.sf(t, a + len(times) - censored.sum(), scale=b + times.sum())


@chance_of_lasting.mistake("A censored time is not an event.")
def all_events(times: Array, censored: Array, a: float, b: float, t: float) -> float:
    return chance_of_lasting(times, np.zeros_like(censored), a, b, t)


@chance_of_lasting.mistake("Censored patients were at risk too, so their time counts.")
def time_lost(times: Array, censored: Array, a: float, b: float, t: float) -> float:
    return chance_of_lasting(times * ~censored, censored, a, b, t)


@chance_of_lasting.mistake("`censored` is True where the event did not happen.")
def flag_reversed(times: Array, censored: Array, a: float, b: float, t: float) -> float:
    return chance_of_lasting(times, ~censored, a, b, t)


@chance_of_lasting.mistake("Average over the rate. Do not plug in its mean.")
def one_rate(times: Array, censored: Array, a: float, b: float, t: float) -> float:
    return np.exp(-t * (a + (~censored).sum()) / (b + times.sum()))


def _readings() -> list[tuple]:
    rng, cases = np.random.default_rng(23), []
    for people, slope, error in [(200, 1.0, 0.7), (60, -2.5, 1.2)]:
        x = rng.normal(5, 1.5, people)
        first, second = rng.normal(x, error, (2, people))
        name = f"{people} simulated people, whose true slope is {slope:g}"
        cases.append(described(name, first, second, rng.normal(slope * x)))
    return cases


@returns(_readings)
def corrected_slope(first: Array, second: Array, y: Array) -> float:
    # The errors are independent, so the readings' covariance is the variance of x.
    return np.cov((first + second) / 2, y)[0, 1] / np.cov(first, second)[0, 1]


def _corrected_by(share: float, first: Array, second: Array, y: Array) -> float:
    """Take the average's error variance as a share of the difference's variance."""
    average = (first + second) / 2
    reliability = 1 - share * np.var(first - second) / np.var(average)
    return stats.linregress(average, y).slope / reliability


@corrected_slope.mistake("This slope is still attenuated. Divide by the reliability.")
def not_corrected(first: Array, second: Array, y: Array) -> float:
    return _corrected_by(0, first, second, y)


@corrected_slope.mistake(
    "A difference holds two errors, and an average has less error than one reading. "
    "You have allowed for only one of these."
)
def halved_once(first: Array, second: Array, y: Array) -> float:
    return _corrected_by(1 / 2, first, second, y)


@corrected_slope.mistake(
    "The variance of the difference is not that of the average's error. A difference "
    "holds two errors, and an average has less error than one reading."
)
def never_halved(first: Array, second: Array, y: Array) -> float:
    return _corrected_by(1, first, second, y)


@corrected_slope.mistake("Multiplying by the reliability flattens it more. Divide.")
def multiplied(first: Array, second: Array, y: Array) -> float:
    return not_corrected(first, second, y) ** 2 / corrected_slope(first, second, y)


@corrected_slope.mistake("The variance of the average already includes its error.")
def error_added_again(first: Array, second: Array, y: Array) -> float:
    return _corrected_by(0, first, second, y) * (
        1 + np.var(first - second) / np.var(first + second)
    )


def _summers() -> list[tuple]:
    air, rng = load_dataset("airquality"), np.random.default_rng(23)
    draws = rng.normal([[3.4], [0.68], [0.59]], 0.06, (3, 300))
    days = (air["Temp"].to_numpy() - 78) / 10, np.log(air["Ozone"].to_numpy())
    return [
        described(f"the ozone data and a limit of {limit}", *draws, *days, limit)
        for limit in (4.4, 3.0)
    ]


@returns(_summers)
def days_over(
    a: Array, b: Array, sigma: Array, warmth: Array, log_ozone: Array, limit: float
) -> float:
    return sum(
        special.ndtr((a + b * x - limit) / sigma).mean() if np.isnan(y) else y > limit
        for x, y in zip(warmth, log_ozone, strict=True)
    )


@days_over.mistake("An unread day does not lie on the line. It has noise as well.")
def on_the_line(
    a: Array, b: Array, sigma: Array, warmth: Array, log_ozone: Array, limit: float
) -> float:
    return days_over(a, b, 1e-12 * sigma, warmth, log_ozone, limit)


@days_over.mistake("A day that was read is known. Use the model only for the others.")
def every_day_imputed(
    a: Array, b: Array, sigma: Array, warmth: Array, log_ozone: Array, limit: float
) -> float:
    return days_over(a, b, sigma, warmth, np.nan * log_ozone, limit)


@days_over.mistake("Find the chance under each draw, and average those.")
def draws_averaged(
    a: Array, b: Array, sigma: Array, warmth: Array, log_ozone: Array, limit: float
) -> float:
    return days_over(a.mean(), b.mean(), sigma.mean(), warmth, log_ozone, limit)


@days_over.mistake("This counts only the unread days. Add those that were read.")
def read_days_left_out(
    a: Array, b: Array, sigma: Array, warmth: Array, log_ozone: Array, limit: float
) -> float:
    unread = np.isnan(log_ozone)
    return days_over(a, b, sigma, warmth[unread], log_ozone[unread], limit)


def _motors() -> list[tuple]:
    motors = load_dataset("motors")
    return [
        described("all 40 motors", motors),
        described("every third motor, last first", motors[::-3]),
    ]


@model(
    _motors,
    at=[
        {"a": 7.5, "b": -0.5, "sigma": 0.7},
        {"a": 9.0, "b": 0.1, "sigma": 2.0},
        {"a": 6.5, "b": -0.9, "sigma": 1.2},
    ],
)
def motor_model(motors: pd.DataFrame, a: Array, b: Array, sigma: Array) -> Array:
    total = -(((a - 8) / 2) ** 2 + b**2 + sigma**2) / 2
    for (temp, time, failed), count in motors.value_counts(
        ["temp", "time", "cens"]
    ).items():
        z = (np.log(time) - a - b * (temp - 190) / 10) / sigma
        each = -(z**2) / 2 - np.log(sigma) if failed else special.log_ndtr(-z)
        total = total + count * each
    return total


@motor_model.mistake(
    "Every motor counts as failed. On a censored row, `upper` must equal the outcome."
)
def all_failed(motors: pd.DataFrame, a: Array, b: Array, sigma: Array) -> Array:
    return motor_model(motors.assign(cens=1), a, b, sigma)


@motor_model.mistake("Every motor counts as censored. A failure has no upper limit.")
def none_failed(motors: pd.DataFrame, a: Array, b: Array, sigma: Array) -> Array:
    return motor_model(motors.assign(cens=0), a, b, sigma)


@motor_model.mistake("Despite its name, `cens` is 1 for a motor that failed.")
def cens_reversed(motors: pd.DataFrame, a: Array, b: Array, sigma: Array) -> Array:
    return motor_model(motors.assign(cens=1 - motors["cens"]), a, b, sigma)


@motor_model.mistake("Keep the motors that were still running.")
def survivors_dropped(motors: pd.DataFrame, a: Array, b: Array, sigma: Array) -> Array:
    return motor_model(motors.query("cens == 1"), a, b, sigma)


def _on_a_grid(motors: pd.DataFrame, temperature: float) -> tuple[Array, Array, Array]:
    """Return mu at a temperature, sigma, and the posterior mass of each cell."""
    a, b, log_sigma = np.ogrid[6:9.5:51j, -1.2:0.2:51j, -1.6:1:31j]
    sigma = np.exp(log_sigma)
    mass = special.softmax(motor_model(motors, a, b, sigma) + log_sigma)
    return a + b * (temperature - 190) / 10, sigma, mass


def _one_forecast() -> list[tuple]:
    # One case only, since each costs the student a fit.
    name = "all 40 motors, 160 degrees and 5,000 hours"
    return [described(name, load_dataset("motors"), 160, 5000)]


@returns(_one_forecast, atol=0.04)
def motor_forecast(motors: pd.DataFrame, temperature: float, hours: float) -> Forecast:
    mu, sigma, mass = _on_a_grid(motors, temperature)
    chances = special.ndtr((mu - np.log(hours)) / sigma)
    return {"log life": (mass * mu).sum(), "survives": (mass * chances).sum()}


@motor_forecast.mistake("That is the chance that mu is high enough. Motors also vary.")
def no_noise(motors: pd.DataFrame, temperature: float, hours: float) -> Forecast:
    mu, _, mass = _on_a_grid(motors, temperature)
    return {
        "log life": (mass * mu).sum(),
        "survives": (mass * (mu > np.log(hours))).sum(),
    }


@motor_forecast.mistake(
    "The model is for the log of the life, so take logs of `hours`."
)
def hours_not_logged(
    motors: pd.DataFrame, temperature: float, hours: float
) -> Forecast:
    return motor_forecast(motors, temperature, hours) | {"survives": 0}


@motor_forecast.mistake("That is the chance of failing by then.")
def chance_of_failing(
    motors: pd.DataFrame, temperature: float, hours: float
) -> Forecast:
    right = motor_forecast(motors, temperature, hours)
    return right | {"survives": 1 - right["survives"]}


@motor_forecast.mistake("This counts the motors that were still running as failed.")
def censoring_ignored(
    motors: pd.DataFrame, temperature: float, hours: float
) -> Forecast:
    return motor_forecast(motors.assign(cens=1), temperature, hours)
