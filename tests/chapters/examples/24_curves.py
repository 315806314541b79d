"""What chapter 24's prose says of its own inputs. This runs after its last cell."""

assert not az.diagnose(spline_fit, show_diagnostics=False)
assert not az.diagnose(wave_fit, var_names=list(medians), show_diagnostics=False)
assert np.allclose(ours, [-114.8896, 5.6199], atol=1e-4)
assert (abs(accel - fitted) < 1.96 * curve_sd).mean() < 0.5
assert abs(exact["length"].mean() - 5.18) < 0.01

assert np.allclose(
    lowest["g"].quantile([0.025, 0.5, 0.975]), [-132, -120, -108], atol=3
)
assert np.allclose(lowest["ms"].quantile([0.025, 0.975]), 21, atol=1)

right = gp_posterior(times, **chosen)[0]
errors = [abs(wave_mean(times, *pair) - right).max() for pair in [(10, 1.5), (20, 4)]]
assert np.allclose(errors, [13, 29], atol=1)
assert np.allclose(wave_mean(times, 30, 1.5), right, atol=1e-3)
assert wave_mean(later[later > boundary], 30, 1.5).max() > 100
assert 30 < safe_m < 40
assert abs(safe_c - 1.5) < 0.1
