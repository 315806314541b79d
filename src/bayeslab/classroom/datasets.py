"""The real data sets that ship with the course."""

from importlib import resources
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame


def load_dataset(name: str) -> "DataFrame":
    """Return a fresh copy of the data set called `name`, as a DataFrame.

    An unknown name raises a ValueError that lists the known ones.

    >>> import bayeslab as bl
    >>> bl.load_dataset("faithful").shape
    (272, 2)
    """
    import pandas as pd  # slow to import, so only on demand

    files = {
        file.name.removesuffix(".csv"): file
        for file in resources.files("bayeslab").joinpath("data").iterdir()
        if file.name.endswith(".csv")
    }
    if name not in files:
        raise ValueError(f"There is no data set {name!r}. Choose from {sorted(files)}.")
    with files[name].open("rb") as csv:
        return pd.read_csv(csv)
