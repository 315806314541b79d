"""What chapter 1's prose says of its own inputs. This runs after its last cell."""

assert np.isclose(by_formula, 19 / 217)
assert bl.bayes_update([0.5, 0.5], if_positive)[0] > 0.9
assert 0.45 < after_two_tests[0] < 0.5
assert biases[after_a_head.argmax()] == 0.5
assert beliefs[-1, :2].sum() < 0.05 and 0.5 < beliefs[-1, 2] / beliefs[-1, 3] < 2
assert history[-1, 3] > 0.99
assert round((bag @ likelihood) / (other_bag @ likelihood)) == 12
