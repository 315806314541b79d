"""What the solutions to chapter 21 say of their results."""

assert np.allclose(shrunk(70, np.array([50, 2]), 55, 5, 15), [68, 58], atol=0.5)
assert abs(worth_of_a_group(39, 31, 10) - 1.5) < 0.05
assert abs(risks["known"][0] - 0.4) < 0.02 and abs(risks["new"][0] - 0.21) < 0.025
