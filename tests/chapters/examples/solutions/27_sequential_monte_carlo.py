"""What the solutions of set 27 say of their output. This runs after the last cell."""

assert apart - together > 25
