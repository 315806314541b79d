"""Figures that must suit any table: no column, level or long name may defeat them."""

import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from numpy.typing import ArrayLike

from bayeslab.core.types import Array
from bayeslab.plots.look import COLOUR, SERIES, style
from bayeslab.templates.columns import is_label, short
from bayeslab.templates.replicas import features_of, groups_of, totals

MOST_NAMED = 40
"""Beyond this many, a column's levels are all drawn, but not named."""
SIDES_A_PANEL = 4
INCHES_A_LABEL = 0.19
LABEL_WIDTH = 22


def features(y: Array, replicas: Array, role: str, title: str) -> None:
    """Mark the real data's mean, sd and share of zeros among those of the replicas.

    `y` is the real outcome, and `replicas` has one simulated data set a row. `role`
    colours their bars, and `title` says what they are.

    >>> import numpy as np
    >>> from bayeslab import plots
    >>> replicas = np.random.default_rng(1).poisson(2, size=(200, 5))
    >>> plots.features(np.array([0, 0, 1, 2, 7]), replicas, "prior", "The prior")
    """
    found = features_of(y, replicas)
    figure, panels = plt.subplots(1, len(found), figsize=(7.5, 2.9), squeeze=False)
    for ax, (name, (real, simulated)) in zip(panels.flat, found.items(), strict=True):
        low, high = np.nanquantile(simulated, [0.01, 0.99], method="nearest")
        if real > 0 and low >= 0 and high > 50 * max(real, np.nanmedian(simulated)):
            with np.errstate(divide="ignore"):
                real, simulated = np.log10(real), np.log10(simulated.clip(real / 1e6))
            name = f"log10 of the {name}"
        ends = np.nanquantile(simulated[np.isfinite(simulated)], [0.005, 0.995])
        # The furthest are piled into the end bars, so that they cannot squash the rest.
        ax.hist(simulated.clip(*ends), bins=25, color=COLOUR[role])
        ax.axvline(real, color="black")
        ax.set_xlabel(name)
        ax.locator_params(axis="x", nbins=4)
    panels[0, 0].set_ylabel("simulated data sets")
    figure.suptitle(f"{title} (bars), and the real data (line)", fontsize=11)


def predictive(result: Any, name: str, label: str) -> None:
    """Draw whichever of ArviZ's posterior predictive checks suits an outcome.

    `result` has the outcome `name` in both `observed_data` and `posterior_predictive`,
    and `label` is what the axis calls it.

    >>> import bayeslab as bl
    >>> from bayeslab import plots
    >>> pupils = bl.load_dataset("quine")
    >>> fit = bl.fit_negative_binomial("Days ~ Eth", pupils, seed=1)
    >>> replicated = bl.with_posterior_predictive(fit, draws=50, seed=1)
    >>> plots.predictive(replicated, "y", "days absent")
    """
    import arviz as az  # slow to import, so only on demand

    y, replicas = result.observed_data[name], result.posterior_predictive[name]
    is_whole = replicas.dtype.kind != "f"
    settings = {"var_names": name, "figure_kwargs": {"figsize": (7, 3.4)}}
    if is_whole and min(y.min(), replicas.min()) >= 0 and replicas.max() <= 1:
        az.plot_ppc_pava(result, **settings)
        words = f"predicted probability of {label}", "observed share"
        title = "Calibration of the data (line), and of 95% of replicas (band)"
    elif is_whole and np.ptp(y.values) <= 100 and np.ptp(replicas.values) <= 1000:
        az.plot_ppc_rootogram(result, **settings)
        words, title = (label, "rows"), "The data (black), and 95% of replicas (bars)"
    else:
        az.plot_ppc_dist(result, kind="ecdf", **settings)
        plt.gca().set_yticks([0, 0.5, 1])
        words = label, "share of rows at or below"
        title = "The data (black), and 50 replicas"
    ax = plt.gca()
    for place in ("left", "center"):
        ax.set_title(title if place == "left" else "", loc=place)
    ax.set(xlabel=textwrap.fill(words[0], 70), ylabel=words[1])
    if not title.startswith("Calibration"):
        # One wild replica would otherwise squeeze the data into a corner.
        low, high = np.quantile(replicas, [0.005, 0.995])
        low, high = min(low, float(y.min())), max(high, float(y.max()))
        margin = max(0.03 * (high - low), 0.5 * is_whole)
        ax.set_xlim(low - margin, high + margin)
        ax.xaxis.get_major_locator().set_params(integer=is_whole)  # type: ignore[call-arg]


def slowest_chains(draws: Any, ess: "pd.Series[float]") -> None:
    """Draw ArviZ's trace plot for the three of `flat_draws` with the lowest ESS.

    `draws` comes from `templates.flat_draws`, and `ess` has a number for each of its
    parameters, in order and indexed by name.

    >>> import arviz as az
    >>> import bayeslab as bl
    >>> from bayeslab import plots, templates
    >>> fit = bl.fit_logistic("diabetes ~ glu", bl.load_dataset("pima"), seed=1)
    >>> draws = templates.flat_draws(fit.posterior, ["beta"])
    >>> plots.slowest_chains(draws, az.ess(draws)["value"].to_series())
    """
    import arviz as az

    slowest = np.argsort(ess.to_numpy())[:3]
    figure = {"figsize": (7, 0.8 + 1.3 * len(slowest)), "sharex": True}
    az.plot_trace(
        draws.isel(parameter=slowest),
        col_wrap=1,
        visuals={"trace": {"width": 0.4}, "title": False},
        figure_kwargs=figure,
    )
    for ax, name in zip(plt.gcf().axes, ess.index[slowest], strict=True):
        ax.set(title=textwrap.fill(name, 70), ylabel="value", xlabel="")
    ax.set_xlabel("draw")


def by_column(
    columns: pd.DataFrame, y: Array, replicas: Array, label: str, size: Any = 1
) -> None:
    """Compare the outcome's mean, for each unit of `size`, with replicas' in groups.

    Each of `columns` gets a panel, whose groups are its labels or bands of its numbers.
    `y` is the real outcome, `replicas` has one simulated data set a row, and `label`
    names the mean. `size` is one number, or each row's trials or exposure.

    >>> import numpy as np
    >>> import bayeslab as bl
    >>> from bayeslab import plots
    >>> birds = bl.load_dataset("penguins").dropna()
    >>> y = birds["body_mass_g"].to_numpy()
    >>> replicas = np.random.default_rng(1).normal(y.mean(), y.std(), (200, len(y)))
    >>> plots.by_column(birds[["species"]], y, replicas, "mean mass (g)")
    """
    grouped = [groups_of(column) for _, column in columns.items()]
    heights = [_height(values) for _, values in grouped]
    title = "The data (points), and 95% of replicas (bars)"
    panels = zip(_panels(heights, title), columns, grouped, strict=True)
    for ax, name, (groups, values) in panels:
        sizes = totals(groups, np.broadcast_to(size, len(y)))
        real = totals(groups, y) / sizes
        low, high = np.quantile(
            totals(groups, replicas) / sizes, [0.025, 0.975], axis=0
        )
        bars: dict[str, Any] = {
            "color": COLOUR["other"],
            "linewidth": 5 if len(real) <= MOST_NAMED else 1,
        }
        dots: dict[str, Any] = {
            "color": "black",
            "s": 14 if len(real) <= MOST_NAMED else 3,
            "zorder": 3,
        }
        if is_label(columns[name]):
            places = _list_labels(ax, values, name, label, real)
            ax.hlines(places, low, high, **bars)
            ax.scatter(real, places, **dots)
        else:
            ax.vlines(values, low, high, **bars)
            ax.scatter(values, real, **dots)
            _label_numbers(ax, values, name, label)


def effects(grid: pd.DataFrame, predicted: pd.DataFrame, label: str) -> None:
    """Draw the `median`, `low` and `high` predicted for each row of a sweep.

    `grid` comes from `templates.sweep`, `predicted` has those three columns and the
    same rows, and `label` names what is predicted.

    >>> import bayeslab as bl
    >>> from bayeslab import plots, templates
    >>> fit = bl.fit_logistic("diabetes ~ glu", bl.load_dataset("pima"), seed=1)
    >>> grid = templates.sweep(templates.rows_of(fit), {"glu": []}, curves=True)
    >>> plots.effects(grid, bl.prediction_table(fit, grid), "chance of diabetes")
    """
    names, sides = (grid.index.get_level_values(level) for level in (0, 1))
    parts = [
        (name, own[first : first + SIDES_A_PANEL])
        for name in names.unique()
        for own in [sides[names == name].unique()]
        for first in range(0, len(own), SIDES_A_PANEL)
    ]
    heights = [
        _height(grid[name][names == name].unique(), len(own))
        + 0.2 * len(own) * any(own)
        for name, own in parts
    ]
    title = "Medians and 95% equal-tailed intervals"
    ends = predicted["low"].min(), predicted["high"].max()
    for ax, (name, own) in zip(_panels(heights, title), parts, strict=True):
        for number, side in enumerate(own):
            chosen = (names == name) & (sides == side)
            values = pd.Index(grid[name][chosen])
            low, middle, high = (
                predicted[["low", "median", "high"]].to_numpy()[chosen].T
            )
            colour = SERIES[number] if side else COLOUR["posterior"]
            # The space keeps a name that starts with an underscore in the legend.
            line: dict[str, Any] = {
                "color": colour,
                "label": " " + textwrap.fill(side, 40),
            }
            if is_label(grid[name]):
                if not number:
                    places = _list_labels(ax, values, name, label, middle)
                dodged = places + 0.6 * ((number + 0.5) / len(own) - 0.5)
                ax.hlines(dodged, low, high, color=colour)
                ax.plot(middle, dodged, "o", markersize=4, **line)
                ax.update_datalim([(end, 0) for end in ends])  # one scale for all
            else:
                ax.fill_between(values, low, high, color=colour, alpha=0.2, linewidth=0)
                ax.plot(values, middle, **line)
                _label_numbers(ax, values, name, label)
                ax.update_datalim([(ax.dataLim.x0, end) for end in ends])
        ax.autoscale_view()
        if any(own):
            ax.legend(loc="lower left", bbox_to_anchor=(0, 1), fontsize=9, borderpad=0)


def intervals(
    names: Sequence[str], middle: ArrayLike, low: ArrayLike, high: ArrayLike, label: str
) -> None:
    """Draw a point and an interval for each name, beside a line at zero.

    `middle`, `low` and `high` have a number for each of `names`, and `label` names the
    axis.

    >>> from bayeslab import plots
    >>> plots.intervals(["age", "dose"], [0.1, 2], [-0.3, 1], [0.5, 3], "effect")
    """
    _, ax = plt.subplots(
        figsize=(7, _height(pd.Index(names, dtype=object), 1, 40) - 0.3)
    )
    places = _list_labels(ax, names, "", label, np.asarray(middle), width=40)
    ax.hlines(places, low, high, color=COLOUR["posterior"])
    ax.plot(middle, places, "o", color=COLOUR["posterior"], markersize=4)
    ax.axvline(0, **style("data", linewidth=1))


def _panels(heights: Sequence[float], title: str) -> list[Axes]:
    """Lay out panels two abreast, each row as tall as its taller one needs."""
    rows = [max(heights[first : first + 2]) for first in range(0, len(heights), 2)]
    figure, panels = plt.subplots(
        len(rows),
        min(len(heights), 2),
        figsize=(8, 0.3 + sum(rows)),
        height_ratios=[height - 0.6 for height in rows],
        squeeze=False,
    )
    figure.suptitle(title, fontsize=11)
    for spare in panels.flat[len(heights) :]:
        spare.remove()
    return list(panels.flat[: len(heights)])


def _height(values: Any, sides: int = 1, width: int = LABEL_WIDTH) -> float:
    if not is_label(values) or len(values) > MOST_NAMED:
        return 2.6
    lines = max(len(textwrap.wrap(short(value), width)) for value in values)
    return max(2.0, 0.9 + INCHES_A_LABEL * len(values) * max(lines, 1, sides / 2))


def _list_labels(
    ax: Axes, values: Any, name: str, label: str, order: Array, width: int = LABEL_WIDTH
) -> Array:
    """Name the levels down the side, where long names fit. Return each one's place."""
    places = np.arange(len(values))
    if len(values) > MOST_NAMED:
        places, name = (
            order.argsort().argsort(),
            f"{name} (all {len(values):,}, sorted)",
        )
        ax.set_yticks([])
    else:
        names = [textwrap.fill(short(value), width) for value in values]
        ax.set_yticks(places, names, fontsize=9)
    ax.set(xlabel=textwrap.fill(label, width + 12), ylabel=textwrap.fill(name, 20))
    ax.set_ylim(len(values) - 0.5, -0.5)
    ax.locator_params(axis="x", nbins=4)
    return places


def _label_numbers(ax: Axes, values: pd.Index, name: str, label: str) -> None:
    ax.set(xlabel=textwrap.fill(name, 34), ylabel=textwrap.fill(label, 20))
    if values.dtype.kind == "M":
        dates = AutoDateLocator(minticks=2, maxticks=5)
        ax.xaxis.set_major_locator(dates)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(dates))
    elif values.dtype.kind != "m":
        are_whole = bool((np.asarray(values) % 1 == 0).all())
        ax.locator_params(axis="x", nbins=5, integer=are_whole)
