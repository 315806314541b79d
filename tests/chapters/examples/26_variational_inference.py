"""What chapter 26's prose says of its own inputs. This runs after its last cell."""

assert 0.015 < coin_evidence + search.fun < 0.025 and best_m < special.logit(2 / 12)
assert np.allclose([means[ours.argmin()], sds[ours.argmin()]], [[-3], [0.7]])
assert ours.min() < 0.52
assert 0.59 < covered < 0.62

true_sd = mcmc.posterior["beta"].std(["chain", "draw"]).values
assert abs(evidence + 267.99) < 0.03 and bounds[-1] - bounds[9] < 0.01
assert abs(ascent.elbo + 269.51) < 0.02 and evidence - full.elbo < 0.05
assert (abs(ascent.sd / true_sd - 0.82) < 0.08).all()
assert np.allclose(full.sd, true_sd, rtol=0.04)
assert np.allclose([full.mean[2], full.sd[2]], [1.119, 0.134], atol=0.005)
verdicts = [judge(q.mean, q.cov) for q in (full, ascent)]
assert int(verdicts[0][10:14]) > 90 > 50 > int(verdicts[1][10:14])

assert (default.std.eval() > 1.1 * true_sd).all()
assert (abs(np.sqrt(np.diag(patient.cov.eval())) / true_sd - 1.1) < 0.1).all()
assert float(score(unscaled.mean.eval(), 1, raw_mcmc).split()[2]) > 5
