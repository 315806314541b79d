"""What chapter 6's prose says of its own inputs. This runs after its last cell."""

assert np.allclose([mode, sd], [4 / 27, 0.068367], atol=1e-6)
assert abs(guesses[0] - 0.05) < 0.005 and abs(guesses[3] - mode) < 0.005
assert fit.marginal(1).cdf(0) > 0.05 and grid.marginal(1).cdf(0) < 0.001
assert abs(errors[2000]) < abs(errors[200]) / 5 < abs(errors[20]) / 10 < 0.002

misses = abs(np.array(list(intervals.values())) - intervals["exact"])
assert (misses[2] < misses[1]).all()
assert round(wrong_sd, 3) == 0.523 and 7.5 < wrong_sd / theta_sd < 8
assert np.isclose(np.exp(hump_fit.log_evidence), 0.6, atol=0.01)
