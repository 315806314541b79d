"""The course's figures: one look for all, and the panels that the templates share."""

from bayeslab.plots.look import (
    COLOUR,
    SERIES,
    axes,
    contours,
    curve,
    histogram,
    style,
    use_style,
)
from bayeslab.plots.motion import animate, explore
from bayeslab.plots.panels import (
    by_column,
    effects,
    features,
    intervals,
    predictive,
    slowest_chains,
)

__all__ = [
    "COLOUR",
    "SERIES",
    "animate",
    "axes",
    "by_column",
    "contours",
    "curve",
    "effects",
    "explore",
    "features",
    "histogram",
    "intervals",
    "predictive",
    "slowest_chains",
    "style",
    "use_style",
]
