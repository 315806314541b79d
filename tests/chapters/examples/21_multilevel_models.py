"""What chapter 21's prose says of its own inputs. This runs after its last cell."""

for each in [parallel, result, *trial.values()]:
    assert not az.diagnose(each, show_diagnostics=False)

assert np.allclose(
    list(exact.values()), [251.40, 10.455, 26.82, 6.535, 0.070, 25.89], atol=0.01
)
assert abs(elpd_new_person + 885.86) < 0.02

assert abs(parallel.posterior["b"].std() - 0.8) < 0.07
assert 1.8 < result.posterior["mu_b"].std() / parallel.posterior["b"].std() < 2.4
assert (parallel_spread.sel(day=9) > real_spread.sel(day=9)).mean() < 0.025
assert 0.05 < (slopes_spread.sel(day=9) > real_spread.sel(day=9)).mean() < 0.95
assert abs(result.posterior["b"].sel(person=335).mean()) < 1

bl.check_mean(forecasts["a new person"], 345.5)
assert forecasts["a new person"].std() > 2 * forecasts["person 308"].std()
assert 20 < by_row.elpd - az.loo(parallel).elpd < 28
assert 20 < by_row.elpd - elpd_new_person < 28

alone, grouped = (each.posterior["b_drug"] for each in trial.values())
assert alone.quantile(0.975) < 0 < grouped.quantile(0.975)
assert 1.5 < grouped.std() / alone.std() < 1.9
assert tail["tests independent"] < 0.15 and 0.3 < tail["child intercepts"] < 0.7
assert abs(q["tau"].mean() - 1.4) < 0.1
assert "".join(sorted(tests.query("ID == 'Y05' and ap == 'p'")["y"])) == "nny"
assert abs(risks["Y05"].mean() - 0.67) < 0.05
assert risks["a new child"].quantile(0.025) < 0.5
assert risks["a new child"].quantile(0.975) > 0.98
bl.check_mean(risks["a new child"] - shares["placebo"], 0)
fall = shares["fall"].quantile([0.025, 0.5, 0.975])
assert np.allclose(fall, [-0.02, 0.11, 0.23], atol=0.02)
