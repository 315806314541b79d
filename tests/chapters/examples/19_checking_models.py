"""What chapter 19's prose says of its own inputs. This runs after its last cell."""

for each in [normal, robust, logged, stubborn]:
    assert not az.diagnose(each, show_diagnostics=False)

assert abs(exact.sum() + 153.53) < 0.01 and abs(exact_sigma - 15.21) < 0.01
bl.check_mean(normal.posterior["per_climb"], 11.03)
bl.check_mean(robust.posterior["per_climb"], 7.80)
bl.check_mean(robust.posterior["sigma"], 6.10)
assert abs(loo_robust.elpd + 131.82) < 0.5

assert 0.4 < share["mean"] < 0.6 and share["shortest"] < 0.02
assert (replicates.min("race") < 0).mean() > 0.5
assert set(k.nlargest(2).index) == {"Knock Hill", "Bens of Jura"}
assert loo_normal.p > 9 and abs(error[k < 0.5]).max() < 0.1
assert central_share(normal) > 0.65
assert all(abs(central_share(each) - 0.5) < 0.17 for each in [robust, logged])

assert az.loo(logged).elpd - loo_robust.elpd > 120
assert abs(table["elpd_diff"].iloc[1]) < table["dse"].iloc[1]
assert 18 < loo_robust.elpd - loo_normal.elpd < loo_logged.elpd - loo_normal.elpd < 27
for name in ["Student t", "log scale"]:
    assert abs(answers[name][1] - 46) < 1.5
    assert 0.45 < np.ptp(answers[name]) / np.ptp(answers["normal"]) < 0.7

assert (sensitivity["prior"] < 0.02).all() and (sensitivity["likelihood"] > 0.05).all()
assert "conflict" in conflict.loc["per_climb", "diagnosis"]
