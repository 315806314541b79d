"""Table plumbing for chapters 17 and 25, which readers point at their own data.

Nothing here builds or fits a model. docs/own-data.md describes the two chapters.
"""

from bayeslab.templates.columns import describe, numbers, prepared, rounded, source_of
from bayeslab.templates.replicas import feature_shares, misfits, unequal_spreads
from bayeslab.templates.results import announce, flat_draws, keep_current, save_fit
from bayeslab.templates.sweeps import (
    beside,
    beyond,
    completed,
    contrasts,
    listed,
    partners,
    rows_of,
    sweep,
    typical_row,
    words,
)

__all__ = [
    "announce",
    "beside",
    "beyond",
    "completed",
    "contrasts",
    "describe",
    "feature_shares",
    "flat_draws",
    "keep_current",
    "listed",
    "misfits",
    "numbers",
    "partners",
    "prepared",
    "rounded",
    "rows_of",
    "save_fit",
    "source_of",
    "sweep",
    "typical_row",
    "unequal_spreads",
    "words",
]
