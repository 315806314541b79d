"""What chapter 3's prose says of its own inputs. This runs after its last cell."""

assert centres["mode"] < centres["median"] < centres["mean"] < 2 * faults.std()
assert coin.args == (8, 13) and coin.pdf(eti[0]) > coin.pdf(eti[1])
assert level and not at_edge
assert not np.allclose(converted, direct, rtol=0.01)  # the HDI of the odds
assert bl.binomial_coverage(rules["credible"], 0.9) == 0

ends = np.array([bl.credible_interval(belief) for belief in beliefs])
assert np.allclose(ends[0], stats.binomtest(girls, births).proportion_ci(), atol=1e-3)
assert (ends[:, 1] < usual).tolist() == [True, True, True, False, False]
assert abs(ends[:3] - ends[0]).max() < 0.01
assert abs(sex_ratio.median() - 124) < 1 and round(100 / odds(usual)) == 106
