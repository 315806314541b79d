"""Race the default regression sampler against NUTS, in effective draws a CPU second.

    python -m benchmarks.regression.race --save

docs/performance.md gives the method. nutpie is the default peer. `--peers pymc stan`
is far slower, and Stan needs CMDSTAN to be set.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.regression.peers import SAMPLERS
from benchmarks.regression.problems import PROBLEMS

ROOT = Path(__file__).parents[2]
RUNS_FILE = ROOT / "benchmarks/results/regression.csv"
CHAPTER_FILE = ROOT / "src/bayeslab/data/benchmarks/regression.csv"
NUTPIE = ["nutpie-diag", "nutpie-low-rank"]
SEEDS = range(1, 6)
ENOUGH_SECONDS = 2
"""A sampler is run with further seeds until it has used this much time."""
MAX_GAP = 5
"""In standard errors, between two samplers' estimates of any mean or variance."""


def worst_ess(draws):
    """Return the least bulk or tail ESS of any parameter, by ArviZ."""
    by_parameter = np.moveaxis(draws, -1, 0)
    bulk = array_stats.ess(by_parameter, method="bulk")
    tail = array_stats.ess(by_parameter, method="tail", prob=(0.05, 0.95))
    return min(bulk.min(), tail.min())


def moments(draws):
    """Return every mean and variance, and the squares of their standard errors."""
    series = np.concatenate([draws, (draws - draws.mean(axis=(0, 1))) ** 2], axis=-1)
    series = np.moveaxis(series, -1, 0)
    errors = series.var(axis=(1, 2)) / array_stats.ess(series, method="mean")
    return series.mean(axis=(1, 2)), errors


def race(name, samplers):
    """Yield a record of each run on one problem. bayeslab goes first."""
    problem, ours = PROBLEMS[name](), None
    for sampler in samplers:
        run, spent = SAMPLERS[sampler](problem), 0
        for seed in SEEDS:
            draws, seconds = run(seed)
            values, errors = moments(draws)
            ours = ours or (values, errors)
            gap = np.max(np.abs(values - ours[0]) / np.sqrt(errors + ours[1]))
            if not gap < MAX_GAP:
                print(f"{sampler} DISAGREES on {name}: {gap:.1f}", file=sys.stderr)
            rows, terms = problem.X.shape
            # The least of several ESSs is lower for a lone chain, so all are judged so.
            ess = sum(map(worst_ess, draws[:, None] if problem.is_huge else [draws]))
            yield {
                "problem": name, "rows": rows, "terms": terms, "sampler": sampler,
                "seed": seed, "ess": round(ess),
                "seconds": round(seconds, 4), "gap": round(gap, 2),
            }  # fmt: skip
            if (spent := spent + seconds) > ENOUGH_SECONDS:
                break
        print(f"{name}: {sampler} took {spent:.1f} s", file=sys.stderr)


def median_rates(runs):
    """Return ESS a second, a column a sampler. A run that disagrees does not count."""
    rates = runs.assign(rate=(runs.ess / runs.seconds).where(runs.gap < MAX_GAP))
    table = rates.pivot_table(
        "rate", ["problem", "rows", "terms"], "sampler", "median", sort=False
    )
    return table.round(1)


def markdown(runs):
    rates = median_rates(runs)
    best = rates.reindex(columns=NUTPIE).max(axis=1)
    ratios = (rates["bayeslab"] / best).dropna()
    ours = runs[runs.sampler == "bayeslab"].groupby("problem")
    header = ["Problem", "Rows × terms", "Seconds", "Least ESS", *rates, "Over nutpie"]
    lines = [header, ["---"] * 2 + ["--:"] * (len(header) - 2)]
    for key, row in rates.iterrows():
        name, rows, terms = key
        lines.append(
            [
                name,
                f"{rows:,} × {terms}",
                f"{ours.seconds.median()[name]:.2f}",
                f"{ours.ess.min()[name]:,}",
                *("not run" if np.isnan(rate) else f"{rate:,.0f}" for rate in row),
                f"{ratios[key]:.1f}x" if key in ratios else "",
            ]
        )
    text = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if len(ratios):
        text += (
            f"\n\nOver nutpie's better adaptation: {stats.gmean(ratios):.1f}x as a "
            f"geometric mean, and {ratios.min():.1f}x at worst."
        )
    return f"{text}\nThe largest disagreement is {runs.gap.max():.1f} standard errors."


def save(runs):
    """Replace the saved runs of these problems and samplers, and keep the others."""
    if RUNS_FILE.exists():
        old, keys = pd.read_csv(RUNS_FILE), ["problem", "sampler"]
        redone = old.set_index(keys).index.isin(runs.set_index(keys).index)
        runs = pd.concat([runs, old[~redone]])
    runs = runs.sort_values(
        "problem", key=lambda names: names.map(list(PROBLEMS).index), kind="stable"
    )
    for file in (RUNS_FILE, CHAPTER_FILE):
        file.parent.mkdir(exist_ok=True)
    runs.to_csv(RUNS_FILE, index=False)
    median_rates(runs).to_csv(CHAPTER_FILE)


def main():
    peers = [name for name in SAMPLERS if name != "bayeslab"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=PROBLEMS)
    parser.add_argument("--peers", nargs="*", choices=peers, default=NUTPIE)
    parser.add_argument("--save", action="store_true", help="update the saved results")
    parser.add_argument("--saved", action="store_true", help="only print those")
    options = parser.parse_args()
    if options.saved:
        print(markdown(pd.read_csv(RUNS_FILE)))
        return

    SAMPLERS["bayeslab"](PROBLEMS["challenger"]())(0)  # imports are not timed
    records = []
    for name in options.problems:
        with threadpool_limits(1):
            finished = list(race(name, ["bayeslab", *options.peers]))
        records += finished
        if options.save:
            save(pd.DataFrame(finished))
    runs = pd.DataFrame(records)
    print(markdown(pd.read_csv(RUNS_FILE) if options.save else runs))
    if not (runs.gap < MAX_GAP).all():
        sys.exit("Some posteriors disagree, and those runs were left out.")


if __name__ == "__main__":
    main()
