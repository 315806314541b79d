"""What the solutions to chapter 18 say of their results."""

assert np.allclose(in_raw_units(4.156, 0.496, 200), [-5800, 50], rtol=0.01)
assert np.allclose(at_freezing["saving"], [1.8, 2.5], atol=0.08)
assert np.allclose(at_freezing["next week"], [4.0, 5.4], atol=0.1)
