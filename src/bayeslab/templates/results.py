"""Look after a notebook's results: list them, save them, and let none go stale."""

import functools
import html
import itertools
import re
import tempfile
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

_BORDERS = {"PROBLEM": "#D55E00", "NOTE": "#E69F00", "SKIPPED": "#666666"}


def flat_draws(group: Any, names: Iterable[str]) -> xr.Dataset:
    """Lay variables side by side as `value`, along a labelled `parameter` dimension.

    `group` is a fit's posterior, and `names` picks its variables. The result is a
    Dataset, on which ArviZ works.

    >>> import bayeslab as bl
    >>> from bayeslab import templates
    >>> fit = bl.fit_logistic("diabetes ~ glu", bl.load_dataset("pima"), seed=1)
    >>> templates.flat_draws(fit.posterior, ["beta"])["parameter"].values.tolist()
    ['beta[Intercept]', 'beta[glu]']
    """
    labels, blocks = [], []
    for name in names:
        draws = group[name].transpose("chain", "draw", ...)
        cells = itertools.product(*(draws[dim].values for dim in draws.dims[2:]))
        labels += [name + f"[{', '.join(map(str, c))}]" * bool(c) for c in cells]
        blocks.append(draws.values.reshape(*draws.shape[:2], -1))
    values = ("chain", "draw", "parameter"), np.concatenate(blocks, -1, dtype=float)
    coords = {"chain": draws["chain"].values, "draw": draws["draw"].values}
    return xr.Dataset({"value": values}, coords | {"parameter": labels})


def announce(findings: Iterable[str]) -> None:
    """Show sentences that begin PROBLEM, NOTE, SKIPPED or OK, in coloured boxes.

    Each of the `findings` has a colon after that word.

    >>> from bayeslab import templates
    >>> templates.announce(["OK: the chains agree."])  # doctest: +SKIP
    """
    from IPython.display import display

    for finding in findings:
        level, _, text = finding.partition(": ")
        colour = _BORDERS.get(level, "#009E73")
        box = f"border-left: 8px solid {colour}; padding: 0.4em 0.8em"
        box += f"; background: {colour}33" * (level == "PROBLEM")
        page = f'<div class="tex2jax_ignore mathjax_ignore" style="{box}">'
        page += f"<b>{html.escape(level)}:</b> {html.escape(text)}</div>"
        # Jupyter would read the text between two dollar signs as mathematics.
        page = page.replace("$", "<span>$</span>")
        display({"text/html": page, "text/plain": textwrap.fill(finding, 80)}, raw=True)


def save_fit(fit: xr.DataTree, folder: str | Path | None) -> Path:
    """Save a `fit` in `folder` under a name that no file has, and return the path.

    If `folder` is None, the file lasts only until Python exits.

    >>> import bayeslab as bl
    >>> from bayeslab import templates
    >>> fit = bl.fit_logistic("diabetes ~ glu", bl.load_dataset("pima"), seed=1)
    >>> templates.save_fit(fit, None).suffix
    '.nc'
    """
    folder = Path(folder or _scratch().name).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    found = [re.fullmatch(r"fit_(\d+)\.nc", file.name) for file in folder.iterdir()]
    path = folder / f"fit_{max((int(m[1]) for m in found if m), default=0) + 1}.nc"
    path.touch(exist_ok=False)  # another notebook may be saving at the same moment
    try:
        fit.to_netcdf(path)
    except BaseException:
        path.unlink()
        raise
    return path


def keep_current(**dependants: Sequence[str]) -> None:
    """Have Jupyter forget a result when what it came from is replaced, or fails to be.

    Each keyword in `dependants` names a variable, and lists those that are computed
    from it. A `fit` that is forgotten stays within reach as `earlier_fit`. Outside
    IPython this does nothing.

    >>> from bayeslab import templates
    >>> templates.keep_current(data=["fit"], fit=["summary"])  # doctest: +SKIP
    """
    from IPython import get_ipython

    if (shell := get_ipython()) is not None:
        watcher = _Watcher(shell.user_ns, dependants)
        for event in ("pre_run_cell", "post_run_cell"):
            for callback in list(shell.events.callbacks[event]):
                if isinstance(getattr(callback, "__self__", None), _Watcher):
                    shell.events.unregister(event, callback)
            shell.events.register(event, getattr(watcher, event))


class _Watcher:
    def __init__(
        self, names: dict[str, Any], dependants: Mapping[str, Sequence[str]]
    ) -> None:
        self.names, self.dependants = names, dependants
        self.watched = {*dependants, *itertools.chain(*dependants.values())}
        self.pre_run_cell(None)

    def pre_run_cell(self, _: Any) -> None:
        self.before = {name: self.names.get(name) for name in self.watched}

    def post_run_cell(self, result: Any) -> None:
        new = {n for n, old in self.before.items() if self.names.get(n) is not old}
        if result.success:
            stale = self.downstream(new) - new
        else:
            # The cell may not even parse, so its text says what it would have set.
            sets = r"^\s*(\w+) = |^(\w+)=|\bas (\w+):"
            meant = itertools.chain(*re.findall(sets, result.info.raw_cell, re.M))
            failed = new | self.watched.intersection(meant)
            stale = self.downstream(failed) | failed
        if "fit" in stale and self.before["fit"] is not None:
            self.names["earlier_fit"] = self.before["fit"]
        for name in stale:
            self.names.pop(name, None)
        error, self.before = result.error_in_exec, {}
        if isinstance(error, NameError) and error.name in self.watched:
            print(
                f"There is no current `{error.name}`, because a cell above has "
                "changed, failed or not been run. Choose Run > Run All Cells."
            )

    def downstream(self, names: Iterable[str]) -> set[str]:
        direct = {each for name in names for each in self.dependants.get(name, ())}
        return direct and direct | self.downstream(direct)


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()
