"""Checks and known wrong answers for the exercises of chapter 15."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import described, draws, model, require, returns
from bayeslab.grid import GridPosterior, grid_posterior
from bayeslab.hmc import leapfrog
from bayeslab.regression.families import Binomial
from bayeslab.regression.independence import follow_chain
from bayeslab.regression.model import Model


def _variance_ratio(k: int, n: int) -> float:
    psi = special.logit(k / n)
    return k * (1 - k / n) / (n * np.tanh(psi / 2) / (2 * psi))


@returns([(302, 20_190, 1000), (100, 1_000_000, 400), (30, 100, 1000)])
def sweeps_needed(k: int, n: int, wanted: float) -> float:
    return wanted * (2 / _variance_ratio(k, n) - 1)


@sweeps_needed.mistake("f is one minus the correlation, not the ESS per draw.")
def ratio_as_efficiency(k: int, n: int, wanted: float) -> float:
    return wanted / _variance_ratio(k, n)


@sweeps_needed.mistake("Divide by the ESS per draw; you have multiplied.")
def multiplied(k: int, n: int, wanted: float) -> float:
    return wanted**2 / sweeps_needed(k, n, wanted)


@sweeps_needed.mistake("f / 2 is the ESS per draw only when f is tiny.")
def small_ratio_limit(k: int, n: int, wanted: float) -> float:
    return 2 * wanted / _variance_ratio(k, n)


@returns([(0.5, 1.0), (1.0, 2.0), (0.3, 1.7)])
def leapfrog_matrix(step_size: float, c: float) -> Array:
    z, v = np.eye(2)
    return np.array(leapfrog(z, v, -c * z, lambda z: -c * z, step_size)[:2])


@leapfrog_matrix.mistake("Each change of momentum lasts only half a step.")
def whole_steps(step_size: float, c: float) -> Array:
    return leapfrog_matrix(step_size, 2 * c)


@leapfrog_matrix.mistake("This is the transpose. The first row should give the new z.")
def transposed(step_size: float, c: float) -> Array:
    return leapfrog_matrix(step_size, c).T


@leapfrog_matrix.mistake("The momentum moves in two halves, before and after z.")
def one_push(step_size: float, c: float) -> Array:
    return np.array([[1 - c * step_size**2, step_size], [-c * step_size, 1]])


@leapfrog_matrix.mistake("It is the momentum that takes half steps, not the position.")
def position_in_halves(step_size: float, c: float) -> Array:
    move = np.array([[1, step_size / 2], [0, 1]])
    return move @ np.array([[1, 0], [-c * step_size, 1]]) @ move


NO_REPEATS = "In an independence sampler, a rejected proposal repeats the last draw."


def _never_repeats(chain: Array, *case: int) -> bool:
    return bool(np.diff(chain.ravel()).all())


def _one_chain(
    sampler: Function, rng: np.random.Generator, k: int, n: int, size: int
) -> Array:
    """Your draws of the log-odds were compared with the exact posterior."""
    chain = np.asarray(sampler(rng, k, n, size))
    require(
        not _never_repeats(chain),
        f"With k = {k}, n = {n}, no draw equals the one before.\nHint: {NO_REPEATS}",
    )
    return chain


@draws([(8, 500, 10_000), (3, 12, 10_000)], run=_one_chain)
def log_odds_draws(k: int, n: int, size: int) -> GridPosterior:
    def log_density(psi: Array) -> Array:
        return k * psi[:, 0] - n * np.logaddexp(0, psi[:, 0])

    return grid_posterior(log_density, [(-12, 5)], points=2001, vectorized=True)


def _independence_chain(
    rng: np.random.Generator, k: int, n: int, size: int, power_of_q: float
) -> Array:
    q = stats.t(4, special.logit(k / n), np.sqrt(1 / k + 1 / (n - k)))
    psi = q.rvs(size + 1, random_state=rng)
    scores = k * psi - n * np.logaddexp(0, psi) + power_of_q * q.logpdf(psi)
    return psi[follow_chain(rng, scores)]


@log_odds_draws.mistake("The draws are too narrow. Is this proposal symmetric?")
def no_hastings_ratio(rng: np.random.Generator, k: int, n: int, size: int) -> Array:
    return _independence_chain(rng, k, n, size, power_of_q=0)


@log_odds_draws.mistake("The correction for the proposal is upside down.")
def inverted_correction(rng: np.random.Generator, k: int, n: int, size: int) -> Array:
    return _independence_chain(rng, k, n, size, power_of_q=1)


@log_odds_draws.mistake(NO_REPEATS, when=_never_repeats)
def rejections_dropped(rng: np.random.Generator, k: int, n: int, size: int) -> Array:
    return pd.unique(_independence_chain(rng, k, n, size, power_of_q=-1))


@returns(
    [(np.log([1, 1, 2, 8]),), (np.linspace(-3, 2, 40) - 5000,), (np.zeros(3),)],
    parts=["the acceptance rate", "the expected wait"],
)
def sticking(log_weights: Array) -> tuple[float, float]:
    w = np.exp(log_weights - log_weights.max())
    return np.minimum.outer(w, w).mean() / w.mean(), 1 / w.mean()


@sticking.mistake("The chain is not at each point equally often: weight the average.")
def plain_average(log_weights: Array) -> tuple[float, float]:
    chances = np.exp(np.minimum(0, log_weights - log_weights[:, None]))
    return chances.mean(), sticking(log_weights)[1]


@sticking.mistake("The second number is the chance of leaving. Turn it into a wait.")
def chance_for_wait(log_weights: Array) -> tuple[float, float]:
    rate, wait = sticking(log_weights)
    return rate, 1 / wait


@sticking.mistake("The weights underflow. Take out the largest log weight first.")
def underflowing(log_weights: Array) -> tuple[float, float]:
    w = np.exp(log_weights)
    return np.minimum.outer(w, w).mean() / w.mean(), w.max() / w.mean()


def _health_tables() -> list[tuple[pd.DataFrame]]:
    rand = load_dataset("randhie")
    return [
        (rand.assign(x=rand[x] / 10, y=rand[y])[["x", "y"]].iloc[::20],)
        for x, y in [("disea", "hlthp"), ("lncoins", "hlthf")]
    ]


def _log_posterior(x: pd.Series | pd.Index, y: pd.Series, beta: Array) -> float:
    psi = beta[0] + beta[1] * np.asarray(x)
    log_likelihood = np.sum(np.asarray(y) * psi - np.logaddexp(0, psi))
    return log_likelihood - np.sum(np.square(beta)) / 200


def _require_merged_rows(built: Any, data: pd.DataFrame) -> None:
    observed = [built.rvs_to_values[rv] for rv in built.observed_RVs]
    rows, distinct = sum(each.eval().size for each in observed), data["x"].nunique()
    require(
        rows == distinct,
        f"With a table of {len(data):,} rows and {distinct} distinct values of x, your "
        f"model observes {rows:,} rows. It should have one for each value.",
    )


@model(
    _health_tables,
    at=[{"beta": np.array(b)} for b in ([-4.0, 1], [0.0, 0], [2.0, -3])],
    also=_require_merged_rows,
)
def merged_model(data: pd.DataFrame, beta: Array) -> float:
    return _log_posterior(data["x"], data["y"], beta)


@merged_model.mistake("A merged row must keep its number of trials, not just its rate.")
def one_trial_a_row(data: pd.DataFrame, beta: Array) -> float:
    rates = data.groupby("x")["y"].mean()
    return _log_posterior(rates.index, rates, beta)


@merged_model.mistake("`groupby` sorts its groups, and your x is in another order.")
def out_of_order(data: pd.DataFrame, beta: Array) -> float:
    _, group = np.unique(data["x"], return_inverse=True)
    return _log_posterior(pd.Series(data["x"].unique()[group]), data["y"], beta)


def _records() -> list[tuple[pd.DataFrame, int]]:
    rand = load_dataset("randhie")
    # Plans were assigned at random. In this subset they go with disease.
    tied = ((rand["idp"] == 1) == (rand["disea"] > 11)) | (rand.index % 4 == 0)
    return [
        (rand, 20),
        described("visits = 10, on rows where idp goes with disease", rand[tied], 10),
    ]


def _deductible_grid(
    data: pd.DataFrame, visits: int, others: tuple[str, ...] = ("disea",)
) -> tuple[Array, Array]:
    heavy = (data["mdvis"] >= visits).to_numpy(float)
    X = np.column_stack([np.ones(len(data)), data[["idp", *others]]])
    posterior = Model(X, Binomial(heavy, np.ones(len(data))), 0, 10)
    peak, d = posterior.laplace, X.shape[1]
    z = np.stack(np.meshgrid(*[np.linspace(-6, 6, 25)] * d), axis=-1).reshape(-1, d)
    points = peak.mode + z @ peak.axes.T
    return points[:, 1], special.softmax(posterior.log_posterior(points))


@draws(_records)
def deductible_odds_ratio(data: pd.DataFrame, visits: int) -> float:
    coefficient, mass = _deductible_grid(data, visits)
    return float(mass @ np.exp(coefficient))


@deductible_odds_ratio.mistake("This is the coefficient, the log of the odds ratio.")
def log_odds_ratio(rng: np.random.Generator, data: pd.DataFrame, visits: int) -> Array:
    coefficient, mass = _deductible_grid(data, visits)
    return rng.choice(coefficient, (4, 1000), p=mass)


@deductible_odds_ratio.mistake("Heavy use includes exactly `visits` visits.")
def strictly_more(rng: np.random.Generator, data: pd.DataFrame, visits: int) -> Array:
    return np.exp(log_odds_ratio(rng, data, visits + 1))


@deductible_odds_ratio.mistake("This does not hold `disea` fixed.")
def unadjusted(rng: np.random.Generator, data: pd.DataFrame, visits: int) -> Array:
    coefficient, mass = _deductible_grid(data, visits, others=())
    return np.exp(rng.choice(coefficient, (4, 1000), p=mass))
