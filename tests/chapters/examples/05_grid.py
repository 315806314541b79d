"""What chapter 5's prose says of its own inputs. This runs after its last cell."""

assert exact.args == (31, 83)
assert np.allclose([mean, sd, evidence], truth, rtol=1e-9)
assert np.allclose(density, exact.pdf(theta))
assert np.isclose(grids["Cauchy"].mean[0], moment / area)
assert round(grids["Beta"].mean[0], 2) == 0.43 and grids["Cauchy"].mean[0] < 0.3
assert np.corrcoef(draws.T)[0, 1] > 0.5
assert np.allclose([low, median, high], [-0.28, -0.11, 0.1], atol=0.02)
