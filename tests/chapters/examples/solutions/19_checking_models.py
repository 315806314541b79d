"""What the solutions to chapter 19 say of their results."""

assert verdict["oddest"] == "Human"
line = np.polyfit(np.log(mammals["body"]), np.log(mammals["brain"]), 1)
assert 6.5 < point["brain"] / np.exp(np.polyval(line, np.log(point["body"]))) < 7.5
