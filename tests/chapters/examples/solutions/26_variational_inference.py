"""What the solutions of set 26 say of their output. This runs after the last cell."""

assert ratios["as measured"] < 0.3 and ratios["centred"] > 0.97
