"""Results come back on the rows of the user's table."""

import arviz_stats as azs
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import bayeslab as bl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TABLE = pd.DataFrame({"x": [3.0, 1, 4, 1, 5, 9], "y": [0, 0, 1, 1, 0, 1]})
DAYS = pd.date_range("2021-03-25", periods=6, name="day")
INDEXES = {
    "default": pd.RangeIndex(6),
    "named": pd.RangeIndex(6, name="row"),
    "shuffled": pd.Index([4, 2, 0, 5, 1, 3]),
    "repeated": pd.Index([0, 1, 2, 0, 1, 2]),
    "large": pd.Index(2**62 + np.arange(6)),
    "floats": pd.Index([0.1, np.nan, 3, 4, 5, 6]),
    "booleans": pd.Index([True, False] * 3),
    "text": pd.Index(["é", "", "NA", " a", "007", "a/b"], name=2020),
    "text with a gap": pd.Index(["a", None, *"bcde"]),
    "mixed": pd.Index([1, "1", 2.5, (1, "a"), "b", "c"]),
    "nullable": pd.Index([1, 2, None, 9, 8, 7], dtype="Int8"),
    "categories": pd.CategoricalIndex(list("bacbac")),
    "times": DAYS + pd.Timedelta("1ns"),
    "zoned times": DAYS.tz_localize("Europe/London"),
    "dates": pd.Index(DAYS.date),
    "durations": DAYS - DAYS[2],
    "months": pd.period_range("2020-11", periods=6, freq="M"),
    "bands": pd.CategoricalIndex(pd.cut(range(6), 6)),
    "levels": pd.MultiIndex.from_product([["b", "a"], DAYS[:3]], names=["x", None]),
}


def fitted(table, formula="y ~ x"):
    return bl.fit_logistic(formula, table, draws=100, seed=1)


@pytest.mark.parametrize("name", INDEXES)
def test_the_index_survives_saving(name, tmp_path):
    table = TABLE.set_axis(INDEXES[name])
    fit = bl.with_posterior_predictive(bl.with_log_likelihood(fitted(table)))
    fit.to_netcdf(tmp_path / "fit.nc")
    for each in (fit, xr.load_datatree(tmp_path / "fit.nc")):
        for function in (bl.prediction_table, bl.fitted_rows, bl.design_matrix):
            index = function(each).index
            assert index.equals(table.index) and index.names == table.index.names
        joined = table.assign(z=bl.fitted_rows(each)["x"])
        assert (joined["z"] == joined["x"]).all()
        xr.testing.assert_allclose(bl.predict(each), bl.predict(each, table))
    assert azs.loo(each, pointwise=True).elpd_i.size == 6


def test_arviz_reports_on_the_rows_of_the_table():
    table = TABLE.set_axis(list("fedcba"))
    by_row = azs.loo(bl.with_log_likelihood(fitted(table)), pointwise=True).elpd_i
    assert by_row.to_series().index.equals(table.index)


def test_an_empty_row_is_left_out_of_a_fit_and_keeps_its_place_in_a_prediction():
    table = TABLE.reindex([5, 4, 99, 3, 2, 1, 0])
    fit = fitted(table)
    assert bl.prediction_table(fit).index.tolist() == [5, 4, 3, 2, 1, 0]
    expected = bl.prediction_table(fit).reindex(table.index)
    pd.testing.assert_frame_equal(bl.prediction_table(fit, table), expected)
    for kind in ("mean", "outcome"):
        gaps = bl.predict(fit, {"x": [np.nan, 0, np.nan, 1]}, kind=kind).isnull()
        assert (gaps == [True, False, True, False]).all()


@pytest.mark.parametrize(
    ("new", "labels"),
    [
        ({"x": 4}, [0]),
        ({"x": [4, 4]}, [0, 1]),
        ({"x": TABLE["x"][[2]]}, [2]),
        (TABLE.iloc[2], [2]),
        (pd.Series({"x": 4}), [0]),
        (pd.Series([4, 4], ["p", "q"], name="x"), ["p", "q"]),
        (pl.Series("x", [4, 4]), [0, 1]),
    ],
)
def test_new_rows_may_be_a_dict_a_row_or_a_column(new, labels):
    fit = fitted(TABLE)
    means = bl.prediction_table(fit, new)["mean"]
    assert means.index.tolist() == labels
    np.testing.assert_allclose(means, bl.prediction_table(fit)["mean"][2])


def test_an_outcome_alone_may_be_a_series():
    assert fitted(TABLE["y"], "y ~ 1").identical(fitted(TABLE, "y ~ 1"))
