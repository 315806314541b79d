"""What the solutions of set 16 say of their own inputs."""

assert logs[1] < logs[0] and logs[1] < 0
