"""What the solutions to chapter 23 say of their results."""

assert 35_000 < np.exp(at_130["log life"]) < 41_000
assert 0.17 < 1 - at_130["survives"] < 0.24
