"""What chapter 10's prose says of its own inputs. This runs after its last cell."""

assert stats.chi(100).cdf(12) - stats.chi(100).cdf(8) > 0.99
assert round(np.square(by_euler).sum(axis=0)[-1, 0]) == 13
assert np.abs(np.square(by_leapfrog).sum(axis=0) - 1).max() < 0.04
assert result.sample_stats["acceptance_rate"].mean() > 0.95
short, quarter, whole = (np.std(np.diff(normal_chain(n))) for n in [2, 16, 63])
assert quarter > 4 * max(short, whole)
assert np.ptp(whitened[:, 0]) > 1.5 * np.ptp(plain[:, 0])
assert walk_costs[-1] > 30 * hmc_costs[-1]
assert not az.diagnose(theirs, show_diagnostics=False)
assert ours.sample_stats["n_steps"].mean() < 3 < theirs.sample_stats["n_steps"].mean()
effects = az.summary(theirs)["mean"].astype(float).nlargest(4).index
assert list(effects[:2]) == ["beta[glu]", "beta[bmi]"]
assert set(effects[2:]) == {"beta[ped]", "beta[npreg]"}
