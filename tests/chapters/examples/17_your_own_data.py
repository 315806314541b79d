"""What chapter 17's prose says of the wells. This runs after its last cell."""

assert len(y) == 3020 and round(y.mean(), 2) == 0.58
assert health["r_hat"].max() < 1.01 and health["sd / prior sd"].max() < 0.1
assert verdict.startswith("PyMC agrees")
assert doubtful.empty
assert losses["elpd lost"].is_monotonic_decreasing
assert losses["elpd lost"].iloc[-1] < 2 * losses["standard error"].iloc[-1]
assert np.allclose(ratios.iloc[0], [2.4, 2.1, 2.7], atol=0.1)
assert np.allclose(ratios.iloc[1], [0.66, 0.6, 0.72], atol=0.03)
assert np.allclose(summary["mean"].iloc[1], 0.89, atol=0.02)
assert 0.5 < predicted["median"].iloc[0] < 0.7
ends = curves["median"].groupby(grid.index.get_level_values(0)).agg(["first", "last"])
assert np.allclose(
    ends.loc[["arsenic", "distance"]], [[0.4, 0.9], [0.7, 0.1]], atol=0.06
)
