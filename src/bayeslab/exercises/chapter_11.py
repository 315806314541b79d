"""Checks and known wrong answers for the exercises of chapter 11."""

import numpy as np
from scipy import special, stats

from bayeslab.classroom.datasets import load_dataset
from bayeslab.core.types import Array
from bayeslab.exercises.kinds import model, returns

BENDING = np.array([[2.0, 0], [2, 1], [1, 1], [-1, 0.5]])
WIDE_ARC = np.array([[1.0, 2], [2, 1], [2, -1], [1, -2]])
KINK = np.array([[2.0, 0], [-1, 1], [2, 0], [2, 0]])
LOOP = np.array([[1.0, 0], [-2, 2], [-1, 2], [0.5, 1]])


@returns([(m,) for m in (BENDING[:3], BENDING, BENDING[::-1], WIDE_ARC, KINK, LOOP)])
def has_turned(momenta: Array) -> bool:
    return bool((momenta[[0, -1]] @ momenta.sum(axis=0)).min() <= 0)


@has_turned.mistake("A trajectory can turn at either end.")
def last_end_only(momenta: Array) -> bool:
    return bool(momenta[-1] @ momenta.sum(axis=0) <= 0)


@has_turned.mistake("One end that has turned is enough.")
def both_ends_needed(momenta: Array) -> bool:
    return last_end_only(momenta) and last_end_only(momenta[::-1])


@has_turned.mistake("Compare each end with the span of the path, not with the other.")
def ends_compared(momenta: Array) -> bool:
    return bool(momenta[0] @ momenta[-1] <= 0)


@has_turned.mistake("Only the two ends are tested, not the points between.")
def every_point(momenta: Array) -> bool:
    return bool((momenta @ momenta.sum(axis=0)).min() <= 0)


@has_turned.mistake("The span is the sum of all the momenta, not only of the ends.")
def ends_summed(momenta: Array) -> bool:
    return has_turned(momenta[[0, -1]])


@has_turned.mistake("Return True when it has turned, not when it may go on.")
def still_going(momenta: Array) -> bool:
    return not has_turned(momenta)


@returns([(np.array([3.0, 3.1, 2.9, 9]),), (np.array([5000.0, 5001, 5900, 4999.5]),)])
def selection(energies: Array) -> Array:
    return special.softmax(-energies)


def _favours_high_energy(result: Array, energies: Array) -> bool:
    # An overflow leaves its NaN on the point that has the largest weight.
    return np.argmax(result) == np.argmax(energies)


@selection.mistake(
    "Should a high energy make a point more probable, or less?", _favours_high_energy
)
def sign_reversed(energies: Array) -> Array:
    return special.softmax(energies)


def _nan_only_when_large(result: Array, energies: Array) -> bool:
    if energies.max() > 745:
        return bool(np.isnan(result).any())
    return np.allclose(result, selection(energies))


@selection.mistake(
    "np.exp overflows or underflows. Which constant makes the largest weight 1?",
    when=_nan_only_when_large,
)
@np.errstate(all="ignore")
def raw_weights(energies: Array) -> Array:
    return np.exp(-energies) / np.exp(-energies).sum()


@selection.mistake("These are weights. Probabilities add up to 1.")
def not_normalised(energies: Array) -> Array:
    return np.exp(energies.min() - energies)


@selection.mistake("The weight is exp(-H), not 1 / H.")
def reciprocal(energies: Array) -> Array:
    return 1 / energies / np.sum(1 / energies)


@returns([(2,), (8,), (64,)], parts=["the plain rule's", "the other rule's"])
def mean_squared_jumps(n: int) -> tuple[float, float]:
    squares = np.subtract.outer(np.arange(n), np.arange(n)) ** 2
    return squares.mean(), squares[: n // 2, n // 2 :].mean()


@mean_squared_jumps.mistake("The points also vary within each half.")
def centres_only(n: int) -> tuple[float, float]:
    return (n**2 - 1) / 6, n**2 / 4


@mean_squared_jumps.mistake("Under plain selection, the start is random too.")
def start_fixed(n: int) -> tuple[float, float]:
    return (n**2 - 1) / 12, mean_squared_jumps(n)[1]


@mean_squared_jumps.mistake("The start and the choice each vary within their half.")
def one_variance(n: int) -> tuple[float, float]:
    return (n**2 - 1) / 6, n**2 / 4 + (n**2 / 4 - 1) / 12


@mean_squared_jumps.mistake("Each half has only n / 2 points.")
def whole_variances(n: int) -> tuple[float, float]:
    return (n**2 - 1) / 6, n**2 / 4 + (n**2 - 1) / 6


@mean_squared_jumps.mistake("Put plain selection first.")
def swapped(n: int) -> tuple[float, float]:
    return mean_squared_jumps(n)[::-1]


@returns([(np.array([[[0.5, -1.0]]]),), (np.linspace(-2, 2, 24).reshape(2, 3, 4),)])
def to_funnel(z: Array) -> Array:
    return _funnel(z, 3, 3 / 2)


def _funnel(z: Array, v_sd: float, log_sd_slope: float) -> Array:
    x = stats.norm.ppf(special.ndtr(z), scale=np.exp(log_sd_slope * z[..., :1]))
    x[..., 0] = v_sd * z[..., 0]
    return x


@to_funnel.mistake("exp(v) is the variance. A standard normal is scaled by the sd.")
def scaled_by_variance(z: Array) -> Array:
    return _funnel(z, 3, 3)


@to_funnel.mistake("The sd of v is 3, and 9 is its variance.")
def v_scaled_by_variance(z: Array) -> Array:
    return _funnel(z, 9, 9 / 2)


@to_funnel.mistake("v is not a standard normal.")
def v_not_scaled(z: Array) -> Array:
    return _funnel(z, 1, 1 / 2)


@to_funnel.mistake("The sd of each x depends on v, not on the z that v came from.")
def scaled_by_z(z: Array) -> Array:
    return _funnel(z, 3, 1 / 2)


@to_funnel.mistake("Multiply by the sd. Dividing goes from the funnel to z.")
def divided(z: Array) -> Array:
    return _funnel(z, 3, -3 / 2)


@model(
    [(np.array([28.0, 8, -3]), np.array([15.0, 10, 16]))],
    at=[
        {"mu": 0.0, "tau": 1.0, "z": np.zeros(3)},
        {"mu": 6.0, "tau": 25.0, "z": np.array([1.0, -0.5, 0.2])},
        {"mu": -9.0, "tau": 0.1, "z": np.array([-2.0, 1.0, 0.7])},
    ],
)
def schools_model(y: Array, sigma: Array, mu: float, tau: float, z: Array) -> float:
    return _without_tau_prior(y, sigma, mu, tau, z) + stats.halfnorm.logpdf(tau, 0, 10)


def _without_tau_prior(
    y: Array, sigma: Array, mu: float, tau: float, z: Array
) -> float:
    log_prior = stats.norm.logpdf(mu, 0, 5) + stats.norm.logpdf(z).sum()
    return log_prior + stats.norm.logpdf(y, mu + tau * z, sigma).sum()


@schools_model.mistake("This is the chapter's half-Cauchy prior.")
def half_cauchy(y: Array, sigma: Array, mu: float, tau: float, z: Array) -> float:
    return _without_tau_prior(y, sigma, mu, tau, z) + stats.halfcauchy.logpdf(tau, 0, 5)


@schools_model.mistake("pm.Normal takes the standard errors, not their squares.")
def variances_for_sds(y: Array, sigma: Array, mu: float, tau: float, z: Array) -> float:
    return schools_model(y, sigma**2, mu=mu, tau=tau, z=z)


@schools_model.mistake("The prior on tau should be half-normal, not half-Cauchy.")
def wider_cauchy(y: Array, sigma: Array, mu: float, tau: float, z: Array) -> float:
    return _without_tau_prior(y, sigma, mu, tau, z) - np.log1p((tau / 10) ** 2)


@schools_model.mistake("The half-normal's scale is not the chapter's 5.")
def old_scale(y: Array, sigma: Array, mu: float, tau: float, z: Array) -> float:
    return _without_tau_prior(y, sigma, mu, tau, z) - (tau / 5) ** 2 / 2


@schools_model.mistake("The prior on mu takes its sd, not its variance.")
def mu_too_wide(y: Array, sigma: Array, mu: float, tau: float, z: Array) -> float:
    widening = mu**2 * (1 / 5**2 - 1 / 25**2) / 2
    return schools_model(y, sigma, mu=mu, tau=tau, z=z) + widening


@schools_model.mistake("In the non-centred form, z's prior does not involve tau.")
def tau_twice(y: Array, sigma: Array, mu: float, tau: float, z: Array) -> float:
    change = np.sum(stats.norm.logpdf(z, 0, tau) - stats.norm.logpdf(z))
    return schools_model(y, sigma, mu=mu, tau=tau, z=z) + change


def _flights() -> list[tuple[Array, Array]]:
    k, rng = load_dataset("challenger")["failures"].to_numpy(), np.random.default_rng(1)
    return [(rng.normal(size=2 + n), k[:n]) for n in (len(k), 4)]


@returns(_flights, rtol=1e-5, atol=1e-6)
def rings_gradient(x: Array, k: Array) -> Array:
    def log_posterior(x: Array) -> float:
        tau = np.exp(x[1])
        chances = special.expit(x[0] + tau * x[2:])
        log_prior = stats.norm.logpdf([x[0] / 3, tau, *x[2:]]).sum() + x[1]
        return log_prior + stats.binom.logpmf(k, 6, chances).sum()

    steps = 1e-5 * np.eye(len(x))
    return np.array([log_posterior(x + h) - log_posterior(x - h) for h in steps]) / 2e-5


@rings_gradient.mistake("The log Jacobian has a derivative too.")
def no_jacobian(x: Array, k: Array) -> Array:
    return rings_gradient(x, k) - np.eye(len(x))[1]


@rings_gradient.mistake("The coordinate is log tau, so the chain rule adds a factor.")
def no_chain_rule(x: Array, k: Array) -> Array:
    slope = no_jacobian(x, k)
    slope[1] = slope[1] / np.exp(x[1]) + 1
    return slope


@rings_gradient.mistake("This is the derivative for tau. The coordinate is log tau.")
def by_tau(x: Array, k: Array) -> Array:
    slope = rings_gradient(x, k)
    slope[1] /= np.exp(x[1])
    return slope


@rings_gradient.mistake("The prior on tau needs the chain rule too.")
def prior_not_chained(x: Array, k: Array) -> Array:
    tau = np.exp(x[1])
    return rings_gradient(x, k) + (tau**2 - tau) * np.eye(len(x))[1]


@rings_gradient.mistake("The log-odds change by tau for each unit of z.")
def z_not_chained(x: Array, k: Array) -> Array:
    slope = rings_gradient(x, k)
    slope[2:] = (slope[2:] + x[2:]) / np.exp(x[1]) - x[2:]
    return slope


@rings_gradient.mistake("Differentiating the square in mu's prior brings down a 2.")
def mu_prior_halved(x: Array, k: Array) -> Array:
    return rings_gradient(x, k) + x[0] / 18 * np.eye(len(x))[0]
