"""What the solutions of chapter 1 say in prose. This runs after their last cell."""

assert positives_needed(0.01, 0.95, 0.90, 0.99) == 5
assert 0.64 < in_study < 0.7 and risk_if_positive(women, "glu", 140, 0.05) < 0.2
