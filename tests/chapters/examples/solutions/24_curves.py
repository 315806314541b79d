"""What the solutions to chapter 24 say of their results."""

assert abs(for_the_crash.median() - 5) < 0.5
assert abs(scores[5] + 621.2783125) < 1e-6
assert max(scores, key=scores.get) == 5
assert np.allclose(river["fall"], [170, 360], atol=15)
