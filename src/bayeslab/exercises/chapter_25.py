"""Checks and known wrong answers for the exercises of chapter 25."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import described, draws, model, returns

type Loss = Callable[[float, Array], Array]

_PAIN = ["low", "mid", "high"]


def _codes_or_refusal(answer: Callable[..., Any], labels: list, levels: list) -> str:
    """Your function was asked for the codes of some labels."""
    try:
        return str(np.asarray(answer(labels, levels)).tolist())
    except ValueError:
        return "a ValueError"
    except AssertionError as error:  # the student's own errors arrive wrapped
        if isinstance(error.__cause__, ValueError):
            return "a ValueError"
        raise


@returns(
    [
        (["mid", "high", "low", "mid"], _PAIN),
        (["high", "high"], _PAIN),
        (["low", "Mid"], _PAIN),
        (["low", None], _PAIN),
    ],
    run=_codes_or_refusal,
)
def codes(labels: list, levels: list) -> Any:
    return [levels.index(label) for label in labels]


@codes.mistake("pandas gives an unknown label the code -1. Look for it, and raise.")
def minus_one(labels: list, levels: list) -> Any:
    return pd.Index(levels).get_indexer(labels)


@codes.mistake(
    "These codes come from the order of `labels`. They must follow `levels`."
)
def order_of_appearance(labels: list, levels: list) -> Any:
    return pd.factorize(pd.Series(labels))[0]


@codes.mistake("These codes are alphabetical. They must follow `levels`.")
def alphabetical(labels: list, levels: list) -> Any:
    return pd.Categorical(labels).codes


def _decisions() -> list[tuple]:
    outcomes = stats.gamma(2, scale=50).ppf(np.linspace(0.001, 0.999, 999))
    about = "skewed draws with mean 100, the actions 0, 10, ..., 400 and"
    losses: dict[str, Loss] = {
        "the chapter's loss": lambda a, y: np.maximum(4 * (y - a), a - y),
        "a squared loss": lambda a, y: (y - a) ** 2,
    }
    actions = list(range(0, 401, 10))
    return [described(f"{about} {n}", outcomes, actions, f) for n, f in losses.items()]


@returns(_decisions)
def best_action(draws: Array, actions: list[float], loss: Loss) -> float:
    return actions[np.argmin([loss(action, draws).sum() for action in actions])]


@best_action.mistake(
    "Average the losses over the draws. Do not average the draws first."
)
def plug_in(draws: Array, actions: list[float], loss: Loss) -> float:
    return best_action(draws.mean(keepdims=True), actions, loss)


@best_action.mistake("That is the best action's position. Return the action itself.")
def position(draws: Array, actions: list[float], loss: Loss) -> float:
    return actions.index(best_action(draws, actions, loss))


@best_action.mistake("The 80% point suits one loss only. Use the `loss` that is given.")
def always_the_quantile(draws: Array, actions: list[float], loss: Loss) -> float:
    return best_action(draws, actions, lambda a, y: np.maximum(4 * (y - a), a - y))


def _grouped() -> list[tuple]:
    rng = np.random.default_rng(25)
    group = rng.permutation(np.repeat(range(5), [2, 3, 5, 10, 20]))
    sets = rng.normal(10, 1, (400, 40))
    about = "5 groups of unequal size and 400 replicas"
    return [
        described(about, sets[0] + 0.3 * group, sets[::-1] + 0.001 * group, group),
        described(
            f"{about}, 40 of them equal to y",
            sets[1],
            sets[[1] * 40 + list(range(40, 400))],
            group,
        ),
    ]


def _share(y: Array, replicas: Array, group: Array, summary: str) -> float:
    table = pd.DataFrame(np.vstack([y, replicas]).T)
    spreads = table.groupby(group).agg(summary).std().to_numpy()
    return float(np.mean(spreads[1:] >= spreads[0]))


@returns(_grouped)
def spread_share(y: Array, replicas: Array, group: Array) -> float:
    return _share(y, replicas, group, "mean")


@spread_share.mistake("Take the groups' means, not their totals: their sizes differ.")
def totals(y: Array, replicas: Array, group: Array) -> float:
    return _share(y, replicas, group, "sum")


@spread_share.mistake("That is the sd of all the rows. Take the groups' means first.")
def all_rows(y: Array, replicas: Array, group: Array) -> float:
    return spread_share(y, replicas, np.arange(len(y)))


@spread_share.mistake("At least as large: a replica that ties with the data counts.")
def ties_left_out(y: Array, replicas: Array, group: Array) -> float:
    return spread_share(y, replicas, group) - (replicas == y).all(axis=1).mean()


def _posteriors() -> list[tuple]:
    rng, count = np.random.default_rng(21), 8000
    mu, known = rng.normal(5, 1, count), np.ones(count)
    either = rng.choice([0.1, 6.0], count)
    return [
        described("mu near 5, tau = 2 and sigma = 1.5", mu, 2 * known, 1.5 * known),
        described("mu near 5, tau either 0.1 or 6, and sigma = 1", mu, either, known),
        described("mu near 5, tau = 1, and sigma either 0.1 or 6", mu, known, either),
    ]


@draws(_posteriors)
def new_group(mu: Array, tau: Array, sigma: Array) -> Any:
    sds, counts = np.unique(np.sqrt(1 + tau**2 + sigma**2), return_counts=True)
    edges = np.linspace(-35, 45, 4001)
    below = stats.norm.cdf(edges[:, None], 5, sds) @ counts
    return stats.rv_histogram((np.diff(below), edges), density=False)()


type Rng = np.random.Generator


@new_group.mistake(
    "The draws lack the spread between groups. Each needs a new group of its own.",
    when=lambda result, mu, tau, sigma: (
        abs(np.std(result - mu) / np.sqrt(np.mean(sigma**2)) - 1) < 0.05
    ),
)
def one_group(rng: Rng, mu: Array, tau: Array, sigma: Array) -> Array:
    return rng.normal(mu + rng.normal(0, tau.mean()), sigma)


@new_group.mistake("Use each draw's own `tau`, not their mean.")
def mean_tau(rng: Rng, mu: Array, tau: Array, sigma: Array) -> Array:
    return rng.normal(rng.normal(mu, tau.mean()), sigma)


@new_group.mistake("Use each draw's own `sigma`, not their mean.")
def mean_sigma(rng: Rng, mu: Array, tau: Array, sigma: Array) -> Array:
    return rng.normal(rng.normal(mu, tau), sigma.mean())


@new_group.mistake("That is the new group's mean. An observation has noise as well.")
def no_noise(rng: Rng, mu: Array, tau: Array, sigma: Array) -> Array:
    return rng.normal(mu, tau)


@new_group.mistake("Variances add, and standard deviations do not.")
def sds_added(rng: Rng, mu: Array, tau: Array, sigma: Array) -> Array:
    return rng.normal(mu, tau + sigma)


_SHIPS = (
    np.array([120.0, 60, 500, 300]),
    np.array([0, 2, 1, 2]),
    np.array([1, 0, 4, 2]),
)


@model(
    [_SHIPS],
    at=[
        {"a": -6.0, "z": np.zeros(3), "tau": 1.0},
        {"a": -4.0, "z": np.array([1, -0.5, 0.3]), "tau": 0.3},
        {"a": -7.5, "z": np.array([-1, 0.2, 0.7]), "tau": 2.0},
    ],
)
def ship_model(
    months: Array, kind: Array, incidents: Array, a: float, z: Array, tau: float
) -> float:
    prior = stats.norm.logpdf([(a + 6) / 2, tau, *z]).sum()
    rate = np.exp(a + tau * z[kind])
    return prior + stats.poisson.logpmf(incidents, months * rate).sum()


@ship_model.mistake("The expected count is the rate times the months in service.")
def no_exposure(
    months: Array, kind: Array, incidents: Array, a: float, z: Array, tau: float
) -> float:
    return ship_model(np.ones(len(months)), kind, incidents, a, z, tau)


@ship_model.mistake("PyMC's normal takes the sd, not the variance.")
def variance_given(
    months: Array, kind: Array, incidents: Array, a: float, z: Array, tau: float
) -> float:
    change = stats.norm.logpdf(a, -6, 4) - stats.norm.logpdf(a, -6, 2)
    return ship_model(months, kind, incidents, a, z, tau) + change


@ship_model.mistake("That is the centred form. Here `z` is a standard normal.")
def centred(
    months: Array, kind: Array, incidents: Array, a: float, z: Array, tau: float
) -> float:
    return ship_model(months, kind, incidents, a, z / tau, tau) - 3 * np.log(tau)


def _birds() -> list[tuple]:
    birds = load_dataset("penguins")
    # With gaps in half of an unused column, dropping too many rows shows.
    birds.loc[birds["sex"] == "male", "body_mass_g"] = np.nan
    return [described("the penguins, with no body mass for the males", birds)]


@returns(_birds, atol=0.005, parts=["the low end", "the high end"])
def depth_slope(birds: pd.DataFrame, prob: float = 0.95) -> tuple[float, float]:
    """Least squares gives the same interval as any weak prior."""
    birds = birds.dropna(subset=["bill_length_mm", "bill_depth_mm"])
    X = np.column_stack([birds["bill_length_mm"], pd.get_dummies(birds["species"])])
    beta, squares, *_ = np.linalg.lstsq(X, birds["bill_depth_mm"])
    spare = len(X) - X.shape[1]
    error = np.sqrt(squares[0] / spare * np.linalg.inv(X.T @ X)[0, 0])
    return stats.t(spare, beta[0], error).interval(prob)


@depth_slope.mistake("Give each species its own intercept.")
def species_ignored(birds: pd.DataFrame) -> tuple[float, float]:
    return depth_slope(birds.assign(species="all"))


@depth_slope.mistake("Drop a row only for a gap in a column that the model uses.")
def all_gaps_dropped(birds: pd.DataFrame) -> tuple[float, float]:
    return depth_slope(birds.dropna())


@depth_slope.mistake("That is ArviZ's default of 89%. Ask for 95%.")
def default_interval(birds: pd.DataFrame) -> tuple[float, float]:
    return depth_slope(birds, 0.89)
