"""What the explanations of set 28 say of their own inputs."""

assert abs(effect["mean"] + 1) < 0.2 and abs(effect["sd"] - 0.6) < 0.1
assert effect["tau"] > abs(effect["mean"])
