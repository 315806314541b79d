"""What chapter 7's prose says of its own inputs. This runs after its last cell."""

assert np.allclose(np.linalg.matrix_power(T, 200)[0], p, atol=1e-3)
timid, good, bold = (try_sd(sd) for sd in [0.02, 0.5, 10])
assert timid[1] > 0.9 and good[2] > 3 * max(timid[2], bold[2])
assert moves_only.var() > 1.1
assert 0.07 < is_steep.mean() < 0.1
assert is_steep.mean() > 10 * quadratic.marginal(1).sf(steep)
assert 1500 < az.summary(theirs)["ess_bulk"].min() < 6000
