"""Checks and known wrong answers for the exercises of chapter 28."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special, stats
from scipy.sparse.linalg import cg

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import described, draws, model, returns
from bayeslab.grid import grid_posterior
from bayeslab.laplace import laplace_approximation

type Pair = tuple[Any, Any]

_GROUPS = [
    (*np.array([[1, 0, 1], [1, 1, 1], [0.2, 0.3, 0.1], [-0.5, 0.4, 1.5]]), 0.7),
    (*np.array([[0, 3], [12, 5], [2.1, 1.2], [-2, 0.3]]), 2.0),
]


@returns(_GROUPS, rtol=1e-4, parts=["the mean", "the sd"])
def effect_conditional(
    y: Array, trials: Array, omega: Array, fixed: Array, tau: float
) -> Pair:
    u = np.linspace(-30, 30, 6001)
    psi = u[:, None] + fixed
    mass = special.softmax(
        psi @ (y - trials / 2) - psi**2 @ omega / 2 - (u / tau) ** 2 / 2
    )
    return mass @ u, np.sqrt(mass @ (u - mass @ u) ** 2)


@effect_conditional.mistake("Part of each row's log-odds is explained by `fixed`.")
def fixed_ignored(y: Array, trials: Array, omega: Array, _: Array, tau: float) -> Pair:
    return effect_conditional(y, trials, omega, 0 * y, tau)


@effect_conditional.mistake("The question asks for the sd, and this is the variance.")
def variance_returned(*case: Any) -> Pair:
    mean, sd = effect_conditional(*case)
    return mean, sd**2


@effect_conditional.mistake("The prior's precision is one over the square of `tau`.")
def tau_as_variance(*case: Any) -> Pair:
    return effect_conditional(*case[:-1], case[-1] ** 0.5)


@effect_conditional.mistake("Kappa is `y` less half of that row's own trials.")
def one_trial_each(y: Array, trials: Array, *rest: Any) -> Pair:
    return effect_conditional(y, np.ones_like(trials), *rest)


@cache
def _arrows() -> list[tuple]:
    rng, cases = np.random.default_rng(28), []
    for terms, groups in (2, 5), (3, 200_000):
        B, d = rng.normal(size=(terms, groups)), rng.uniform(1, 3, groups)
        Q = (B / d) @ B.T + groups * np.eye(terms)
        linear = groups * rng.normal(size=terms), rng.normal(size=groups)
        cases.append(
            described(f"{terms} terms and {groups:,} groups", Q, B, d, *linear)
        )
    return cases


@returns(_arrows, atol=1e-6, parts=["beta", "u"])
def arrow_mean(Q: Array, B: Array, d: Array, h_beta: Array, h_u: Array) -> Pair:
    arrow = sparse.block_array([[Q, B], [B.T, sparse.diags_array(d)]], format="csr")
    scaling = sparse.diags_array(1 / arrow.diagonal())
    mean, _ = cg(arrow, np.append(h_beta, h_u), rtol=1e-13, M=scaling)
    return mean[: len(Q)], mean[len(Q) :]


@arrow_mean.mistake("Eliminating `u` changes beta's precision and its linear term.")
def corner_alone(Q: Array, B: Array, d: Array, h_beta: Array, h_u: Array) -> Pair:
    beta = np.linalg.solve(Q, h_beta)
    return beta, (h_u - beta @ B) / d


@arrow_mean.mistake("Eliminating `u` changes beta's linear term too.")
def linear_term_kept(Q: Array, B: Array, d: Array, h_beta: Array, h_u: Array) -> Pair:
    return arrow_mean(Q, B, d, h_beta + (B / d) @ h_u, h_u)


@arrow_mean.mistake("Eliminating `u` changes beta's precision too.")
def precision_kept(Q: Array, B: Array, d: Array, h_beta: Array, h_u: Array) -> Pair:
    return corner_alone(Q, B, d, h_beta - (B / d) @ h_u, h_u)


@arrow_mean.mistake("The mean of `u` depends on beta, through the border.")
def effects_alone(Q: Array, B: Array, d: Array, h_beta: Array, h_u: Array) -> Pair:
    return arrow_mean(Q, B, d, h_beta, h_u)[0], h_u / d


_SCORES = np.array([[0, 1.2, -0.4], [0, -2, 0.5], [0, 0.3, 3], [0, 1, 1]])
_HUGE = np.array([[0, 1000, 998.0], [0, -3, 1000]])


@returns([(_SCORES, 1), (_SCORES, 0), (_SCORES[:, :2], 1), (_HUGE, 2)], atol=1e-9)
def offset(eta: Array, k: int) -> Array:
    return -np.logaddexp.reduce(eta[:, np.arange(eta.shape[1]) != k], axis=1)


@offset.mistake(
    "Category `k` is not one of its own rivals.",
    when=lambda result, eta, k: (
        eta.max() > 700 or np.allclose(result, -special.logsumexp(eta, axis=1))
    ),
)
def own_weight_included(eta: Array, k: int) -> Array:
    return -special.logsumexp(eta, axis=1)


@offset.mistake("The offset is added to the score, so strong rivals make it negative.")
def sign_lost(eta: Array, k: int) -> Array:
    return -offset(eta, k)


@offset.mistake("`np.exp` overflows past about 709. Take out the largest rival first.")
def overflowing(eta: Array, k: int) -> Array:
    with np.errstate(over="ignore"):
        return -np.log(np.exp(np.delete(eta, k, axis=1)).sum(axis=1))


def _given_draws(
    answer: Function, rng: np.random.Generator, centre: float, typical_tau: float
) -> Any:
    """Your function was given 20,000 draws, in which tau is small or large."""
    intercept = rng.normal(centre, 0.3, 20_000)
    return answer(rng, intercept, typical_tau * rng.choice([0.3, 1.7], 20_000))


@draws([(-0.5, 0.5), (0.6, 0.3)], run=_given_draws)
def new_district(centre: float, typical_tau: float) -> Any:
    sds = np.hypot(0.3, typical_tau * np.array([0.3, 1.7]))

    def log_density(share: Array) -> Array:
        of_log_odds = stats.norm.pdf(special.logit(share), centre, sds).sum(axis=1)
        inside = (share * (1 - share))[:, 0]
        return np.where(inside > 0, np.log(of_log_odds / inside), -np.inf)

    return grid_posterior(log_density, [(0, 1)], 2000, vectorized=True)


@new_district.mistake("A new district has an effect of its own, which is not zero.")
def no_effect(rng: np.random.Generator, intercept: Array, tau: Array) -> Array:
    return special.expit(intercept)


@new_district.mistake("These are log-odds, and the question asks for a share.")
def log_odds(rng: np.random.Generator, intercept: Array, tau: Array) -> Array:
    return rng.normal(intercept, tau)


@new_district.mistake("`tau` is uncertain too. Use each draw's own.")
def one_tau(rng: np.random.Generator, intercept: Array, tau: Array) -> Array:
    return special.expit(rng.normal(intercept, tau.mean()))


@new_district.mistake("The intercept and `tau` are uncertain. Use each draw's own.")
def means_plugged_in(rng: np.random.Generator, intercept: Array, tau: Array) -> Array:
    return special.expit(rng.normal(intercept.mean(), tau.mean(), len(tau)))


def _wives() -> list[tuple]:
    wives = load_dataset("womenlf")[::6]
    income, children = (wives["hincome"] - 15) / 10, wives["children"] == "present"
    X = np.column_stack([np.ones(len(wives)), income, children])
    category = pd.factorize(wives["partic"], sort=True)[0]
    return [
        described(f"{len(X)} women and {terms} terms", X[:, :terms], category)
        for terms in (3, 2)
    ]


def _coefficients(X: Array, category: Array) -> list[dict[str, Array]]:
    return [
        {"beta": b} for b in np.random.default_rng(1).normal(0, 2, (3, X.shape[1], 2))
    ]


@model(_wives, at=_coefficients)
def category_model(X: Array, category: Array, beta: Array) -> float:
    log_p = special.log_softmax(X @ np.pad(beta, [(0, 0), (1, 0)]), axis=1)
    return log_p[np.arange(len(X)), category].sum() - (beta**2).sum() / (2 * 2.5**2)


@category_model.mistake(
    "The baseline is category 0, so its zeros are the first column."
)
def baseline_last(X: Array, category: Array, beta: Array) -> float:
    return category_model(X, (category + 1) % 3, beta)


@category_model.mistake("`pm.Normal` takes the standard deviation, not the variance.")
def prior_variance(X: Array, category: Array, beta: Array) -> float:
    return category_model(X, category, beta) + (beta**2).sum() * (2.5**-2 - 2.5**-4) / 2


def _trials() -> list[tuple]:
    tests = load_dataset("bacteria")
    return [
        described("all 220 tests", tests),
        described("the tests after week 0, last first", tests.query("week > 0")[::-1]),
    ]


@returns(_trials, atol=0.1)
def drug_effect(tests: pd.DataFrame) -> dict[str, float]:
    """Integrate over each child's effect, and weight draws of the other unknowns."""
    X = np.column_stack([np.ones(len(tests)), tests["ap"] == "a", tests["week"]])
    sign = np.where(tests["y"] == "y", 1, -1)[:, None]
    # Children with the same record have the same likelihood, and so do most rows.
    kinds, kind = np.unique(np.hstack([sign * X, sign]), axis=0, return_inverse=True)
    records, children = np.unique(
        pd.crosstab(tests["ID"], kind), axis=0, return_counts=True
    )
    z, weights = special.roots_hermitenorm(25)

    def log_density(points: Array) -> Array:
        # tau may be negative here: only its size matters.
        psi = (points[:, :3] @ kinds[:, :3].T)[:, None] + np.multiply.outer(
            np.outer(points[:, 3], z), kinds[:, 3]
        )
        each = weights @ np.exp(special.log_expit(psi) @ records.T)
        return np.log(each) @ children - (points**2).sum(axis=1) / (2 * 2.5**2)

    peak = laplace_approximation(log_density, [2, 0, 0, 1], vectorized=True)
    proposal = stats.multivariate_t(peak.mode, 1.5 * peak.cov, df=6, seed=28)
    points = proposal.rvs(4000)
    points = points[points[:, 3] * peak.mode[3] > 0]
    mass = special.softmax(log_density(points) - proposal.logpdf(points))
    mean = mass @ points[:, 1]
    sd = np.sqrt(mass @ (points[:, 1] - mean) ** 2)
    return {"mean": mean, "sd": sd, "tau": mass @ abs(points[:, 3])}


@drug_effect.mistake("The column should be 1 for the active drug, not for the placebo.")
def placebo_coded(tests: pd.DataFrame) -> dict[str, float]:
    return drug_effect(tests.assign(ap=tests["ap"].map({"a": "p", "p": "a"})))


@drug_effect.mistake("The model should have `week` as a predictor too.")
def week_left_out(tests: pd.DataFrame) -> dict[str, float]:
    return drug_effect(tests.assign(week=0))
