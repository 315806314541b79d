"""What the solutions of set 8 say of their output. This runs after the last cell."""

assert abs(estimate - exact.sf(0.59)) < 5 * error
assert np.isin(negative, [0, 1]).all()
