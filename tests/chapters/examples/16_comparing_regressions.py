"""What chapter 16's prose says of its own inputs. This runs after its last cell."""

# Friel and Wyse's (2012) four cases, recomputed by long importance sampling.
recomputed = [-257.23, -259.85, -247.30, -247.57]
assert np.allclose(evidence["importance"], recomputed, rtol=0, atol=0.05)
assert gaps.between(0, 0.06).all() and evidence["its error"].max() < 0.01
for each in by_prior.values():
    assert 0.93 < (each.posterior["beta"].sel(term="scale(age)") > 0).mean() < 0.999
for sd, running in harmonic.items():
    assert np.median(running) > evidence["importance"][without, sd] + 1
assert not psis.warning
assert psis_12.pareto_k[-1] > 0.7 > psis_12.pareto_k[:-1].max()
assert errors[-1] > 1 and abs(errors[:-1]).max() < 0.3
assert all(loo.pareto_k.max() < 0.7 for loo in loos.values())
assert np.ptp(scores["elpd"]) < 2 and np.ptp(scores["log evidence"]) > 12
assert 0 < gains.sum() < comparison["dse"].max()
