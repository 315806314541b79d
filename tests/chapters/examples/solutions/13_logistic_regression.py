"""What the solutions of set 13 say of their own inputs."""

assert 1.6 < effects["glu"] / effects["bmi"] < 2.4
