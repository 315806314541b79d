"""What the solutions of set 15 say of their own inputs."""

assert buggy_sd < 0.8 * exact_sd
assert 0.65 < np.median(ratios) < 0.8 and 0.9 < np.quantile(ratios, 0.975) < 1.1
