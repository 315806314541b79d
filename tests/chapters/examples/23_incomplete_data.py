"""What chapter 23's prose says of its own inputs. This runs after its last cell."""

for each in ozone_fit, joint_fit, error_fit:
    assert not az.diagnose(each, var_names=unknowns, show_diagnostics=False)

# Keeping the lower half of a normal y leaves 1 - 2 / pi of its variance.
assert abs(kept_slope["y"].slope - (1 - 2 / np.pi) / (1 - 1 / np.pi)) < 0.01
assert np.allclose([dropped.slope, padded.slope], [0.675, 0.513], atol=1e-3)
assert abs(b.std() - dropped.stderr) < 0.005
assert padded.stderr <= dropped.stderr
assert (air["Ozone"] > level).sum() == 16
flat = bl.NormalInverseGamma([0, 0], [1e4, 1e4], 0.01, 0.01)
design = np.column_stack([np.ones_like(warmth), warmth])
new_days = flat.update(design[~unread], log_ozone[~unread]).predictive(design[unread])
for factor, said in [(1, 20), (2, 30)]:
    expected = 16 + new_days.sf(np.log(level / factor)).sum()
    assert abs(bad_days[factor].mean() - expected) < 0.3
    assert abs(expected - said) < 1.5

# Maximum likelihood factors: y from every row, and x given y from the complete ones.
back = stats.linregress(y[~hidden], x[~hidden])
left_over = np.var(x[~hidden] - back.slope * y[~hidden])
factored = back.slope * y.var() / (left_over + back.slope**2 * y.var())
assert abs(mended.mean() - factored) < 0.02
assert abs(mended.mean() - true_slope) < 0.12
assert stats.linregress(x[~hidden], y[~hidden]).slope < 0.8
assert abs(restored.mean() - corrected) < 0.03
assert restored.std() > flattened.stderr

assert np.isclose(exact[1].mean(), 10 / 369)
wrong_rates = [each.mean() for each in short_cuts.values()]
assert np.allclose(wrong_rates, [0.0596, 0.0840], atol=1e-4)
assert ((~relapsed).sum(), (~events).sum(), times.min()) == (12, 12, 6)
assert np.isclose(kaplan_meier(times, events)[1][-1], 0.448, atol=1e-3)
ratio = np.quantile(answers["hazard ratio"], [0.025, 0.5, 0.975])
assert np.allclose(ratio, [0.1, 0.25, 0.5], atol=0.05)
assert abs(np.median(answers["median weeks, drug"]) - 26.4) < 1
assert abs(np.median(answers["median weeks, control"]) - 6.1) < 0.3
