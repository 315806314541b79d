"""What chapter 8's prose says of its own inputs. This runs after its last cell."""

assert raw[:, :500].var() > 2 * exact.var()
assert az.summary(runs)["ess_bulk"].gt(400).tolist() == [False, True, False]
assert az.rhat(tuned) < 1.01 and 3.5 < tuned.size / theirs < 5.5
assert 1.8 < means.std() / (exact.std() / np.sqrt(1000)) < 2.4
assert not trouble and az.ess(result)["theta"] > theirs
assert az.rhat(both_sides) > 1.3 and np.mean(both_sides < 0) == 0.25
assert az.rhat(one_side) < 1.02 and one_side.min() > 0
with np.errstate(all="ignore"):
    assert np.isnan(az.rhat(together)) and az.rhat(apart) > 1e6
short, long, independent = (
    np.mean([az.rhat(four) > 1.01 for four in np.split(chains, 200)])
    for chains in healthy.values()
)
assert short >= 0.25 and long < 0.1 and independent < short / 2
p_values = [calibrate_normal(*fault).p_values["theta"] for fault in faults.values()]
assert [p < 1e-4 for p in p_values] == [True, True, False]
