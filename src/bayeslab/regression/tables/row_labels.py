"""Keep a table's index in a fit, as variables that netCDF can hold."""

import datetime
import json
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import xarray as xr

_LABEL_TYPES: dict[type, tuple[str, ...]] = {
    pd.Interval: ("left", "right", "closed"),
    pd.Period: ("start_time", "freqstr"),
    pd.Timestamp: ("value",),
    datetime.date: ("year", "month", "day"),
}
"""Labels that JSON lacks, and the attributes from which each is made again."""


def pack(index: pd.Index) -> dict[str, xr.Variable]:
    """Return a variable for each level of an index, or none if it is 0, 1, 2, ..."""
    levels = [] if _is_default(index) and index.name is None else range(index.nlevels)
    return {f"index_{n}": _pack_level(index.get_level_values(n)) for n in levels}


def unpack(constants: Any) -> pd.Index:
    """Rebuild the index that `pack` stored."""
    levels: list[pd.Index] = []
    while (stored := constants.variables.get(f"index_{len(levels)}")) is not None:
        notes = json.loads(stored.attrs["pandas"])
        values = stored.values
        if "labels" in notes:
            labels = pd.Index(list(_decode(notes["labels"])), tupleize_cols=False)
            values = pd.Categorical.from_codes(values, labels, notes.get("ordered"))
            values = values if "ordered" in notes else list(values)
        elif "zone" in notes:
            values = pd.to_datetime(values, utc=True).tz_convert(notes["zone"])
        level = pd.Index(values, notes.get("type"), tupleize_cols=False)
        levels.append(level.rename(_decode(notes["name"])))
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels)
    return levels[0] if levels else pd.RangeIndex(constants.sizes["row"])


def coordinate(index: pd.Index) -> dict[str, Any]:
    """Return an index as a `row` coordinate, if ArviZ and netCDF can both use it."""
    is_usable = _is_plain(index) and index.is_unique and not _is_default(index)
    return {"row": index.to_numpy()} if is_usable else {}


def _is_default(index: pd.Index) -> bool:
    return index.dtype == int and index.equals(pd.RangeIndex(len(index)))


def _is_plain(index: pd.Index) -> bool:
    is_text = index.inferred_type == "string" and not index.hasnans
    return is_text or (isinstance(index.dtype, np.dtype) and index.dtype != object)


def _pack_level(level: pd.Index) -> xr.Variable:
    notes: dict[str, Any] = {"name": level.name}
    if level.dtype.kind in "biuf" or level.dtype.name == "string":
        notes["type"] = level.dtype.name
    if zone := getattr(level, "tz", None):
        is_named = isinstance(zone, ZoneInfo | datetime.timezone)
        notes["zone"], level = str(zone) if is_named else "UTC", level.tz_convert(None)
    elif isinstance(level, pd.CategoricalIndex):
        notes |= {"labels": list(level.categories), "ordered": level.ordered}
        level = level.codes
    elif not _is_plain(level):
        level, labels = level.factorize()
        notes["labels"] = list(labels)
    attrs = {"pandas": json.dumps(notes, default=_encode)}
    return xr.Variable("row", np.array(level), attrs)


def _encode(label: Any) -> Any:
    for kind, fields in _LABEL_TYPES.items():
        if isinstance(label, kind):
            return {kind.__name__: [getattr(label, field) for field in fields]}
    return label.item() if hasattr(label, "item") else str(label)


def _decode(label: Any) -> Any:
    if isinstance(label, dict):
        [kind] = [kind for kind in _LABEL_TYPES if kind.__name__ in label]
        return kind(*_decode(label[kind.__name__]))
    return tuple(map(_decode, label)) if isinstance(label, list) else label
