"""What the solutions of set 11 say of their output. This runs after the last cell."""

assert not round_run.sample_stats["diverging"].any()
assert 0.3 < np.median(tau) < 1
