"""CPU time of our two variational fits, and of pm.fit to the same accuracy.

python -m benchmarks.samplers.variational
"""

import logging
import time
from functools import partial

import numpy as np
import pymc as pm
from scipy import special, stats
from threadpoolctl import threadpool_limits

import bayeslab as bl
from benchmarks.regression.problems import real

PRIOR_SD = 2.5
MAX_STEPS = 40_000
LEAST_ERROR = 0.15
"""pm.fit's noisy steps seldom do better, so it is never asked to."""
PROBLEMS = {
    "nodal": ("r", None),
    "mroz": ("inlf", ["nwifeinc", "educ", "exper", "age", "kidslt6", "kidsge6"]),
    "wells": ("switch", None),
}


def functions_of(X, y):
    def log_density(beta):
        psi = beta @ X.T
        softplus = np.maximum(psi, 0) + np.log1p(np.exp(-abs(psi)))
        return psi @ y - softplus.sum(axis=1) - np.vecdot(beta, beta) / 2 / PRIOR_SD**2

    def gradient(beta):
        return (y - special.expit(beta @ X.T)) @ X - beta / PRIOR_SD**2

    return log_density, gradient


def errors_against(problem):
    """Return a function of a fit's worst errors: of a mean in sds, and of an sd."""
    fit, formula, table, keywords = problem.as_call()
    draws = fit(formula, table, draws=10_000, seed=0, **keywords).posterior["beta"]
    mean, sd = draws.values.mean(axis=(0, 1)), draws.values.std(axis=(0, 1))
    return lambda m, s: np.abs([(m - mean) / sd, s / sd - 1]).max(axis=1)


def timed(fit):
    """Return a fit, and the median of five timings."""
    seconds = []
    for _ in range(5):
        began = time.process_time()
        result = fit()
        seconds.append(time.process_time() - began)
    return result, np.median(seconds)


def seconds_to_reach(goals, errors, model, method, limits):
    """Time pm.fit until it first meets each goal, giving up on each at its limit."""
    reached = np.full(len(goals), np.inf)
    spent, resumed = 0.0, None

    def look(approx, losses, step):
        nonlocal spent, resumed
        if step % 100:
            return
        if resumed is not None:  # the first 100 steps include compiling, and are free
            spent += time.process_time() - resumed
        values = {each.name: each.get_value() for each in approx.params}
        if method == "advi":
            sd = np.logaddexp(0, values["rho"])
        else:
            root = np.zeros(2 * values["mu"].shape)
            root[np.tril_indices(len(root))] = values["L_tril"]
            np.fill_diagonal(root, np.logaddexp(0, np.diag(root)))
            sd = np.linalg.norm(root, axis=1)
        met = (errors(values["mu"], sd) <= goals).all(axis=1)
        reached[met] = np.minimum(reached[met], spent)
        if (np.minimum(reached, limits) <= spent).all():
            raise StopIteration
        resumed = time.process_time()

    pm.fit(MAX_STEPS, method, model, random_seed=1, callbacks=[look], progressbar=False)
    return np.minimum(reached, limits), spent


def race(problem):
    """Return our errors, our seconds and PyMC's, for each of the two fits."""
    X, y, errors = problem.X, problem.y, errors_against(problem)
    general = partial(bl.variational_approximation, vectorized=True, seed=1)
    fits = [
        timed(lambda: bl.variational_logistic(X, y, prior_sd=PRIOR_SD)),
        timed(lambda: general(*functions_of(X, y), np.zeros(X.shape[1]))),
    ]
    ours = np.array([errors(q.mean, q.sd) for q, _ in fits])
    with pm.Model() as model:
        beta = pm.Normal("beta", 0, PRIOR_SD, shape=X.shape[1])
        pm.Bernoulli("y", logit_p=X @ beta, observed=y)
    reach = partial(seconds_to_reach, np.maximum(ours, LEAST_ERROR), errors, model)
    theirs, spent = reach("fullrank_advi", np.inf)
    # A goal that is never met counts as met when the run ended.
    theirs, _ = reach("advi", np.minimum(theirs, spent))
    return list(zip(ours, [seconds for _, seconds in fits], theirs, strict=True))


def main():
    logging.getLogger("pymc").setLevel(logging.ERROR)
    problems = {name: real(name, *columns) for name, columns in PROBLEMS.items()}
    races = {name: race(problem) for name, problem in problems.items()}
    for index, title in enumerate(
        ["variational_logistic", "variational_approximation"]
    ):
        print(
            f"\n| `{title}` | Rows × terms | Error in a mean | In an sd | "
            "Our ms | PyMC's ms | Ratio |"
        )
        print("|---|" + "--:|" * 6)
        ratios = []
        for name, results in races.items():
            (mean_error, sd_error), ours, theirs = results[index]
            ratios.append(theirs / ours)
            rows, terms = problems[name].X.shape
            print(
                f"| {name} | {rows:,} × {terms} | {mean_error:.2f} | {sd_error:.0%} | "
                f"{1000 * ours:.1f} | {1000 * theirs:,.0f} | {ratios[-1]:,.0f}x |"
            )
        print(f"| Geometric mean | | | | | | {stats.gmean(ratios):,.0f}x |")
        print(f"| Worst | | | | | | {min(ratios):,.0f}x |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
