"""CPU time of our SMC and PyMC's, at equal error in the log evidence.

python -m benchmarks.samplers.smc
"""

import argparse
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pymc as pm
from scipy import special, stats
from threadpoolctl import threadpool_limits

import bayeslab as bl
from bayeslab.regression.evidence import importance_evidence
from benchmarks.regression.problems import real

PARTICLES = 1000


@dataclass(frozen=True)
class Problem:
    log_likelihood: Callable
    prior: list
    add_to_model: Callable
    log_evidence: float


def logistic(X, y, trials, sd):
    constant = np.log(special.comb(trials, y)).sum()

    def log_likelihood(beta):
        psi = beta @ X.T
        # As np.logaddexp(0, psi), which is several times slower.
        softplus = np.maximum(psi, 0) + np.log1p(np.exp(-abs(psi)))
        return constant + psi @ y - softplus @ trials

    def add_to_model():
        beta = pm.Normal("beta", 0, sd, shape=X.shape[1])
        pm.Binomial("y", trials, logit_p=X @ beta, observed=y)

    def log_joint(beta):
        return log_likelihood(beta) + stats.norm.logpdf(beta, 0, sd).sum(axis=1)

    peak = bl.laplace_approximation(log_joint, np.zeros(X.shape[1]), vectorized=True)
    proposal = stats.multivariate_t(peak.mode, peak.cov, df=4)
    exact = importance_evidence(log_joint, proposal, 50_000, 0)
    prior = [stats.norm(0, sd)] * X.shape[1]
    return Problem(log_likelihood, prior, add_to_model, exact.value)


def over_scale(y, cov_at, prior):
    """The log evidence of y ~ N(0, cov_at(s)), with s integrated out on a grid."""
    scales = prior.ppf((np.arange(400) + 0.5) / 400)
    fits = [stats.multivariate_normal.logpdf(y, cov=cov_at(s)) for s in scales]
    return special.logsumexp(fits) - np.log(len(scales))


def challenger():
    data = bl.load_dataset("challenger")
    X = np.column_stack([np.ones(len(data)), data["temperature"]])
    return logistic(X, data["failures"].to_numpy(), data["rings"].to_numpy(), 10)


def nodal():
    problem = real("nodal", "r")
    return logistic(problem.X, problem.y, problem.sizes, 2.5)


def hills():
    data, sds = bl.load_dataset("hills"), np.array([30, 10, 30])
    X = np.column_stack([np.ones(len(data)), data["dist"], data["climb"] / 1000])
    y, noise = data["time"].to_numpy(), stats.halfnorm(scale=30)

    def log_likelihood(theta):
        gaps, variance = y - theta[:, :3] @ X.T, theta[:, 3] ** 2
        return (
            -(np.vecdot(gaps, gaps) / variance + 35 * np.log(2 * np.pi * variance)) / 2
        )

    def add_to_model():
        mean = X @ pm.Normal("beta", 0, sds)
        pm.Normal("y", mean, pm.HalfNormal("sigma", 30), observed=y)

    exact = over_scale(y, lambda s: (X * sds**2) @ X.T + s**2 * np.eye(35), noise)
    return Problem(
        log_likelihood, [*(stats.norm(0, s) for s in sds), noise], add_to_model, exact
    )


def eight_schools():
    y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
    se, spread = np.array([15, 10, 16, 11, 9, 11, 10, 18]), stats.halfcauchy(scale=5)
    constant = stats.norm.logpdf(0, 0, se).sum()

    def log_likelihood(theta):
        gaps = (y - theta[:, :1] - theta[:, 1:2] * theta[:, 2:]) / se
        return constant - np.vecdot(gaps, gaps) / 2

    def add_to_model():
        effects = pm.HalfCauchy("tau", 5) * pm.Normal("z", shape=8)
        pm.Normal("y", pm.Normal("mu", 0, 5) + effects, se, observed=y)

    exact = over_scale(y, lambda tau: 25 + np.diag(se**2 + tau**2), spread)
    prior = [stats.norm(0, 5), spread, *[stats.norm()] * 8]
    return Problem(log_likelihood, prior, add_to_model, exact)


def run_ours(problem, runs):
    """Return the seconds that a run takes, and each run's log evidence."""
    began = time.process_time()
    result = bl.sample_smc(
        problem.log_likelihood,
        problem.prior,
        particles=PARTICLES,
        chains=runs,
        vectorized=True,
        seed=1,
        progress=False,
    )
    seconds = (time.process_time() - began) / runs
    return seconds, result.sample_stats["log_evidence"].values


def run_pymc(problem, runs):
    seconds, evidences = [0.0], []

    class Timed(pm.smc.IMH):
        """Times only the stages: drawing and scoring the prior include compiling."""

        def update_beta_and_weights(self):
            self.began = time.process_time()
            super().update_beta_and_weights()

        def mutate(self):
            super().mutate()
            seconds[0] += time.process_time() - self.began
            if self.beta == 1:
                evidences.append(self.log_marginal_likelihood)

    with pm.Model():
        problem.add_to_model()
        quiet = {"progressbar": False, "compute_convergence_checks": False}
        pm.sample_smc(PARTICLES, Timed, chains=runs, cores=1, random_seed=1, **quiet)
    return seconds[0] / runs, np.array(evidences)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=16, help="PyMC's; ours make 4 times"
    )
    runs = parser.parse_args().runs
    logging.getLogger("pymc").setLevel(logging.ERROR)
    run_ours(challenger(), 1)  # imports, untimed
    print(
        "| Problem | Unknowns | Our ms | Our error | PyMC's ms | PyMC's error | "
        "Ratio of times | At equal error |"
    )
    print("|---|" + "--:|" * 7)
    ratios = []
    for make in challenger, hills, nodal, eight_schools:
        problem = make()
        both = run_ours(problem, 4 * runs), run_pymc(problem, runs)
        times = [seconds for seconds, _ in both]
        errors = [np.mean((e - problem.log_evidence) ** 2) ** 0.5 for _, e in both]
        plain = times[1] / times[0]
        # The squared error falls in proportion to the number of particles.
        ratios.append([plain, plain * (errors[1] / errors[0]) ** 2])
        cells = [
            f"{1000 * t:.0f} | {e:.3f}" for t, e in zip(times, errors, strict=True)
        ]
        cells += [f"{ratio:.0f}x" for ratio in ratios[-1]]
        print(f"| {make.__name__} | {len(problem.prior)} | {' | '.join(cells)} |")
    for name, (plain, equal) in [
        ("Geometric mean", stats.gmean(ratios)),
        ("Worst", np.min(ratios, axis=0)),
    ]:
        print(f"| {name} | | | | | | {plain:.0f}x | {equal:.0f}x |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
