"""What the solutions of chapter 4 say in prose. This runs after their last cell."""

assert typical[300] < 1 < typical[-1]

cure = bl.beta_posterior(5130, 10_000)
assert round(cure.pdf(0.5), 1) == 2.7 and round(cure.sf(0.52), 2) == 0.08
assert round(np.ptp(cure.cdf([0.51, 0.53])) / 0.02 / cure.pdf(0.5)) == 13
