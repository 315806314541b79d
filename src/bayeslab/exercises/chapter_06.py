"""Checks and known wrong answers for the exercises of chapter 6."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import described, model, returns


@returns(
    [
        (np.array([[-2.0, 0.3], [0.3, -0.09]]),),
        (np.array([[-4.0, 1.0, 0.5], [1.0, -9.0, -2.0], [0.5, -2.0, -1.0]]),),
    ]
)
def posterior_sds(hessian: Array) -> Array:
    curvatures, directions = np.linalg.eigh(-hessian)
    return np.sqrt(directions**2 @ (1 / curvatures))


@posterior_sds.mistake("These are the variances; the question asks for the sds.")
def variances(hessian: Array) -> Array:
    return posterior_sds(hessian) ** 2


@posterior_sds.mistake("Invert the whole matrix before you take its diagonal.")
def diagonal_first(hessian: Array) -> Array:
    return (-np.diag(hessian)) ** -0.5


@posterior_sds.mistake("At a peak the Hessian is negative. A variance cannot be.")
@np.errstate(all="ignore")
def no_minus(hessian: Array) -> Array:
    return np.sqrt(np.diag(np.linalg.inv(hessian)))


@posterior_sds.mistake(
    "Take the diagonal of the covariance matrix itself, and then square roots."
)
def root_of_the_matrix(hessian: Array) -> Array:
    return np.diag(np.linalg.cholesky(np.linalg.inv(-hessian)))


@returns([(6, 9), (2, 20), (437, 980)], rtol=1e-3, parts=["the mode", "the sd"])
def coin_fit(k: int, n: int) -> tuple[float, float]:
    return k / n, np.sqrt(k * (n - k) / n**3)


@coin_fit.mistake("That sd is still in units of log-odds.")
def sd_of_log_odds(k: int, n: int) -> tuple[float, float]:
    return k / n, np.sqrt(1 / k + 1 / (n - k))


@coin_fit.mistake("With the Jacobian you find the mode of the log-odds, not of theta.")
def mode_of_log_odds(k: int, n: int) -> tuple[float, float]:
    return coin_fit(k + 1, n + 2)


@coin_fit.mistake(
    "An sd is a distance, so the logistic function cannot carry it back. Use the slope."
)
def logistic_of_sd(k: int, n: int) -> tuple[float, float]:
    return k / n, special.expit(sd_of_log_odds(k, n)[1])


@coin_fit.mistake(
    "This is the exact posterior's sd. The question asks for the approximation's."
)
def exact_sd(k: int, n: int) -> tuple[float, float]:
    return k / n, np.sqrt((k + 1) * (n - k + 1) / (n + 3)) / (n + 2)


@coin_fit.mistake("The second number is the variance; return the sd.")
def variance_of_bias(k: int, n: int) -> tuple[float, float]:
    return k / n, k * (n - k) / n**3


@returns([(16, 5), (1.5, 0.2), (300, 7)], rtol=1e-4, parts=["the mean", "the sd"])
def log_rate_fit(a: float, b: float) -> tuple[float, float]:
    return np.log(a) - np.log(b), a**-0.5


@log_rate_fit.mistake("You substituted for theta but left out the Jacobian.")
def no_jacobian(a: float, b: float) -> tuple[float, float]:
    return log_rate_fit(a - 1, b)


@log_rate_fit.mistake("The second number is the variance; return the sd.")
def variance_for_sd(a: float, b: float) -> tuple[float, float]:
    return np.log(a / b), 1 / a


@log_rate_fit.mistake("The first number is on the scale of theta. Leave it as phi.")
def mean_carried_back(a: float, b: float) -> tuple[float, float]:
    return a / b, a**-0.5


def _hill(x: float | Array) -> Any:
    return -np.hypot(1, x)


@returns(
    [
        described(
            f"f(x) = -sqrt(1 + x**2), starting from x = {x}",
            _hill,
            x,
            x / _hill(x),
            -(_hill(x) ** -3),
        )
        for x in (0.5, 1.5, -6.0)
    ]
)
def safe_step(
    f: Callable[[Any], Any], x: float, slope: float, curvature: float
) -> float:
    candidates = x + slope / curvature * 0.5 ** np.arange(60)
    return candidates[np.argmax(f(candidates) >= f(x))]


@safe_step.mistake("This is the full Newton step, even when it ends lower down.")
def never_halved(
    f: Callable[[Any], Any], x: float, slope: float, curvature: float
) -> float:
    return x + slope / curvature


@safe_step.mistake("Halving once may not be enough. Keep going until the step climbs.")
def halved_once(
    f: Callable[[Any], Any], x: float, slope: float, curvature: float
) -> float:
    step = slope / curvature
    return x + (step if f(x + step) >= f(x) else step / 2)


@safe_step.mistake("The curvature is minus the second derivative: check your sign.")
def downhill(
    f: Callable[[Any], Any], x: float, slope: float, curvature: float
) -> float:
    return safe_step(f, x, -slope, curvature)


@safe_step.mistake("Try the full step first, and halve it only if it falls.")
def always_halved(
    f: Callable[[Any], Any], x: float, slope: float, curvature: float
) -> float:
    return safe_step(f, x, slope / 2, curvature)


@safe_step.mistake("This is the step. Return the new point.")
def step_for_point(
    f: Callable[[Any], Any], x: float, slope: float, curvature: float
) -> float:
    return safe_step(f, x, slope, curvature) - x


@model(
    [(6, 9, 1, 1), (2, 20, 3, 6)],
    at=[{"psi": value} for value in (-4.0, -1.0, 0.5, 3.0)],
)
def logit_model(k: int, n: int, a: float, b: float, psi: float) -> float:
    return (a + k) * psi - (a + b + n) * np.logaddexp(0, psi)


@logit_model.mistake("This is the density of theta. That of psi needs the Jacobian.")
def substituted_only(k: int, n: int, a: float, b: float, psi: float) -> float:
    return logit_model(k, n, a - 1, b - 1, psi)


@logit_model.mistake("The prior on the bias is missing. Add it with pm.Potential.")
def flat_log_odds(k: int, n: int, a: float, b: float, psi: float) -> float:
    return logit_model(k, n, 0, 0, psi)


@logit_model.mistake(
    "To go from theta to psi, multiply by the Jacobian. You have divided."
)
def jacobian_divided(k: int, n: int, a: float, b: float, psi: float) -> float:
    return logit_model(k, n, a - 2, b - 2, psi)


@logit_model.mistake("pm.Potential adds to the log density, so give it a log.")
def density_not_logged(k: int, n: int, a: float, b: float, psi: float) -> float:
    theta = special.expit(psi)
    return logit_model(k, n, 0, 0, psi) + theta**a * (1 - theta) ** b


def _regressions() -> list[tuple[Array, Array]]:
    women = load_dataset("mroz")
    cases = []
    for rows, names in [(women, ["educ", "kidslt6"]), (women[::3], ["exper", "city"])]:
        columns = (rows[names] - rows[names].mean()) / rows[names].std()
        X = np.column_stack([np.ones(len(rows)), columns])
        tried = f"the columns {' and '.join(names)} for {len(rows)} women"
        cases.append(described(tried, X, rows["inlf"].to_numpy()))
    return cases


def _height_and_volume(X: Array, y: Array) -> Array:
    """The two terms of the log evidence, by Newton's method on exact derivatives."""
    d = X.shape[1]
    beta = np.zeros(d)
    for _ in range(12):
        risk = special.expit(X @ beta)
        curvature = X.T * (risk * (1 - risk)) @ X + np.eye(d)
        beta += np.linalg.solve(curvature, X.T @ (y - risk) - beta)
    log_likelihood = y @ X @ beta - np.logaddexp(0, X @ beta).sum()
    constant = d / 2 * np.log(2 * np.pi)
    height = log_likelihood - beta @ beta / 2 - constant
    return np.array([height, constant - np.linalg.slogdet(curvature).logabsdet / 2])


@returns(_regressions, atol=0.01)
def log_bayes_factor(X: Array, y: Array) -> float:
    return np.sum(_height_and_volume(X, y) - _height_and_volume(X[:, :-1], y))


@log_bayes_factor.mistake("Keep the prior's constant: the models differ in size.")
def prior_constant_dropped(X: Array, y: Array) -> float:
    return log_bayes_factor(X, y) + np.log(2 * np.pi) / 2


@log_bayes_factor.mistake("You compared the peaks' heights. Their widths count too.")
def heights_only(X: Array, y: Array) -> float:
    return _height_and_volume(X, y)[0] - _height_and_volume(X[:, :-1], y)[0]


@log_bayes_factor.mistake("This is the factor in favour of the smaller model.")
def models_swapped(X: Array, y: Array) -> float:
    return -log_bayes_factor(X, y)


@log_bayes_factor.mistake(
    "You compared the peaks' heights. Their widths and the prior's constant count too."
)
def bare_heights(X: Array, y: Array) -> float:
    return heights_only(X, y) + np.log(2 * np.pi) / 2


@log_bayes_factor.mistake("These are logs: subtract them.")
def logs_divided(X: Array, y: Array) -> float:
    return _height_and_volume(X, y).sum() / _height_and_volume(X[:, :-1], y).sum()
