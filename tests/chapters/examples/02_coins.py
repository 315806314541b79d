"""What chapter 2's prose says of its own inputs. This runs after its last cell."""

assert posterior.args == (8, 13)
assert beliefs[1].mean() > 0.4 and beliefs[-1].mean() > 0.7
assert predictive.sf(17) > 5 * plug_in.sf(17)
assert 4 < doctor.std() / risk.std() < 6
assert not trouble
assert 0.4 < (posterior.std() / 4) / (1 / 21) < 0.6
assert same_side.ppf(0.025) > 0.5
