"""Checks and known wrong answers for the exercises of chapter 21."""

import functools
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import described, model, require, returns

type Pair = tuple[float, float]

# Points and weights for averaging over a standard normal.
NODES, WEIGHTS = special.roots_hermitenorm(41)
WEIGHTS = WEIGHTS / WEIGHTS.sum()


@returns(
    [
        (np.array([70.0, 70.0, 40.0]), np.array([2, 50, 8]), 55, 5, 15),
        (np.array([-1.0, 3.0]), np.array([1, 4]), 0.5, 2, 0.7),
    ]
)
def shrunk(means: Array, sizes: Array, mu: float, tau: float, sigma: float) -> Array:
    return (sizes * means / sigma**2 + mu / tau**2) / (sizes / sigma**2 + 1 / tau**2)


@shrunk.mistake("A mean of many rows has a smaller standard error than `sigma`.")
def size_ignored(
    means: Array, sizes: Array, mu: float, tau: float, sigma: float
) -> Array:
    return shrunk(means, 1, mu, tau, sigma)


@shrunk.mistake("The weights are swapped: a large group should keep its own mean.")
def swapped(means: Array, sizes: Array, mu: float, tau: float, sigma: float) -> Array:
    return means + mu - shrunk(means, sizes, mu, tau, sigma)


@shrunk.mistake("The weight is a ratio of variances, and not of standard deviations.")
def not_squared(
    means: Array, sizes: Array, mu: float, tau: float, sigma: float
) -> Array:
    return shrunk(means, np.sqrt(sizes), mu, np.sqrt(tau), np.sqrt(sigma))


@returns([(39, 31, 10), (0.5, 2, 200), (3, 1, 1)])
def worth_of_a_group(tau: float, sigma: float, n: int) -> float:
    covariance = tau**2 + sigma**2 * np.eye(n)
    return covariance[0, 0] / covariance.mean()


@worth_of_a_group.mistake("The rows share one intercept, which does not average away.")
def all_independent(tau: float, sigma: float, n: int) -> float:
    return n


@worth_of_a_group.mistake("A row from a different group brings its own `tau * z` too.")
def lone_rows_lack_tau(tau: float, sigma: float, n: int) -> float:
    return sigma**2 / (tau**2 + sigma**2 / n)


@worth_of_a_group.mistake(
    "This is the variance of the mean. Go on to a number of rows."
)
def variance_of_the_mean(tau: float, sigma: float, n: int) -> float:
    return tau**2 + sigma**2 / n


@worth_of_a_group.mistake("Variances add. Standard deviations do not.")
def sds_added(tau: float, sigma: float, n: int) -> float:
    return worth_of_a_group(np.sqrt(tau), np.sqrt(sigma), n)


@worth_of_a_group.mistake("This is how many rows are worth one. Divide `n` by it.")
def design_effect(tau: float, sigma: float, n: int) -> float:
    return n / worth_of_a_group(tau, sigma, n)


def _populations() -> list[tuple]:
    rng = np.random.default_rng(21)
    return [
        (rng.normal(-2.5, 0.9, 400), rng.gamma(2, 0.7, 400)),
        (rng.normal(1.5, 0.2, 400), rng.gamma(20, 0.1, 400)),
    ]


@returns(_populations, atol=0.005)
def overall_risk(mu: Array, tau: Array) -> float:
    return np.mean(special.expit(mu + tau * NODES[:, None]).T @ WEIGHTS)


@overall_risk.mistake("This is still a middling hospital. Average over `z` as well.")
def middling(mu: Array, tau: Array) -> float:
    return special.expit(mu).mean()


@overall_risk.mistake(
    "This is a hospital with `z` = 1. Average over all values of `z`."
)
def one_sd_up(mu: Array, tau: Array) -> float:
    return special.expit(mu + tau).mean()


@overall_risk.mistake("Keep each draw's own `mu` and `tau`, and average last.")
def means_plugged_in(mu: Array, tau: Array) -> float:
    return overall_risk(mu.mean(keepdims=True), tau.mean(keepdims=True))


@overall_risk.mistake("`tau` is a standard deviation, so it multiplies `z` unsquared.")
def tau_squared(mu: Array, tau: Array) -> float:
    return overall_risk(mu, tau**2)


def _herds() -> list[tuple]:
    herds = load_dataset("cbpp")
    some = herds[herds["herd"].isin([3, 7, 10, 14])][::-1]
    return [
        described("all 15 herds", herds),
        described("herds 3, 7, 10 and 14, last row first", some),
    ]


def _points(herds: pd.DataFrame) -> list[dict]:
    rng = np.random.default_rng(21)
    return [
        {"a": a, "b": b, "tau": tau, "z": rng.normal(size=herds["herd"].nunique())}
        for a, b, tau in [(-1.4, -1.2, 0.7), (-0.5, 0.3, 1.8), (-2.5, -0.4, 0.2)]
    ]


def _herd_density(
    herds: pd.DataFrame, a: float, b: float, tau: float, z: Array, later: Any, bend: Any
) -> float:
    _, j = np.unique(herds["herd"], return_inverse=True)
    risk = bend(a + b * later + tau * z[j])
    priors = stats.norm.logpdf([a, b, tau], 0, [2.5, 2.5, 1]).sum() - z @ z / 2
    return priors + stats.binom.logpmf(herds["incidence"], herds["size"], risk).sum()


def _index_in_range(built: Any, herds: pd.DataFrame) -> None:
    count = herds["herd"].nunique()
    zeros = {each.name: np.zeros([count] * each.ndim) for each in built.value_vars}
    try:
        built.compile_logp(mode="FAST_COMPILE")(zeros)
    except IndexError:
        require(
            False,
            f"With a table of {count} herds, your index runs past the end of `z`. A "
            "herd's label is not its position: code it against a list of the labels.",
        )


@model(_herds, at=_points, also=_index_in_range)
def herd_model(herds: pd.DataFrame, a: float, b: float, tau: float, z: Array) -> float:
    return _herd_density(herds, a, b, tau, z, herds["period"] > 1, special.expit)


@herd_model.mistake("`tau` plays no part. It must multiply `z`.")
def tau_unused(herds: pd.DataFrame, a: float, b: float, tau: float, z: Array) -> float:
    return herd_model(herds, a, b, 1, z) - tau**2 / 2


@herd_model.mistake("`z` must be a standard normal, with `tau` applied afterwards.")
def centred(herds: pd.DataFrame, a: float, b: float, tau: float, z: Array) -> float:
    return herd_model(herds, a, b, tau, z / tau) - len(z) * np.log(tau)


@herd_model.mistake("`later` is only ever 0 or 1. It does not count the periods.")
def periods_counted(
    herds: pd.DataFrame, a: float, b: float, tau: float, z: Array
) -> float:
    return _herd_density(herds, a, b, tau, z, herds["period"] - 1, special.expit)


@herd_model.mistake(
    "Your model finds the data impossible. Log-odds go in `logit_p=`, and not in `p=`, "
    "and `n` is the herd's `size`.",
    when=lambda result, *case: not np.isfinite(result).any(),
)
def no_link(herds: pd.DataFrame, a: float, b: float, tau: float, z: Array) -> float:
    return _herd_density(herds, a, b, tau, z, herds["period"] > 1, np.asarray)


@herd_model.mistake("Number the herds in sorted order, and not as they first appear.")
def as_they_appear(
    herds: pd.DataFrame, a: float, b: float, tau: float, z: Array
) -> float:
    return herd_model(herds.assign(herd=pd.factorize(herds["herd"])[0]), a, b, tau, z)


def _later_herds() -> pd.DataFrame:
    return load_dataset("cbpp").query("herd > 2")


def _one_herd() -> list[tuple]:
    # One case only, since each costs the student a fit.
    return [described("herds 3 to 15, asking about herd 7", _later_herds(), 7)]


@functools.cache
def _first_period_risks() -> dict[int | str, Pair]:
    """Return the mean and sd for each of that case's herds, and three imagined ones."""
    axes = (
        np.linspace(-3.2, 0.4, 25),
        np.linspace(-2.5, 0, 15),
        np.arange(0.05, 2.6, 0.1),
    )
    a, b, tau = (axis.reshape(-1, 1) for axis in np.meshgrid(*axes))
    eta, likelihoods = a + tau * NODES, {}
    for herd, rows in _later_herds().groupby("herd"):
        totals = rows.groupby(rows["period"] > 1)[["incidence", "size"]].sum()
        logs = sum(
            cases * (eta + b * later) - size * np.logaddexp(0, eta + b * later)
            for later, (cases, size) in totals.iterrows()
        )
        likelihoods[herd] = np.exp(logs) * WEIGHTS
    log_mass = -(a**2 + b**2) / (2 * 2.5**2) - tau**2 / 2
    log_mass += sum(np.log(x.sum(axis=1, keepdims=True)) for x in likelihoods.values())
    mass = special.softmax(log_mass)

    def moments(risk: Array, given: Array) -> Pair:
        weights = mass * given / given.sum(axis=-1, keepdims=True)
        mean = (weights * risk).sum()
        return mean, np.sqrt((weights * (risk - mean) ** 2).sum())

    risk = special.expit(eta)
    return {herd: moments(risk, given) for herd, given in likelihoods.items()} | {
        "new": moments(risk, WEIGHTS),
        "middling": moments(special.expit(a), WEIGHTS),
        "z = -1": moments(special.expit(a - tau), WEIGHTS),
    }


@returns(_one_herd, atol=0.015)
def herd_risks(herds: pd.DataFrame, known: int) -> dict[str, Pair]:
    return {"known": _first_period_risks()[known], "new": _first_period_risks()["new"]}


@herd_risks.mistake("That is a herd with z = 0. A new herd needs a z drawn afresh.")
def new_is_middling(herds: pd.DataFrame, known: int) -> dict[str, Pair]:
    return herd_risks(herds, known) | {"new": _first_period_risks()["middling"]}


@herd_risks.mistake(
    "Your new herd looks like the old one at index 0. Redraw z for each draw."
)
def new_is_the_first(herds: pd.DataFrame, known: int) -> dict[str, Pair]:
    return herd_risks(herds, known) | {"new": _first_period_risks()[3]}


@herd_risks.mistake(
    "Your new herd looks like the old one at index -1. Redraw z for each draw."
)
def new_is_the_last(herds: pd.DataFrame, known: int) -> dict[str, Pair]:
    return herd_risks(herds, known) | {"new": _first_period_risks()[15]}


@herd_risks.mistake("`known` is a herd's label, and you have used it as a position.")
def label_as_position(herds: pd.DataFrame, known: int) -> dict[str, Pair]:
    return herd_risks(herds, np.unique(herds["herd"])[known])


@herd_risks.mistake("The labels need not start at 1, so `known - 1` is another herd.")
def label_less_one(herds: pd.DataFrame, known: int) -> dict[str, Pair]:
    return herd_risks(herds, np.unique(herds["herd"])[known - 1])


@herd_risks.mistake(
    "You are too sure of the new herd. It needs a fresh z for each posterior draw.",
    when=lambda result, *case: result["new"][1] < 0.7 * herd_risks(*case)["new"][1],
)
def one_z_for_all_draws(herds: pd.DataFrame, known: int) -> dict[str, Pair]:
    return herd_risks(herds, known) | {"new": _first_period_risks()["z = -1"]}
