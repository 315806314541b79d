"""What chapter 20's prose says of its own inputs. This runs after its last cell."""

for each in [wells_fit, ships_fit, poisson_fit, spread_fit, ordered_fit, work_fit]:
    assert not az.diagnose(each, show_diagnostics=False)

assert abs(change.mean() + 0.2) < 0.01
assert abs(np.exp(wells_fit.posterior["b_walk"]).mean() - 0.4) < 0.03

rates = ships_fit.posterior["rate"].mean(["chain", "draw"]).to_series()
assert "B" in rates.nsmallest(2) and rates.idxmax() == "E"

for each, expected in [(poisson_checks, 191), (spread_checks, 278)]:
    zeros = (each.posterior_predictive["articles"] == 0).sum("student")
    assert abs(zeros.mean() - expected) < 6
narrow, wide = (each.posterior["b"] for each in [poisson_fit, spread_fit])
assert (wide.std(["chain", "draw"]) > 1.2 * narrow.std(["chain", "draw"])).all()
assert abs(narrow.sel(term="woman").mean() + 0.225) < 0.01  # maximum likelihood
assert abs(np.exp(wide.sel(term="woman")).mean() - 0.8) < 0.02

assert ordered_fit.posterior["b"].sel(influence="High").quantile(0.025) > 0.5
assert ((limits[0] < real) & (real < limits[2])).all()
highly = simulated.sel(answer="High", influence=["Low", "High"]).mean(["chain", "draw"])
assert np.allclose(highly, [1 / 6, 1 / 2], atol=0.05)

assert np.allclose(shares.sum("option"), 1)
with_children = shares.diff("children").mean(["chain", "draw", "children"])
assert with_children.sel(option="fulltime") < -0.4
assert with_children.sel(option="parttime") > 0.05
