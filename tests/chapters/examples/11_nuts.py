"""What chapter 11's prose says of its own inputs. This runs after its last cell."""

assert abs(turn - distance.argmax()) <= 1
assert [len(whole.points) for _, whole in stages] == [2, 4, 8, 16]
tiny, fair, large = trials.values()
assert tiny[0] > 10 * fair[0] and large[1] < 0.2
assert all(0.4 < settled[-1] < 0.65 for _, settled in histories.values())

# The means of posteriordb's reference draws.
assert np.allclose([exact.mean[0], mean_tau], [4.41, 3.60], atol=0.1)

assert trouble and centred.sample_stats["diverging"].any()
assert centred.posterior["log_tau"].min() > exact.marginal(1).ppf(0.025)
assert not az.diagnose(non_centred, show_diagnostics=False)
assert az.bfmi(centred)["energy"].mean() < 0.5
assert az.bfmi(non_centred)["energy"].min() > 0.7
assert 5 < non_centred.posterior["theta"].sel(school=1).median() < 6.5
