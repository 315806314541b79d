"""What the solutions to chapter 20 say of their results."""

assert np.allclose(found["ratio"], [1.3, 1.7], atol=0.07)
assert np.allclose(found["claims"], [160, 240], atol=8)
assert dispersion > 2
