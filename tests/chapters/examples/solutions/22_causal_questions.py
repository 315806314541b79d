"""What the solutions to chapter 22 say of their results."""

assert np.allclose([adjusted, doubt], [0.17, 0.07], atol=0.01)
assert round(shares[1] - shares[0], 2) == 0.15
