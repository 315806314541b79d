"""Time Pólya-Gamma draws by each method, and measure the library default's bias.

Run: python benchmarks/taught/polya_gamma_speed.py
"""

import time
import timeit
from functools import partial

import numpy as np
from polyagamma import random_polyagamma

import bayeslab as bl

TIMED = [(1, 1), (6, 1), (0.5, 1), (5.5, 1), (20.5, 1), (1e6, 1), (1, 200), (1e6, 200)]
BIASED = [(2.7, 0), (4.1, 2), (50, 28), (60, 1e-8), (1, 200), (2, -200)]


def microseconds(call, repeats):
    runs = timeit.repeat(call, number=repeats, repeat=5, timer=time.process_time)
    return 1e6 * min(runs) / repeats


def main():
    rng = np.random.default_rng(1)
    ours = partial(bl.sample_polya_gamma, seed=rng)
    library = partial(random_polyagamma, random_state=rng)

    print("CPU microseconds a call: ours / the library's default")
    for b, z in TIMED:
        cells = []
        for size, repeats in ((100, 200), (100_000, 1)):
            tilts = np.full(size, float(z))
            times = [
                microseconds(partial(f, b, tilts), repeats) for f in (ours, library)
            ]
            cells.append(f"{size:,} draws {times[0]:,.0f} / {times[1]:,.0f}")
        print(f"PG({b:g}, {z:g}):", "; ".join(cells))

    print("\nMean and variance of a million draws, over their exact values")
    for b, z in BIASED:
        mean, variance = bl.polya_gamma_mean(b, z), bl.polya_gamma_variance(b, z)
        cells = []
        for name, sample in (("ours", ours), ("library", library)):
            draws = sample(b, z, size=10**6)
            cells.append(
                f"{name} {draws.mean() / mean:.3f}, {draws.var() / variance:.3f}"
            )
        print(f"PG({b:g}, {z:g}):", "; ".join(cells))


if __name__ == "__main__":
    main()
