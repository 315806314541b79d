"""One look for every figure: a role, such as "prior", is always drawn the same way."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from bayeslab.grid import GridPosterior

# The Okabe-Ito palette, whose colours stay distinct under colour blindness.
COLOUR = {
    "prior": "#E69F00",
    "likelihood": "#009E73",
    "posterior": "#0072B2",
    "exact": "#000000",
    "pymc": "#CC79A7",
    "wrong": "#D55E00",
    "other": "#56B4E9",
    "data": "#666666",
}
"""The colour of each role."""
SERIES = ["#332288", "#44AA99", "#999933", "#882255", "#88CCEE", "#999999"]
"""For things with no role, such as chains: mostly Paul Tol's muted palette."""
_DASHES = {"exact": "--", "likelihood": ":", "wrong": "-."}


def use_style() -> None:
    """Give all later figures, ArviZ's included, the course's look.

    >>> from bayeslab import plots
    >>> plots.use_style()
    """
    plt.rcdefaults()
    plt.rcParams.update(
        {
            "figure.figsize": (7, 3.6),
            "figure.dpi": 100,
            "figure.constrained_layout.use": True,
            "font.size": 11,
            "axes.prop_cycle": plt.cycler(color=SERIES),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 11,
            "axes.titlelocation": "left",
            "axes.formatter.useoffset": False,
            "legend.frameon": False,
            "legend.fontsize": 10,
            "lines.linewidth": 2,
            "image.cmap": "Blues",
        }
    )


def style(role: str, **changes: Any) -> dict[str, Any]:
    """Return the keywords that draw a line in a role: `ax.plot(x, y, **style(...))`.

    `role` is a key of `COLOUR`, such as "prior", "posterior" or "exact". `changes` add
    keywords, or replace them.

    >>> from bayeslab import plots
    >>> plots.style("exact", linewidth=1)
    {'color': '#000000', 'linestyle': '--', 'linewidth': 1}
    """
    return {"color": COLOUR[role], "linestyle": _DASHES.get(role, "-"), **changes}


def axes(xlabel: str, ylabel: str = "density", title: str = "", **figure: Any) -> Axes:
    """Start a figure with one labelled panel, and return the panel.

    `xlabel`, `ylabel` and `title` label it. `figure` goes to `plt.subplots`.

    >>> from bayeslab import plots
    >>> ax = plots.axes("bias", title="Ten tosses", figsize=(5, 3))
    """
    _, ax = plt.subplots(**figure)
    ax.set(xlabel=xlabel, ylabel=ylabel, title=title)
    return ax


def curve(
    ax: Axes,
    distribution: Any,
    role: str,
    label: str | None = None,
    span: tuple[float, float] | None = None,
    **changes: Any,
) -> None:
    """Draw a SciPy `distribution`'s density over `span`, or else where its mass is.

    It is drawn on `ax` in the style of `role`, which is also the default `label`.
    `changes` are Matplotlib's keywords for a line.

    >>> from scipy import stats
    >>> from bayeslab import plots
    >>> plots.curve(plots.axes("bias"), stats.beta(8, 13), "posterior", span=(0, 1))
    """
    bulk = distribution.ppf([1e-4, 1 - 1e-4])
    low, high = span or bulk
    # Extra points in the bulk keep a narrow peak smooth on a wide axis.
    first, last = bulk.clip(low, high)
    x = np.union1d(np.linspace(low, high, 400), np.linspace(first, last, 200))
    line = style(role, label=role if label is None else label, **changes)
    ax.plot(x, distribution.pdf(x), **line)
    sharing = ax.get_shared_y_axes().get_siblings(ax)
    ax.set_ylim(0, 1.05 * max(panel.dataLim.y1 for panel in sharing))


def histogram(
    ax: Axes, draws: ArrayLike, role: str, label: str = "draws", bins: Any = 50
) -> None:
    """Draw all chains' `draws` as one histogram on the density scale.

    It is drawn on `ax` in the colour of `role`. `label` and `bins` go to `ax.hist`.

    >>> import numpy as np
    >>> from bayeslab import plots
    >>> draws = np.random.default_rng(1).beta(8, 13, size=(4, 1000))
    >>> plots.histogram(plots.axes("bias"), draws, "posterior")
    """
    ax.hist(
        np.ravel(np.asarray(draws)),
        bins=bins,
        density=True,
        histtype="stepfilled",
        color=COLOUR[role],
        alpha=0.45,
        label=label,
    )


def contours(
    ax: Axes,
    grid: GridPosterior,
    role: str = "exact",
    label: str | None = None,
    probs: tuple[float, ...] = (0.5, 0.8, 0.95),
) -> None:
    """Outline the highest-density regions of a 2-D `grid` that hold `probs`.

    They are drawn on `ax` in the style of `role`, which is also the default `label`.

    >>> import bayeslab as bl
    >>> from bayeslab import plots
    >>> grid = bl.grid_posterior(lambda x: -x @ x / 2, [(-5, 5), (-5, 5)], 50)
    >>> plots.contours(plots.axes("a", "b"), grid)
    """
    descending = np.sort(grid.mass, axis=None)[::-1]
    levels = np.sort(descending[np.searchsorted(descending.cumsum(), probs)])
    line = style(role, linewidth=1.3, label=role if label is None else label)
    ax.contour(
        *grid.axes,
        grid.mass.T,
        levels=levels,
        colors=line["color"],
        linestyles=line["linestyle"],
        linewidths=line["linewidth"],
    )
    ax.plot([], [], **line)  # contours make no legend entry of their own
