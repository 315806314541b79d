"""What chapter 13's prose says of its own inputs. This runs after its last cell."""

assert az.ess(gibbs)["theta"].min() > 1000  # so the draws were checked
assert (abs(exact.mean - truth) < 4 * exact.sd).all()
assert untilted.posterior["theta"][..., 1].max() < exact.marginal(1).ppf(0.001)
assert np.allclose(1 - ((1 - theta) ** 6).mean(axis=(0, 1)), [0.25, 0.95], atol=0.02)
assert np.quantile(theta[..., 1], 0.025) > theta[..., 0].mean()
assert (damaged > 0).sum() == 7
assert 1500 < ours["ess_bulk"].median() < 3000
assert abs(odds_ratios["a child under 6"].mean() - 0.25) < 0.02
assert abs(effects["a child under 6"].mean() + 25) < 1.5
assert abs(effects["a year of education"].mean() - 4) < 0.5
assert (np.diff(likelihood) >= 0).all()
assert grids[1].mean < grids[2.5].mean < grids[10].mean
assert az.ess(vague)["beta"].item() < 400
