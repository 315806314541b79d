"""What chapter 4's prose says of its own inputs. This runs after its last cell."""

assert weights.round(2).tolist() == [0.44, 0.37, 0.19]
assert np.isclose(factor, 4.9098, atol=1e-4)
assert np.ptp(np.array(ends)[strengths <= 1], axis=0).max() < 0.01
assert min(low for low, _ in ends[:31]) > 0.5
assert 35 < 1 / factors[0] < 45 and round(against_fair(65, 100, (1, 1))) == 11
assert np.isclose(stats.beta.pdf(0.5, 1e-6, 1e-6), 2e-6, rtol=1e-4, atol=0)
assert 25 < for_fair[4] < 35 and sizes[4] == 1_000_000

real = [against_fair(same, tossed, shape) for shape in alternatives.values()]
assert 65 < real[2] / real[0] < 75 and min(real) / 1e6 > 1e9
assert abs(estimates.mean(axis=1) - rival_logs).max() < 0.1
