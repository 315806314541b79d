"""CPU time of the public functions that no other benchmark covers.

python -m benchmarks.taught.functions
"""

import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special, stats

import bayeslab as bl

type Calls = dict[Callable, tuple[str, Callable[[], object]]]


def call(size: str, function: Callable, *args, **keywords) -> Calls:
    return {function: (size, partial(function, *args, **keywords))}


def exact_answers(n: int, rng: np.random.Generator) -> Calls:
    k, flat, theta = n // 3, np.full(n, 1 / n), np.linspace(0, 1, 1000)
    ends = np.arange(n // 100 + 11)[:, None] / (n // 100 + 10) + [-0.1, 0.1]
    tosses, counts = rng.integers(2, size=n), range(0, n, n // 10)
    X, y = rng.normal(size=(n, 10)), rng.normal(size=n)
    belief, trials = bl.NormalInverseGamma(0, np.ones(10), 1, 1), f"{n:,} trials"
    return (
        call(f"{n:,} candidates", bl.bayes_update, flat, rng.random(n))
        | call(f"{n:,} models", bl.model_probabilities, y)
        | call(trials, bl.bernoulli_log_likelihood, k, n, 0.3)
        | call(trials, bl.beta_posterior, k, n)
        | call(f"{trials}, 10 stages", bl.beta_posteriors_after, tosses, counts)
        | call(trials, bl.beta_log_evidence, k, n)
        | call(f"{trials}, HDI", bl.credible_interval, stats.beta(k, n - k), kind="hdi")
        | call(f"{len(ends):,} intervals", bl.binomial_coverage, ends, theta)
        | call(f"{n:,} rows, 10 terms", belief.update, X, y)
        | call(f"{n:,} values", bl.polya_gamma_mean, 1, y)
        | call(f"{n:,} values", bl.polya_gamma_variance, 1, y)
        | call(f"{n:,} values", bl.polya_gamma_laplace_transform, 1, y, 2)
    )


def samplers_and_checks(d: int, rng: np.random.Generator) -> Calls:
    """The target is a standard normal, and samplers keep their default lengths."""
    density, gradient, start = lambda x: -x @ x / 2, np.negative, np.ones(d)
    conditionals = {f"x{i}": lambda rng, _: rng.normal() for i in range(d)}
    draws, other = rng.normal(size=(2, 4, 1000, d))
    size, run = f"d = {d}", {"seed": 1, "progress": False}
    prior, data = lambda r: r.normal(size=d), lambda r, theta: r.normal(theta)
    posterior = lambda r, y: r.normal(y / 2, 0.5**0.5, (100, d))  # noqa: E731
    return (
        call(size, bl.laplace_approximation, density, start)
        | call(size, bl.transform, density, gradient, scales=["log"] * d)
        | call(size, bl.draw_normal, rng, np.eye(d), start)
        | call(size, bl.gibbs_sweep, rng, {}, conditionals)
        | call(size, bl.run_chains, lambda r, _: (r.normal(size=d), {}), start, **run)
        | call(size, bl.sample_gibbs, conditionals, {}, **run)
        | call(size, bl.sample_hmc, density, gradient, start, **run)
        | call(size, bl.check_gradient, density, gradient, start)
        | call(size, bl.check_posterior, draws, [stats.norm()] * d)
        | call(size, bl.check_mean, draws, 0)
        | call(size, bl.check_agreement, draws, other)
        | call(size, bl.calibrate, prior, data, posterior, **run)
    )


def uses_of_a_fit(n: int, rng: np.random.Generator) -> Calls:
    """The fit is logistic, with 6 terms and 4,000 draws."""
    table = dict(zip("abcde", rng.normal(size=(5, n)), strict=True))
    table["y"] = rng.binomial(1, special.expit(table["a"] - table["b"]))
    fit, size = bl.fit_logistic("y ~ .", table, seed=1, progress=False), f"{n:,} rows"
    calls = call(size, bl.predict, fit, table) | call(size, bl.prediction_table, fit)
    for function in bl.with_posterior_predictive, bl.with_prior_predictive:
        calls |= call(size, function, fit, seed=1)
    calls |= call(size, bl.with_log_likelihood, fit)
    calls |= call(size, bl.log_evidence, fit, seed=1)
    for function in bl.design_matrix, bl.fitted_rows, bl.simpler_formulas:
        calls |= call(size, function, fit)
    return calls


def data_sets(name: str, _: np.random.Generator) -> Calls:
    return call(name, bl.load_dataset, name)


SIZES = {
    exact_answers: (100, 100_000),
    samplers_and_checks: (2, 50),
    uses_of_a_fit: (100, 10_000),
    data_sets: ("challenger", "randhie"),
}


def milliseconds(run: Callable[[], object]) -> str:
    """Average calls for 0.1 s. A first call, unless slow, only pays for imports."""
    timer = timeit.Timer(run, timer=time.process_time)
    if (seconds := timer.timeit(1)) < 1:
        number = int(0.1 / max(timer.timeit(1), 1e-4)) + 1
        seconds = timer.timeit(number) / number
    return f"{float(f'{1000 * seconds:.2g}'):,g}"


if __name__ == "__main__":
    print("| Function | Small input | CPU ms | Large input | CPU ms |")
    print("|---|---|--:|---|--:|")
    for cases, sizes in SIZES.items():
        both = [cases(size, np.random.default_rng(1)) for size in sizes]
        for pair in zip(*(calls.items() for calls in both), strict=True):
            cells = [f"{size} | {milliseconds(run)}" for _, (size, run) in pair]
            print(f"| `{pair[0][0].__qualname__}` | {' | '.join(cells)} |", flush=True)
