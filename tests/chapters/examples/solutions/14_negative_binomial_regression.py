"""What the solutions of set 14 say of their own inputs."""

assert abs(chance - 1 / 8) < 0.02
