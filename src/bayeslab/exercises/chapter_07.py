"""Checks and known wrong answers for the exercises of chapter 7."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.exercise import Function, described
from bayeslab.exercises.kinds import draws, model, require, returns

type Target = Callable[[float], float]
type Step = Callable[[np.random.Generator, float, Target, float, float], float]


@returns(
    [
        (-1.0, -1.5, -0.2, -0.2),
        (-3.0, -1.0, -0.7, -0.7),
        (-2.0, -3.0, -1.1, -0.5),
        (-10_000.0, -10_002.0, 0.0, 0.0),
        (-4.0, -np.inf, -1.0, -1.0),
    ]
)
def acceptance_probability(
    log_f_old: float, log_f_new: float, log_q_forth: float, log_q_back: float
) -> float:
    return min(1, uncapped(log_f_old, log_f_new, log_q_forth, log_q_back))


@acceptance_probability.mistake("This is the ratio. A probability cannot exceed 1.")
def uncapped(
    log_f_old: float, log_f_new: float, log_q_forth: float, log_q_back: float
) -> float:
    return math.exp((log_f_new + log_q_back) - (log_f_old + log_q_forth))


@acceptance_probability.mistake("The Hastings factor is missing.")
def no_hastings(
    log_f_old: float, log_f_new: float, log_q_forth: float, log_q_back: float
) -> float:
    return acceptance_probability(log_f_old, log_f_new, 0, 0)


@acceptance_probability.mistake("The Hastings factor is upside down.")
def hastings_inverted(
    log_f_old: float, log_f_new: float, log_q_forth: float, log_q_back: float
) -> float:
    return acceptance_probability(log_f_old, log_f_new, log_q_back, log_q_forth)


@acceptance_probability.mistake("This is the log of the probability.")
def still_a_log(
    log_f_old: float, log_f_new: float, log_q_forth: float, log_q_back: float
) -> float:
    return min(0, log_f_new - log_f_old + log_q_back - log_q_forth)


def _wrong_only_on_underflow(result: float, *case: Any) -> bool:
    return bool(case[0] < -745 or np.isclose(result, acceptance_probability(*case)))


@acceptance_probability.mistake(
    "The densities underflow. Subtract the logs before you use np.exp.",
    when=_wrong_only_on_underflow,
)
@np.errstate(all="ignore")
def raw_densities(
    log_f_old: float, log_f_new: float, log_q_forth: float, log_q_back: float
) -> float:
    return min(1, np.exp(log_f_new + log_q_back) / np.exp(log_f_old + log_q_forth))


def standard_normal(theta: float) -> float:
    return -(theta**2) / 2


def beta_2_3(theta: float) -> float:
    return math.log(theta * (1 - theta) ** 2) if 0 < theta < 1 else -math.inf


TARGETS: dict[Target, Any] = {standard_normal: stats.norm(), beta_2_3: stats.beta(2, 3)}


def _walk(
    answer: Function,
    rng: np.random.Generator,
    log_density: Target,
    theta: float,
    sd: float,
    steps: int,
) -> Any:
    """Your draws were compared with the target."""
    level = answer(rng, lambda _: 0.0, theta, sd, 1000)
    require(
        np.size(level) == 1000,
        f"With steps = 1000, you return {np.size(level):,} draws.",
    )
    moves = np.diff(np.ravel(level))
    require(
        not moves.any() or abs(moves.std() / sd - 1) < 0.15,
        f"With sd = {sd} and a flat log_density, every proposal should be accepted, "
        f"but your moves have an sd of {moves.std():.2g}.\nHint: Centre each "
        "proposal on the current position, and use the sd that you are given.",
    )
    return answer(rng, log_density, theta, sd, steps)


# From the mode, a chain that never updates its height has the right target by luck.
@draws([(standard_normal, 1.5, 2.4, 40_000), (beta_2_3, 0.7, 0.5, 20_000)], run=_walk)
def sample(log_density: Target, theta: float, sd: float, steps: int) -> Any:
    return TARGETS[log_density]


def _no_repeats(chain: Array | list[float], *case: Any) -> bool:
    return bool(np.all(np.diff(chain) != 0))


@sample.mistake("No draw is ever repeated. What should a rejection do?", _no_repeats)
def rejections_dropped(
    rng: np.random.Generator, log_density: Target, theta: float, sd: float, steps: int
) -> list[float]:
    chain: list[float] = []
    while len(chain) < steps:
        proposal = rng.normal(theta, sd)
        if math.log(rng.random()) < log_density(proposal) - log_density(theta):
            chain.append(theta := proposal)
    return chain


def _only_climbs(chain: Array | list[float], log_density: Target, *case: Any) -> bool:
    return bool(np.all(np.diff([log_density(theta) for theta in chain]) >= 0))


@sample.mistake("Your chain never goes downhill. Compare logs with logs.", _only_climbs)
def log_ratio_against_u(
    rng: np.random.Generator, log_density: Target, theta: float, sd: float, steps: int
) -> list[float]:
    chain: list[float] = []
    for _ in range(steps):
        proposal = rng.normal(theta, sd)
        if rng.random() < log_density(proposal) - log_density(theta):
            theta = proposal
        chain.append(theta)
    return chain


@sample.mistake("After a move, whose height does the next comparison use?")
def stale_height(
    rng: np.random.Generator, log_density: Target, theta: float, sd: float, steps: int
) -> list[float]:
    chain, height = [], log_density(theta)
    for _ in range(steps):
        proposal = rng.normal(theta, sd)
        if math.log(rng.random()) < log_density(proposal) - height:
            theta = proposal
        chain.append(theta)
    return chain


@returns([(0.1, 1.3, 1.0), (2.0, 0.4, 2.5), (0.05, 0.3, 0.2)])
def log_hastings(theta: float, proposal: float, sd: float) -> float:
    def log_q(to: float, start: float) -> float:
        return stats.truncnorm.logpdf(to, -start / sd, np.inf, start, sd)

    return log_q(theta, proposal) - log_q(proposal, theta)


@log_hastings.mistake("The factor is upside down. The way back goes on top.")
def upside_down(theta: float, proposal: float, sd: float) -> float:
    return -log_hastings(theta, proposal, sd)


@log_hastings.mistake("The chance of a positive proposal depends on the sd as well.")
def sd_ignored(theta: float, proposal: float, sd: float) -> float:
    return log_hastings(theta, proposal, 1)


@log_hastings.mistake("This is the factor itself. Return its log.")
def not_logged(theta: float, proposal: float, sd: float) -> float:
    return math.exp(log_hastings(theta, proposal, sd))


@log_hastings.mistake("You need the chance of a positive proposal, not a negative one.")
def wrong_tail(theta: float, proposal: float, sd: float) -> float:
    return stats.norm.logsf(theta / sd) - stats.norm.logsf(proposal / sd)


def _require_fixed_proposal(
    step: Step, rng: np.random.Generator, centre: float, sd: float
) -> None:
    """A random walk has the right target too, so watch where the step looks."""
    theta, asked = centre + 3 * sd, set()

    def log_density(point: float) -> float:
        asked.add(float(np.squeeze(point)))
        return standard_normal(point)

    for _ in range(500):
        step(rng, theta, log_density, centre, sd)
    proposals = np.array(sorted(asked - {theta}))
    tried = f"With theta = {theta:g}, centre = {centre:g} and sd = {sd:g}, "
    require(len(proposals) > 1, tried + "you never try log_density at a new point.")
    require(
        abs(proposals.mean() - centre) < sd / 4 and abs(proposals.std() - sd) < sd / 6,
        tried + f"your proposals have mean {proposals.mean():.2g} and sd "
        f"{proposals.std():.2g}.\nHint: They should have mean `centre` and standard "
        "deviation `sd`, wherever the chain is.",
    )


def _chain(
    step: Step, rng: np.random.Generator, log_density: Target, centre: float, sd: float
) -> list[float]:
    """Your step was run 10,000 times, and the chain compared with the target."""
    _require_fixed_proposal(step, rng, centre, sd)
    positions = [centre]
    for _ in range(10_000):
        positions.append(step(rng, positions[-1], log_density, centre, sd))
    return positions


@draws([(standard_normal, 0.7, 1.6), (beta_2_3, 0.55, 0.3)], run=_chain)
def independence_step(log_density: Target, centre: float, sd: float) -> Any:
    return TARGETS[log_density]


def _step_with_factor_to(power: int) -> Step:
    def step(
        rng: np.random.Generator,
        theta: float,
        log_density: Target,
        centre: float,
        sd: float,
    ) -> float:
        proposal = rng.normal(centre, sd)
        log_factor = ((proposal - centre) ** 2 - (theta - centre) ** 2) / (2 * sd**2)
        log_ratio = log_density(proposal) - log_density(theta) + power * log_factor
        return proposal if math.log(rng.random()) < log_ratio else theta

    return step


independence_step.mistake(
    "This proposal is not symmetric, so it needs a Hastings factor."
)(_step_with_factor_to(0))
independence_step.mistake("The Hastings factor is upside down.")(
    _step_with_factor_to(-1)
)
independence_step.mistake(
    "Your Hastings factor is too strong. A normal's log density has a half in it."
)(_step_with_factor_to(2))

POINTS = [(0.0, 1.0, 1.0), (1.2, 0.5, 4.0), (-9.0, 3.0, 30.0), (2.0, 0.3, 2.0)]


def _log_posterior(
    y: Array,
    mu: float,
    scale: float,
    nu: float,
    mu_sd: float = 10,
    rates: tuple[float, float] = (2, 0.1),
) -> float:
    log_prior = stats.gamma.logpdf([scale, nu], 2, scale=np.reciprocal(rates)).sum()
    log_prior += stats.norm.logpdf(mu, 0, mu_sd)
    return stats.t.logpdf(y, nu, mu, scale).sum() + log_prior


@model(
    [(np.array([0.3, 1.1, 1.4, 5.0]),), (np.array([-2.0, 0.5]),)],
    at=[dict(zip(["mu", "scale", "nu"], point, strict=True)) for point in POINTS],
)
def t_model(y: Array, mu: float, scale: float, nu: float) -> float:
    return _log_posterior(y, mu, scale, nu)


@t_model.mistake("pm.Normal takes the sd, not the variance.")
def variance_for_sd(y: Array, mu: float, scale: float, nu: float) -> float:
    return _log_posterior(y, mu, scale, nu, mu_sd=100)


@t_model.mistake("The second number in each Gamma is a rate, as PyMC's `beta` is.")
def rates_inverted(y: Array, mu: float, scale: float, nu: float) -> float:
    return _log_posterior(y, mu, scale, nu, rates=(0.5, 10))


@t_model.mistake("Pass the scale as `sigma`. PyMC's `lam` is one over its square.")
def scale_as_lam(y: Array, mu: float, scale: float, nu: float) -> float:
    wrong, right = (stats.t.logpdf(y, nu, mu, s).sum() for s in (scale**-0.5, scale))
    return _log_posterior(y, mu, scale, nu) + wrong - right


def _wages() -> list[tuple[Array]]:
    wages = load_dataset("mroz")["lwage"].dropna().to_numpy()
    return [described("y holds all 428 log wages", wages), (wages[:5],)]


def _up_to_a_constant(log_density: Function, y: Array) -> dict[str, float]:
    """To cancel any constant, your value at [0, 0, 0] was taken from the others."""
    points = [np.array([mu, np.log(s), np.log(nu)]).round(1) for mu, s, nu in POINTS]
    values = {f"point = {point.tolist()}": log_density(point, y) for point in points}
    origin = values.pop("point = [0.0, 0.0, 0.0]")
    require(
        np.size(origin) == 1,
        f"With {len(y)} values in y, you return {np.size(origin)} numbers.\n"
        "Hint: Add up the observations' log likelihoods.",
    )
    return {name: value - origin for name, value in values.items()}


@returns(_wages, rtol=0, atol=1e-4, run=_up_to_a_constant)
def t_log_posterior(point: Array, y: Array) -> float:
    return no_jacobians(point, y) + point[1:].sum()


@t_log_posterior.mistake("Changing to log s and log nu brings two Jacobians.")
def no_jacobians(point: Array, y: Array) -> float:
    return _log_posterior(y, point[0], *np.exp(point[1:]))


@t_log_posterior.mistake("SciPy's Gamma takes a scale, which is 1 / rate.")
def rate_for_scale(point: Array, y: Array) -> float:
    return rates_inverted(y, point[0], *np.exp(point[1:])) + point[1:].sum()


@t_log_posterior.mistake("You have the Jacobian for log s. What about log nu?")
def one_jacobian(point: Array, y: Array) -> float:
    return no_jacobians(point, y) + point[1]


@t_log_posterior.mistake("The log Jacobians are added, not subtracted.")
def jacobians_subtracted(point: Array, y: Array) -> float:
    return no_jacobians(point, y) - point[1:].sum()
