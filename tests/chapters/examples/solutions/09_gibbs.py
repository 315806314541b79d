"""What the solutions of set 9 say of their output. This runs after the last cell."""

assert 1.6 < slopes.mean() / least_squares < 2.6 and least_squares < 0
