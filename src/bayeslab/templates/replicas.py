"""Where the real outcomes stand among simulated ones, which come one data set a row."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bayeslab.core.types import Array
from bayeslab.templates.columns import is_label

BANDS = 8


def features_of(y: Array, replicas: Array) -> dict[str, tuple[float, Array]]:
    """Return a few summaries of the real data, each with those of the replicas."""
    summaries: dict[str, Any] = {"mean": np.mean}
    if replicas.max() > 1 or replicas.min() < 0 or replicas.dtype.kind == "f":
        summaries["sd"] = np.std  # for a yes or no, the mean settles all the rest
        if replicas.dtype.kind != "f" and not y.all():
            summaries["share of zeros"] = lambda values: np.mean(values == 0)
    with np.errstate(all="ignore"):  # a wide prior can overflow
        return {
            name: (summary(y), np.array([summary(each) for each in replicas]))
            for name, summary in summaries.items()
        }


def feature_shares(y: Array, replicas: Array) -> dict[str, float]:
    """Return, for each summary, the share of replicas below the real one.

    `y` is the real outcome, and `replicas` has one simulated data set a row. Ties count
    half.

    >>> import numpy as np
    >>> from bayeslab import templates
    >>> templates.feature_shares(np.array([1, 1]), np.array([[0, 1], [1, 1]]))
    {'mean': 0.75}
    """
    return {
        name: float(np.mean(simulated < real) + np.mean(simulated == real) / 2)
        for name, (real, simulated) in features_of(y, replicas).items()
    }


def groups_of(column: pd.Series, by_value: bool = False) -> tuple[Array, pd.Index]:
    """Number each row's group, or -1 for a gap, and give each group's label or median.

    A column with many different numbers is cut into bands, unless `by_value`.
    """
    if by_value or is_label(column) or column.nunique() <= BANDS:
        return pd.factorize(column, sort=True)
    values = column.reset_index(drop=True)
    band = BANDS * (values.rank() - 0.5) // values.count()
    return pd.factorize(band, sort=True)[0], pd.Index(values.groupby(band).median())


def totals(groups: Array, values: Array) -> Array:
    """Add up the last axis of `values` within each group."""
    rows = np.flatnonzero(groups >= 0)
    shape = len(groups), groups.max() + 1
    members = sparse.csr_array((np.ones(len(rows)), (rows, groups[rows])), shape=shape)
    return values @ members


def misfits(columns: pd.DataFrame, y: Array, replicas: Array) -> "pd.Series[float]":
    """Return, for each of `columns`, the share of data sets that stray as far as `y`.

    `replicas` has one simulated data set a row, and each is judged by its totals in the
    column's groups. A share near zero means that the model's errors go with that
    column. It is NaN for a column that makes no groups: a constant, or a name for each
    row.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> columns, y = pd.DataFrame({"arm": list("aabb")}), np.array([0, 0, 9, 9])
    >>> replicas = np.random.default_rng(1).normal(4.5, 1, size=(99, 4))
    >>> templates.misfits(columns, y, replicas).to_dict()
    {'arm': 0.01}
    """
    shares = {}
    for name, column in columns.items():
        ways = [False] * (not is_label(column))
        # Numbers that often repeat may be the names of groups.
        ways += [True] * bool(column.nunique() <= 0.75 * column.count())
        found = [_share(groups_of(column, way)[0], y, replicas) for way in ways]
        shares[name] = min(found) if found and column.nunique() > 1 else np.nan
    return pd.Series(shares, dtype=float)


def unequal_spreads(
    columns: pd.DataFrame, y: Array, replicas: Array
) -> "pd.Series[float]":
    """Return the shares of `misfits` for the errors' sizes, whatever their direction.

    A share near zero means that the noise in `y` changes with that one of `columns` as
    the noise in `replicas` does not.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from bayeslab import templates
    >>> rng, sd = np.random.default_rng(1), np.repeat([0.2, 1.4], 50)
    >>> columns = pd.DataFrame({"lab": np.repeat(["careful", "hasty"], 50)})
    >>> y, replicas = rng.normal(0, sd), rng.normal(size=(999, 100))
    >>> templates.unequal_spreads(columns, y, replicas).to_dict()
    {'lab': 0.001}
    """
    sizes = np.vstack([y, replicas], dtype=float)
    sizes -= sizes.mean(axis=0)
    sd = sizes.std(axis=0)
    sizes /= np.where(sd, sd, 1)
    # Neither one outlier, nor too much noise in every row, is the fault of a column.
    np.abs(sizes, out=sizes).clip(max=2.5, out=sizes)
    sizes -= sizes.mean(axis=1, keepdims=True)
    return misfits(columns, sizes[0], sizes[1:])


def _share(groups: Array, y: Array, replicas: Array) -> float:
    sums = np.vstack([totals(groups, y), totals(groups, replicas)])
    sd = sums.std(axis=0)
    distance = (((sums - sums.mean(axis=0)) / np.where(sd, sd, 1)) ** 2).sum(axis=1)
    return float(np.mean(distance >= distance[0]))
