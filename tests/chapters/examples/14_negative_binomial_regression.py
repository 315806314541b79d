"""What chapter 14's prose says of its own inputs. This runs after its last cell."""

assert abs(exact.mean[0] - log_odds_form[..., 0].mean() - np.log(2)) < 0.03
assert 0 < full.argmax() < 199 and dropped.argmax() == 0
assert stale[..., 0].std() > 1.1 * joint.sd[0]
links = [np.corrcoef(each.reshape(-1, 2).T)[0, 1] for each in sweeps.values()]
assert abs(links[0]) < 0.1 and links[1] > 0.3 and links[2] < -0.15
assert abs(np.exp(fit.posterior["beta"]).mean() / days.mean() - 1) < 0.1
assert abs(np.exp(school.posterior["beta"][..., 1]).mean() - 1.8) < 0.1
widths = [each.posterior["beta"].std(["chain", "draw"]) for each in (poisson, doctor)]
assert (widths[0] < 0.5 * widths[1]).all()
assert abs(zeros["ours"].mean() - 0.3) < 0.02
assert abs(zeros["Poisson"].mean() - 0.1) < 0.02
assert len(plans) == 14_941 and abs(np.median(ratio) - 0.75) < 0.04
in_sample = 26 ** doctor.posterior["beta"].sel(term="lncoins")
assert 0.9 < (in_sample < np.median(ratio)).mean() < 0.998

rand = bl.load_dataset("randhie").query("idp == 1")
assert (len(rand), (rand["lncoins"] == 0).sum()) == (5249, 4175)
