"""What chapter 12's prose says of its own inputs. This runs after its last cell."""

assert (spread, patients) == (9, 11)
assert exact.mean[0] > exact.marginal().ppf(0.5)
assert lost[-1] < lost.max() / 2
assert abs(standard_errors_out(gamma_series(1, 1.3, 5, 300_000), 1, 1.3)).max() > 5
assert 1.03 < ratios[0].max() < 1.07
assert np.corrcoef(psi_draws.ravel(), omega_draws.ravel())[0, 1] < 0
assert abs(risk.mean() - 0.8) < 0.03 and 0.5 < np.quantile(risk, 0.025) < 0.6
