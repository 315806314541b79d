"""What makes the regressions quick: merged rows, a lean likelihood, a chosen kernel."""
