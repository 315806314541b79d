"""What chapter 9's prose says of its own inputs. This runs after its last cell."""

assert not az.diagnose(nuts, show_diagnostics=False)
assert az.summary(gibbs)["ess_bulk"].min() > 6000
low, high = exact.predictive(X).interval(0.95)
assert 0.92 < np.mean((low < y) & (y < high)) < 0.98
assert np.mean(history[3]["z"] == (waits > 67)) > 0.8
assert np.mean(history[30]["z"] == (waits > 67)) > 0.9
assert 0.6 < geyser.posterior["w"].mean() < 2 / 3
assert np.allclose(mu.mean(axis=(0, 1)), [55, 80], atol=0.5)
