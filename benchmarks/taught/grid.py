"""The time that a million-point grid takes when its density is vectorised.

python -m benchmarks.taught.grid
"""

import timeit
from functools import partial

import numpy as np

import bayeslab as bl
from bayeslab.targets import bioassay


def coin(theta: np.ndarray) -> np.ndarray:
    inside = (theta > 0) & (theta < 1)
    return np.where(inside, 30 * np.log(theta) + 82 * np.log1p(-theta), -np.inf)[:, 0]


def normal(theta: np.ndarray) -> np.ndarray:
    return -(theta**2).sum(axis=1) / 2


GRIDS = {
    "Beta(31, 83), 1,000,000 points": (coin, [(0, 1)], 10**6),
    "Bioassay, 1,000 x 1,000": (bioassay, [(-5, 10), (-10, 60)], 1000),
    "Normal, 100 x 100 x 100": (normal, [(-6, 6)] * 3, 100),
}

if __name__ == "__main__":
    print("| Grid | Seconds |\n|---|--:|")
    for name, arguments in GRIDS.items():
        run = partial(bl.grid_posterior, *arguments, vectorized=True)
        print(f"| {name} | {np.median(timeit.repeat(run, number=1, repeat=5)):.2f} |")
