"""What the solutions of set 7 say of their output. This runs after the last cell."""

assert draws.var() > 1.08
assert 2.5 < low < 3.6 and 6 < high < 10
