"""Checks and known wrong answers for the exercises of chapter 27."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function
from bayeslab.exercises.kinds import described, draws, model, require, returns
from bayeslab.smc import effective_number


@returns([(np.log([1, 2, 5]),), (np.array([-5000, -5001, -4999.5, -5040]),)])
def effective_particles(log_weights: Array) -> float:
    return effective_number(log_weights)


@effective_particles.mistake("The weights underflow. A common factor would cancel.")
def underflowing(log_weights: Array) -> float:
    return effective_number(log_weights) if log_weights.max() > -700 else np.nan


@effective_particles.mistake("These are logs. The formula needs the weights.")
def logs_as_weights(log_weights: Array) -> float:
    return log_weights.sum() ** 2 / np.sum(log_weights**2)


@effective_particles.mistake("This is a share, and the question asks for a number.")
def share(log_weights: Array) -> float:
    return effective_number(log_weights) / len(log_weights)


_STAGES = np.array([[-1, -2, -0.5], [-3, -0.1, -4]])


@returns([(_STAGES,), (_STAGES.T - 2000,)])
def total_log_evidence(log_weights: Array) -> float:
    return np.logaddexp.reduce(log_weights - np.log(log_weights.shape[1]), 1).sum()


@total_log_evidence.mistake("This is the bug: it averages logs, and not weights.")
def mean_of_logs(log_weights: Array) -> float:
    return log_weights.mean(axis=1).sum()


@total_log_evidence.mistake("Each stage needs the mean of its weights, not their sum.")
def sum_of_weights(log_weights: Array) -> float:
    return special.logsumexp(log_weights, axis=1).sum()


@total_log_evidence.mistake("The weights underflow. Try `special.logsumexp`.")
def exponentiated(log_weights: Array) -> float:
    return total_log_evidence(log_weights) if log_weights.max() > -700 else -np.inf


@total_log_evidence.mistake("A stage is a row. Average along it, over the particles.")
def wrong_axis(log_weights: Array) -> float:
    return total_log_evidence(log_weights.T)


def _moved(answer: Function, rng: np.random.Generator, t: float) -> Array:
    """4,000 copies of one particle took 80 of your steps, with a N(0, 1) prior and
    one observation of 3 whose sd is 0.5."""
    theta = np.ones(4000)
    for _ in range(80):
        theta = answer(
            rng, theta, lambda x: -(x**2) / 2, lambda x: -2 * (x - 3) ** 2, t, 1.2
        )
    return theta


@draws([(0.1,), (0.6,)], run=_moved)
def tempered_move(t: float) -> Any:
    return stats.norm(12 * t / (1 + 4 * t), (1 + 4 * t) ** -0.5)


def _step(rng: np.random.Generator, theta: Array, target: Function, sd: float) -> Array:
    new = rng.normal(theta, sd)
    accepted = np.log(rng.random(len(theta))) < target(new) - target(theta)
    return np.where(accepted, new, theta)


@tempered_move.mistake("Only the likelihood is raised to the power t.")
def prior_tempered(
    rng: Any, theta: Array, prior: Function, likelihood: Function, t: float, sd: float
) -> Array:
    return _step(rng, theta, lambda x: t * (prior(x) + likelihood(x)), sd)


@tempered_move.mistake("The prior cancels from the weights, but not from the target.")
def prior_left_out(
    rng: Any, theta: Array, prior: Function, likelihood: Function, t: float, sd: float
) -> Array:
    return _step(rng, theta, lambda x: t * likelihood(x), sd)


@tempered_move.mistake("This aims at the posterior itself, whatever t is.")
def untempered(
    rng: Any, theta: Array, prior: Function, likelihood: Function, t: float, sd: float
) -> Array:
    return _step(rng, theta, lambda x: prior(x) + likelihood(x), sd)


def _stages(ratio: float, d: int) -> float:
    s = optimize.brentq(lambda s: (s * math.sqrt(2 - s * s)) ** d - 0.5, 0, 1)
    return math.log(ratio) / -math.log(s)


@returns([(10, 1), (1000, 5), (50, 40)])
def stages_needed(ratio: float, d: int) -> int:
    return math.ceil(_stages(ratio, d))


@stages_needed.mistake("A last, shorter stage still counts: round up.")
def rounded_down(ratio: float, d: int) -> int:
    return math.floor(_stages(ratio, d))


@stages_needed.mistake("The weights of the d parameters multiply.")
def one_dimension(ratio: float, d: int) -> int:
    return stages_needed(ratio, 1)


@stages_needed.mistake("`ratio` compares sds, so use s and not its square.")
def variance_factor(ratio: float, d: int) -> int:
    return math.ceil(_stages(ratio, d) / 2)


def _has_no_potential(built: Any, y: Array) -> None:
    require(
        not built.potentials,
        "`pm.sample_smc` counts a Potential as likelihood, and the prior that is left "
        "does not add up to 1. Put the restriction into the distribution itself.",
    )


@model(
    [(np.array([0.3, -0.4, 1.2]),), (np.array([2.5, 4.0]),)],
    at=[{"mu": mu} for mu in (0.5, 0.05, 4.0, -0.3)],
    also=_has_no_potential,
)
def positive_model(y: Array, mu: float) -> float:
    return unrestricted(y, mu) if mu > 0 else -np.inf


@positive_model.mistake("The prior must rule out negative values.")
def unrestricted(y: Array, mu: float) -> float:
    return stats.norm.logpdf(mu, 1, 2) + stats.norm.logpdf(y, mu).sum()


@positive_model.mistake("A half-normal peaks at 0, and this prior peaks at 1.")
def half_normal(y: Array, mu: float) -> float:
    return stats.halfnorm.logpdf(mu, scale=2) + stats.norm.logpdf(y, mu).sum()


def _weeks() -> list[tuple]:
    weeks = load_dataset("whiteside")
    return [
        described("every fourth week", weeks[::4]),
        described("the last 12 weeks", weeks[-12:]),
        # Far from 5 degrees, it matters where the intercept's prior is placed.
        described(
            "the first 12 weeks, with 10 added to each temperature",
            weeks.assign(Temp=weeks["Temp"] + 10)[:12],
        ),
    ]


def _evidence(weeks: pd.DataFrame, prior_times: int = 1) -> float:
    """Integrate a and b out exactly, and sigma on a grid."""
    X = np.column_stack([np.ones(len(weeks)), weeks["Temp"] - 5])
    sds, sigmas = np.array([2, 0.5]), np.arange(0.01, 5, 0.02)
    variances, axes = np.linalg.eigh((X * sds**2 / prior_times) @ X.T)
    scales = np.sqrt(variances + sigmas[:, None] ** 2)
    fits = stats.norm.logpdf((weeks["Gas"].to_numpy() - 5) @ axes, 0, scales).sum(
        axis=1
    )
    # A normal density squared is a narrower normal, times a constant.
    area = -np.log(2 * np.sqrt(np.pi) * sds).sum() * (prior_times - 1)
    heights = fits + prior_times * stats.halfnorm.logpdf(sigmas)
    return special.logsumexp(heights) + np.log(0.02) + area


@returns(_weeks, atol=0.4)
def line_log_evidence(weeks: pd.DataFrame) -> float:
    return _evidence(weeks)


@line_log_evidence.mistake("The evidence needs every constant in the likelihood.")
def constant_dropped(weeks: pd.DataFrame) -> float:
    return _evidence(weeks) + len(weeks) * np.log(2 * np.pi) / 2


@line_log_evidence.mistake("The sampler supplies the prior, and you have added it too.")
def prior_twice(weeks: pd.DataFrame) -> float:
    return _evidence(weeks, prior_times=2)


@line_log_evidence.mistake("The prior for `a` is for 5 degrees, so subtract 5 first.")
def not_centred(weeks: pd.DataFrame) -> float:
    return _evidence(weeks.assign(Temp=weeks["Temp"] + 5))


@line_log_evidence.mistake("Each chain estimates the whole log evidence: average them.")
def chains_added(weeks: pd.DataFrame) -> float:
    return 4 * _evidence(weeks)
