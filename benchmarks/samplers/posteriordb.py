"""Hold bayeslab's NUTS against Stan's reference draws, and race it with its peers.

    python -m benchmarks.samplers.posteriordb FOLDER [--posteriors ...] [--peers ...]

FOLDER has a NAME.json for each posterior, under its posteriordb name. In it, "data" is
posteriordb's data, and "reference" maps each parameter, such as "beta[1]", to the
"mean", "sd", "mcse_mean" and "mcse_sd" of posteriordb's reference draws.
The exit status is 1 if any of our means or sds is over 5 combined errors out.
"""

import argparse
import json
import sys
import time
import warnings
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import xarray  # noqa: F401  (imported here so that no sampler's clock pays for it)
from arviz_stats.base import array_stats
from threadpoolctl import threadpool_limits

import bayeslab as bl
from bayeslab.checking.draws import TOLERANCE
from benchmarks.samplers.posteriordb_models import MODELS

RUN = {"draws": 1000, "chains": 4}
WARMUP = 1000


def run_bayeslab(name, data, seed):
    """Like each runner, return named draws, statistics, and when sampling began."""
    began = time.process_time()
    model = MODELS[name][1](data)
    # NUTS asks for the gradient and then the density at the same point.
    evaluate = lru_cache(1)(lambda point: model.evaluate(np.frombuffer(point)))
    with warnings.catch_warnings(action="ignore", category=bl.DivergenceWarning):
        result = bl.sample_nuts(  # the table counts the divergences
            lambda z: evaluate(z.tobytes())[0],
            lambda z: evaluate(z.tobytes())[1],
            model.start,
            warmup=WARMUP,
            seed=seed,
            progress=False,
            **RUN,
        )
    draws = model.report(np.moveaxis(result.posterior["theta"].values, -1, 0))
    return draws, result.sample_stats, began


def run_pymc(name, data, seed):
    import pymc as pm

    ticks = []
    with pm.Model():
        MODELS[name][2](pm, data)
        result = pm.sample(
            tune=WARMUP,
            cores=1,
            nuts_sampler="pymc",
            random_seed=seed,
            quiet=True,
            callback=lambda **_: ticks.append(time.process_time()),
            **RUN,
        )
    return elements_first(result), result.sample_stats, ticks[0]


def run_nutpie(name, data, seed):
    import nutpie
    import pymc as pm

    with pm.Model() as model:
        MODELS[name][2](pm, data)
    compiled = nutpie.compile_pymc_model(model)
    began = time.process_time()
    result = nutpie.sample(
        compiled, tune=WARMUP, cores=1, seed=seed, progress_bar=False, **RUN
    )
    return elements_first(result), result.sample_stats, began


SAMPLERS = {"bayeslab": run_bayeslab, "pymc": run_pymc, "nutpie": run_nutpie}


def elements_first(result):
    posterior = result.posterior.dataset.transpose(..., "chain", "draw")
    return {name: variable.values for name, variable in posterior.items()}


def measure(sampler, name, folder, seed):
    """Run one sampler once, and score it against the reference."""
    record = json.loads((folder / f"{MODELS[name][0]}.json").read_text())
    data = {k: np.array(v) if np.ndim(v) else v for k, v in record["data"].items()}
    started = time.process_time()
    variables, statistics, began = SAMPLERS[sampler](name, data, seed)
    ended = time.process_time()

    reference = pd.DataFrame(record["reference"]).T
    draws = np.array([element(variables, label) for label in reference.index])
    gaps = {}
    for summary, ours in [("mean", draws.mean((1, 2))), ("sd", draws.std((1, 2)))]:
        error = array_stats.mcse(draws, method=summary)
        combined = np.hypot(error, reference[f"mcse_{summary}"])
        gaps[f"worst {summary}"] = np.max(abs(ours - reference[summary]) / combined)
    bulk = array_stats.ess(draws, method="bulk").min()
    tail = array_stats.ess(draws, method="tail", prob=(0.05, 0.95)).min()
    gradients = int(statistics["n_steps"].sum())
    print(f"{name}, {sampler}, seed {seed}: {ended - started:.1f} s", file=sys.stderr)
    return {
        "posterior": name,
        "sampler": sampler,
        **gaps,
        "R-hat": array_stats.rhat(draws).max(),
        "divergences": int(statistics["diverging"].sum()),
        "bulk ESS": bulk,
        "bulk ESS per 1,000 gradients": 1000 * bulk / gradients,
        "tail ESS per 1,000 gradients": 1000 * tail / gradients,
        "ESS/s with compiling": bulk / (ended - started),
        "ESS/s without": bulk / (ended - began),
    }


def element(variables, label):
    """Look up a label such as "sigma" or "beta[1]", which counts from 1."""
    name, _, index = label.rstrip("]").partition("[")
    return variables[name][int(index) - 1] if index else variables[name]


def print_table(title, table, style):
    print(f"\n### {title}\n")
    print("|", " | ".join([*table.index.names, *table.columns]), "|")
    print("|" + "---|" * table.index.nlevels + "--:|" * len(table.columns))
    for key, row in table.iterrows():
        labels = key if isinstance(key, tuple) else [key]
        cells = [format(value, style(column)) for column, value in row.items()]
        print("|", " | ".join([*labels, *cells]), "|")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--posteriors", nargs="+", choices=MODELS, default=list(MODELS))
    peers = list(SAMPLERS)[1:]
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    parser.add_argument("--seeds", type=int, default=10, help="runs of each sampler")
    options = parser.parse_args()
    for name in options.posteriors:
        if not (path := options.folder / f"{MODELS[name][0]}.json").exists():
            parser.error(f"{path} does not exist")

    with threadpool_limits(1):
        runs = pd.DataFrame(
            measure(sampler, name, options.folder, seed)
            for name in options.posteriors
            for sampler in ["bayeslab", *options.peers]
            for seed in range(1, options.seeds + 1)
        )
    grouped = runs.groupby(["posterior", "sampler"], sort=False)
    accuracy = grouped[["worst mean", "worst sd", "R-hat", "divergences"]].max()
    styles = {"R-hat": ".3f", "divergences": ".0f"}
    print_table("Accuracy (worst run)", accuracy, lambda c: styles.get(c, ".1f"))
    speed = grouped.median().drop(columns=accuracy.columns)
    print_table("Speed (median run)", speed, lambda _: ",.0f")
    if options.peers:
        ours, theirs = speed.xs("bayeslab", level=1), speed.drop("bayeslab", level=1)
        ratios = theirs.rdiv(ours, level=0).drop(columns="bulk ESS")
        for peer in options.peers:
            mean = np.exp(np.log(ratios.xs(peer, level=1)).mean())
            ratios.loc[("geometric mean", peer), :] = mean
        print_table("bayeslab as a multiple of each peer", ratios, lambda _: ".2f")
    worst = accuracy.xs("bayeslab", level=1)[["worst mean", "worst sd"]]
    return int(not (worst <= TOLERANCE).all(axis=None))


if __name__ == "__main__":
    sys.exit(main())
