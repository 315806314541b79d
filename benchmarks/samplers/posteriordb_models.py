"""Five posteriors from posteriordb, each written for bayeslab and again for PyMC.

Ours are on unbounded scales, Jacobians included, and return the log density and its
gradient together. The two versions of a model use the same scales.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import signal, special


class Model(NamedTuple):
    evaluate: Callable
    """Maps a point to its log density and gradient."""
    start: np.ndarray
    report: Callable
    """Maps draws, coordinate first, to the reference's variables, element first."""


def half_cauchy(log_scale, width):
    """Return the log density of the log of a half-Cauchy variable, and its slope."""
    ratio = np.exp(2 * log_scale) / width**2
    return log_scale - np.log1p(ratio), 1 - 2 * ratio / (1 + ratio)


def regression(X, y, prior_precision):
    def evaluate(z):
        beta, precision = z[:-1], np.exp(-2 * z[-1])
        residual = y - X @ beta
        misfit = residual @ residual * precision
        prior, prior_slope = half_cauchy(z[-1], 2.5)
        height = prior - len(y) * z[-1] - (misfit + prior_precision * beta @ beta) / 2
        by_beta = residual @ X * precision - prior_precision * beta
        return height, np.append(by_beta, misfit - len(y) + prior_slope)

    return evaluate


def lagged(data):
    y, K = data["y"], data["K"]
    return np.column_stack([y[K - k : -k] for k in range(1, K + 1)]), y[K:]


def ark(data):
    lags, y = lagged(data)
    X = np.column_stack([np.ones(len(y)), lags])
    return Model(
        regression(X, y, 1 / 100),
        np.zeros(X.shape[1] + 1),
        lambda z: {"alpha": z[0], "beta": z[1:-1], "sigma": np.exp(z[-1])},
    )


def ark_pymc(pm, data):
    lags, y = lagged(data)
    mean = pm.Normal("alpha", 0, 10) + lags @ pm.Normal("beta", 0, 10, shape=data["K"])
    pm.Normal("y", mean, pm.HalfCauchy("sigma", 2.5), observed=y)


def kidiq(data):
    X = np.column_stack([np.ones(data["N"]), data["mom_iq"]])
    return Model(
        regression(X, data["kid_score"], 0),
        np.zeros(3),
        lambda z: {"beta": z[:2], "sigma": np.exp(z[2])},
    )


def kidiq_pymc(pm, data):
    beta, sigma = pm.Flat("beta", shape=2), pm.HalfCauchy("sigma", 2.5)
    mean = beta[0] + beta[1] * data["mom_iq"]
    pm.Normal("y", mean, sigma, observed=data["kid_score"])


def eight_schools(data):
    y, variances = data["y"], data["sigma"] ** 2

    def evaluate(z):
        mu, tau, offsets = z[0], np.exp(z[1]), z[2:]
        residual = y - mu - tau * offsets
        pull = residual / variances
        prior, prior_slope = half_cauchy(z[1], 5)
        height = prior - (mu**2 / 25 + offsets @ offsets + pull @ residual) / 2
        shared = [pull.sum() - mu / 25, tau * (pull @ offsets) + prior_slope]
        return height, np.concatenate([shared, tau * pull - offsets])

    def report(z):
        return {"mu": z[0], "tau": np.exp(z[1]), "theta": z[0] + np.exp(z[1]) * z[2:]}

    return Model(evaluate, np.zeros(2 + len(y)), report)


def eight_schools_pymc(pm, data):
    mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
    theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=data["J"]))
    pm.Normal("y", theta, data["sigma"], observed=data["y"])


def garch(data):
    y, first = data["y"], data["sigma1"] ** 2

    def report(z):
        alpha1 = special.expit(z[2])
        beta1 = (1 - alpha1) * special.expit(z[3])
        return {"mu": z[0], "alpha0": np.exp(z[1]), "alpha1": alpha1, "beta1": beta1}

    def evaluate(z):
        mu, alpha0, alpha1, beta1 = report(z).values()
        share = special.expit(z[3])
        residual = y - mu
        squares = residual**2
        inputs = np.append(first, alpha0 + alpha1 * squares[:-1])
        variance = signal.lfilter([1], [1, -beta1], inputs)
        # The prior is flat on a triangle, hence the second factor of 1 - alpha1.
        log_jacobian = z[1] + np.log(alpha1 * (1 - alpha1) ** 2 * share * (1 - share))
        height = log_jacobian - np.sum(np.log(variance) + squares / variance) / 2
        # Running the recursion backwards gives the derivative by each input.
        direct = (squares / variance - 1) / variance / 2
        by_input = signal.lfilter([1], [1, -beta1], direct[::-1])[-2::-1]
        by_beta1 = by_input @ variance[:-1]
        by_alpha1 = by_input @ squares[:-1] - share * by_beta1
        return height, [
            np.sum(residual / variance) - 2 * alpha1 * (by_input @ residual[:-1]),
            alpha0 * by_input.sum() + 1,
            by_alpha1 * alpha1 * (1 - alpha1) + 1 - 3 * alpha1,
            by_beta1 * beta1 * (1 - share) + 1 - 2 * share,
        ]

    return Model(evaluate, np.zeros(4), report)


def garch_pymc(pm, data):
    mu, alpha0 = pm.Flat("mu"), pm.HalfFlat("alpha0")
    alpha1 = pm.Beta("alpha1", 1, 2)  # the margin of a flat triangle
    beta1 = pm.Deterministic("beta1", (1 - alpha1) * pm.Uniform("share"))
    from pytensor import scan

    first = pm.math.constant(data["sigma1"] ** 2, dtype="float64")
    later = scan(
        lambda shock, previous, beta1: shock + beta1 * previous,
        sequences=alpha0 + alpha1 * (data["y"][:-1] - mu) ** 2,
        outputs_info=first,
        non_sequences=beta1,
        return_updates=False,
    )
    sd = pm.math.sqrt(pm.math.concatenate([first[None], later]))
    pm.Normal("y", mu, sd, observed=data["y"])


def mixture(data):
    y = data["y"]

    def report(z):
        mu = np.array([z[0], z[0] + np.exp(z[1])])
        return {"mu": mu, "sigma": np.exp(z[2:4]), "theta": special.expit(z[4])}

    def evaluate(z):
        mu, sigma, theta = report(z).values()
        log_weights = special.log_expit([z[4], -z[4]])
        scores = (y - mu[:, None]) / sigma[:, None]
        joint = (log_weights - z[2:4])[:, None] - scores**2 / 2
        total = np.logaddexp(*joint)
        prior = 5 * log_weights.sum() - (mu @ mu + sigma @ sigma) / 8
        membership = np.exp(joint - total)
        counts, pull = membership.sum(axis=1), membership * scores
        by_mu = pull.sum(axis=1) / sigma - mu / 4
        return total.sum() + prior + z[1:4].sum(), [
            by_mu.sum(),
            by_mu[1] * np.exp(z[1]) + 1,
            *(np.vecdot(pull, scores) - counts - sigma**2 / 4 + 1),
            counts[0] + 5 - (len(y) + 10) * theta,
        ]

    return Model(evaluate, np.array([-1, np.log(2), 0, 0, 0]), report)


def mixture_pymc(pm, data):
    ordered = pm.distributions.transforms.ordered
    mu = pm.Normal("mu", 0, 2, shape=2, transform=ordered, initval=[-1, 1])
    sigma, theta = pm.HalfNormal("sigma", 2, shape=2), pm.Beta("theta", 5, 5)
    weights = pm.math.stack([theta, 1 - theta])
    pm.NormalMixture("y", weights, mu, sigma, observed=data["y"])


MODELS = {
    "arK": ("arK-arK", ark, ark_pymc),
    "eight_schools": (
        "eight_schools-eight_schools_noncentered",
        eight_schools,
        eight_schools_pymc,
    ),
    "garch11": ("garch-garch11", garch, garch_pymc),
    "kidiq": ("kidiq-kidscore_momiq", kidiq, kidiq_pymc),
    "gauss_mix": ("low_dim_gauss_mix-low_dim_gauss_mix", mixture, mixture_pymc),
}
"""Each posterior's name in posteriordb, our version and PyMC's."""
