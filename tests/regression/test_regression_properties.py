"""What must hold for any small table, searched by Hypothesis from a fixed seed."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import bayeslab as bl

pytestmark = pytest.mark.filterwarnings("ignore::bayeslab.ConstantTermWarning")
SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
FORMULAS = st.sampled_from(["y ~ x", "y ~ x + g", "y ~ x * g", "y ~ 0 + x", "y ~ 1"])
EXPLAINED = r"^(Column '[yxgn]'|The outcome 'y'|The term \S+|The table has no rows) "
JUNK = st.one_of(
    st.sampled_from([None, pd.NA, "", " ", "1,5", "yes", "A", "2020-01-01", True, -1]),
    st.floats(),
    st.text(max_size=3),
)


@st.composite
def tables(draw, most, numbers, fewest=1):
    cells = {
        "y": st.integers(0, most),
        "x": numbers,
        "g": st.sampled_from("abc"),
        "n": st.integers(max(most, 1), most + 5),
    }
    rows = draw(st.lists(st.fixed_dictionaries(cells), min_size=fewest, max_size=8))
    return pd.DataFrame(rows, columns=list(cells))


MODELS = st.sampled_from(
    [
        (bl.fit_logistic, 1, {}),
        (bl.fit_logistic, 20, {"trials": "n"}),
        (bl.fit_negative_binomial, 5000, {}),
        (bl.fit_negative_binomial, 10, {"exposure": "n"}),
    ]
)


@pytest.mark.filterwarnings("ignore::bayeslab.ConvergenceWarning")
@settings(SEEDED, max_examples=100)
@given(st.data(), MODELS, FORMULAS)
def test_a_clean_table_is_fitted_and_any_other_fitted_or_explained(
    data, model, formula
):
    fit, most, keywords = model
    numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-3, 3)
    columns = data.draw(tables(most, numbers, fewest=0)).to_dict("list")
    spoiled = data.draw(st.lists(st.sampled_from("yxgn"), max_size=2))
    is_ordinary = all(x == 0 or 1e-50 < abs(x) < 1e50 for x in columns["x"])
    is_clean = columns["y"] and is_ordinary and not spoiled
    for name in spoiled:
        if columns[name]:
            columns[name][-1] = data.draw(JUNK)
    table = pd.DataFrame(columns)
    before = table.copy()
    try:
        result = fit(formula, table, draws=20, seed=1, **keywords)
    except ValueError as error:
        assert not is_clean, error
        assert re.match(EXPLAINED, str(error)), error
    else:
        assert np.isfinite(result.posterior.to_dataset().to_dataarray()).all()
        predicted = bl.predict(result, table, kind="linear")
        assert np.isfinite(predicted.sel(row=bl.fitted_rows(result).index)).all()
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.filterwarnings("ignore::bayeslab.ConvergenceWarning")
@settings(SEEDED, max_examples=25)
@given(st.data(), MODELS, FORMULAS)
def test_row_order_does_not_change_the_posterior_density(data, model, formula):
    fit, most, keywords = model
    table = data.draw(tables(most, st.integers(-5, 5), fewest=3))
    shuffled = table.iloc[data.draw(st.permutations(range(len(table))))]
    first, second = (
        fit(formula, t, draws=8, seed=1, **keywords) for t in (table, shuffled)
    )
    for name in ("prior_mean", "prior_root"):
        priors = (each.constant_data[name] for each in (first, second))
        xr.testing.assert_allclose(*priors, atol=1e-9)
    second["posterior"] = first["posterior"]
    totals = (
        bl.with_log_likelihood(f).log_likelihood["y"].sum("row")
        for f in (first, second)
    )
    xr.testing.assert_allclose(*totals)


def test_row_order_does_not_change_the_draws_beyond_chance():
    quine, formula = bl.load_dataset("quine"), "Days ~ Eth * Age"
    first = bl.fit_negative_binomial(formula, quine, seed=1)
    second = bl.fit_negative_binomial(
        formula, quine.sample(frac=1, random_state=1), seed=2
    )
    for name in ("beta", "r"):
        bl.check_agreement(first.posterior[name], second.posterior[name])
