"""What the solutions of chapter 6 say in prose. This runs after their last cell."""

rate, spread = coin_fit(2, 50_000)
assert np.allclose(
    [rate - 1.96 * spread, rate + 1.96 * spread], [-1.5e-5, 9.5e-5], 0, 5e-7
)
assert np.allclose(stats.beta(3, 49_999).interval(0.95), [1.2e-5, 14.4e-5], 0, 5e-7)
