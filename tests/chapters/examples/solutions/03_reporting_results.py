"""What the solutions of chapter 3 say in prose. This runs after their last cell."""

assert np.mean(wald) < 0.9 < credible.mean()

unharmed = bl.beta_posterior(0, 30)
assert np.allclose(unharmed.ppf([0.025, 0.95, 0.975]), [0.001, 0.092, 0.112], atol=5e-4)
