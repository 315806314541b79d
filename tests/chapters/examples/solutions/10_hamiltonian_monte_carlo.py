"""What the solutions of set 10 say of their output. This runs after the last cell."""

by_age = result.posterior["theta"].sel(coordinate="age")
assert by_age.min() > 0 and 1.035 < np.exp(by_age.mean()) < 1.05
