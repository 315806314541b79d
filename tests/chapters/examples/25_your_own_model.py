"""What chapter 25's prose says of the penguins. This runs after its last cell."""

said = [finding for each in findings.values() for finding in each]
assert not [finding for finding in said if finding.startswith(("PROBLEM", "SKIPPED"))]
assert len(data) == 333 and "island" in findings["groups"][-1].partition("OK: ")[2]
assert "beats its rival" in findings["comparison"][-1]
assert sensitivity["prior"].max() < 0.05 and max(scores["y"].pareto_k) < 0.7
assert prior.prior_predictive["y"].mean("row").min() < 1200
assert prior.prior_predictive["y"].mean("row").max() > 7500
assert (recovered["high"] - recovered["low"]).max() < 1
assert abs(checked.posterior_predictive["y"].mean() - outcome.mean()) < 5
assert "first_log_likelihood" in saved and saved.posterior.equals(fit.posterior)

# With weak priors, the posterior is that of least squares.
X = pd.get_dummies(data[PREDICTORS], drop_first=True).assign(one=1).to_numpy(float)
beta, squares, *_ = np.linalg.lstsq(X, outcome)
errors = np.sqrt(squares / (len(X) - 5) * np.diag(np.linalg.inv(X.T @ X)))
slope = health.loc["flipper_length_mm_per_unit"]
assert abs(slope["mean"] - beta[0]) < 0.15 * errors[0] and round(slope["mean"]) == 20
assert abs(slope["sd"] / errors[0] - 1) < 0.08
assert np.allclose(changes.loc["sex from female to male"], [530, 450, 600], atol=15)

action = expected_loss.idxmin()
assert abs((predicted["y"] > action).mean() - 0.2) < 0.021
assert 200 < action - predicted["expected"].mean() < 290

assert 70 < careless.posterior["level"].mean() < 80 < times.min()
assert not az.diagnose(careless, show_diagnostics=False)
