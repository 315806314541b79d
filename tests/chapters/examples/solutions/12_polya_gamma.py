"""What the solutions of set 12 say of their own inputs."""

assert ratios["aged"] < 0 and max(ratios, key=ratios.get) == "xray"
