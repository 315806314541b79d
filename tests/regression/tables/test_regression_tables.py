"""Tables as people bring them: the clean table's result, or an error that explains."""

import datetime
import io
import re
import tracemalloc

import arviz as az
import formulaic
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from matplotlib.cbook import is_math_text
from matplotlib.text import Text

import bayeslab as bl
from bayeslab.regression.tables.problem import Settings, read_problem

RNG = np.random.default_rng(0)
ROWS = 40
CLEAN = pd.DataFrame(
    {
        "y": RNG.integers(0, 2, ROWS),
        "x": RNG.normal(size=ROWS).round(2),
        "g": np.resize(["a", "b", "c"], ROWS),
        "k": np.resize([1, 2, 2, 3], ROWS),
        "n": np.resize([3, 4], ROWS),
    }
)
FORMULA = "y ~ x + g + C(k)"
each_family = pytest.mark.parametrize(
    "fit", [bl.fit_logistic, bl.fit_negative_binomial]
)


@pytest.fixture(scope="module")
def fitted():
    return bl.fit_logistic(FORMULA, CLEAN, seed=1)


def arrays(table, formula=FORMULA, family="logistic"):
    """Everything of a table that reaches the sampler."""
    problem, design = read_problem(Settings(formula, family), table)
    return design.names, design.X.tolist(), problem.y.tolist()


def changed(**columns):
    return CLEAN.assign(**columns)


def with_cell(column, value, rows=(3,)):
    values = CLEAN[column].tolist()
    for row in rows:
        values[row] = value
    return changed(**{column: values})


def with_empty_rows(table):
    lines = table.to_csv(index=False).splitlines()
    empty = "," * (table.shape[1] - 1)
    return pd.read_csv(io.StringIO("\n".join([*lines[:5], empty, *lines[5:], empty])))


EVENT = CLEAN["y"] == 1
RANKED = changed(g=pd.Categorical(CLEAN["g"], ["c", "a", "b"], ordered=True))
DATED = changed(x=pd.date_range("2021-12-20", periods=ROWS))
OUTCOMES = {
    "floats": changed(y=EVENT.astype(float)),
    "booleans": changed(y=EVENT),
    "nullable integers": changed(y=EVENT.astype("Int64")),
    "nullable booleans": changed(y=EVENT.astype("boolean")),
    "categorical": changed(y=pd.Categorical(CLEAN["y"], [1, 0, 7])),
    "booleans and empty rows": with_empty_rows(changed(y=EVENT)),
}
WORDS = {
    "yes and no": changed(
        y=np.where(EVENT, np.resize(["yes", " YES", "Yes "], ROWS), "nO")
    ),
    "true and false": changed(y=np.where(EVENT, "TRUE ", "false")),
    "categorical words": changed(
        y=pd.Categorical(np.where(EVENT, "yes", "no"), ["yes", "no"])
    ),
}
LAYOUTS = {
    "empty rows": with_empty_rows(CLEAN),
    "a row of spaces": pd.concat([CLEAN, pd.DataFrame([dict.fromkeys(CLEAN, " ")])]),
    "gaps elsewhere": changed(note=[None, "1,5"] * (ROWS // 2), other=np.inf),
    "repeated index": CLEAN.set_axis(["r"] * ROWS),
    "reversed index": CLEAN.set_axis(range(ROWS, 0, -1)),
    "two-level index": CLEAN.set_index(["g", "n"], drop=False),
    "unused levels": changed(g=pd.Categorical(CLEAN["g"], ["_", "a", "b", "z", "c"])),
    "nullable types": CLEAN.convert_dtypes(),
    "objects": CLEAN.astype(object),
    "small integers": changed(k=CLEAN["k"].astype("uint8")),
    "other headings": CLEAN.join(pd.DataFrame({0: CLEAN["x"], "Unnamed: 6": np.nan})),
    "a dict": CLEAN.to_dict("list"),
    "a dict of dicts": CLEAN.to_dict(),
    "invisible spaces": changed(g=np.resize([" \u200b", ""], ROWS) + CLEAN["g"]),
    "polars": pl.DataFrame(CLEAN.to_dict("list")),
    "spaces round labels": changed(
        g=np.resize(["a", " b", "c ", "a\xa0", "b", " c"], ROWS)
    ),
    "spaces in a categorical": with_cell("g", "a ").astype({"g": "category"}),
    "spaces round headings": CLEAN.rename(columns=" {} ".format),
}
SAME = OUTCOMES | WORDS | LAYOUTS


@pytest.mark.parametrize("name", SAME)
def test_gives_what_the_clean_table_gives(name):
    assert arrays(SAME[name]) == arrays(CLEAN)
    if name not in WORDS:
        assert arrays(SAME[name], family="negative_binomial") == arrays(CLEAN)


@pytest.mark.parametrize("name", LAYOUTS)
def test_predicts_as_the_clean_table_does(name, fitted):
    predicted = bl.predict(fitted, LAYOUTS[name], draws=5).dropna("row")
    np.testing.assert_allclose(predicted, bl.predict(fitted, draws=5))


def test_the_same_seed_gives_the_same_draws(fitted):
    again = bl.fit_logistic(FORMULA, with_empty_rows(WORDS["yes and no"]), seed=1)
    assert again.posterior.identical(fitted.posterior)


@pytest.mark.parametrize("name", ["âge (années)", "a/b", "US$ per_day", "x.1", "scale"])
def test_any_column_name_works_in_backticks(name):
    table = CLEAN.rename(columns={"x": name, "y": "had it?"})
    awkward = arrays(table, f"`had it?` ~ `{name}` + center(`{name}`):k")
    assert awkward[1:] == arrays(CLEAN, "y ~ x + center(x):k")[1:]


@pytest.mark.parametrize(
    "terms", ["g + x + flag + only + code", "1", "k + 0 + g", "x:g + C(k)"]
)
def test_the_matrix_and_its_names_are_formulaics(terms):
    table = changed(flag=EVENT, only="one", code=pd.Categorical(CLEAN["k"], [3, 1, 2]))
    expected = formulaic.model_matrix(terms, table)
    names, X, _ = arrays(table, f"y ~ {terms}")
    assert (names, X) == (list(expected), expected.to_numpy(float).tolist())


@pytest.mark.parametrize("name", ["class", "µg", "area (m²)"])
def test_a_name_that_python_cannot_read_needs_q_inside_functions(name):
    table = CLEAN.rename(columns={"x": name})
    assert arrays(table, f"y ~ `{name}`")[1] == arrays(CLEAN, "y ~ x")[1]
    with pytest.raises(ValueError, match="cannot read inside a function"):
        arrays(table, f"y ~ scale(`{name}`)")
    advised = arrays(table, f"y ~ scale(Q({name!r}))")
    assert advised[1] == arrays(CLEAN, "y ~ scale(x)")[1]


def test_a_name_in_backticks_is_not_confused_with_its_underscored_twin():
    table = CLEAN.rename(columns={"x": "a b", "k": "a_b"})
    assert arrays(table, "y ~ I(`a b` / a_b)")[1] == arrays(CLEAN, "y ~ I(x / k)")[1]


def test_names_may_be_those_of_functions_or_differ_only_in_signs():
    table = CLEAN.rename(columns={"x": "pay $", "k": "pay €", "n": "C"})
    found = arrays(table, "y ~ scale(`pay $`) + scale(`pay €`) + C(C)")
    assert found[1] == arrays(CLEAN, "y ~ scale(x) + scale(k) + C(n)")[1]


@pytest.mark.parametrize("heading", ["âge ", " âge", "a\u0302ge", "\ufeffâge\xa0"])
@pytest.mark.parametrize("formula", ["y ~ log(âge) + x", "y ~ .", "y ~ . - âge"])
def test_a_heading_that_looks_the_same_is_the_same(heading, formula):
    clean, typed = (CLEAN.rename(columns={"n": name}) for name in ("âge", heading))
    assert arrays(typed, formula) == arrays(clean, formula)


def test_a_formula_may_spell_a_heading_with_its_spaces():
    table = CLEAN.rename(columns={"x": "x "})
    assert arrays(table, "y ~ . - `x `") == arrays(CLEAN, "y ~ . - x")
    fit = bl.fit_logistic("y ~ `x `", table, seed=1)
    np.testing.assert_allclose(bl.predict(fit, CLEAN), bl.predict(fit))
    both = table.assign(x=CLEAN["k"])
    assert arrays(both, "y ~ x + `x `")[1] == arrays(CLEAN, "y ~ k + x")[1]


@pytest.mark.parametrize(
    "labels", [["AA", "Aa", "aa"], ["?", "N/A", "no"], ["1,5", "2,5", "3"]]
)
def test_c_overrides_every_guess(labels):
    table = changed(g=np.resize(labels, ROWS))
    with pytest.raises(ValueError, match=r"write C\(g\)"):
        arrays(table, "y ~ g")
    fit = bl.fit_logistic("y ~ C(g)", table, seed=1)
    assert fit.posterior.sizes["term"] == 3
    np.testing.assert_allclose(bl.predict(fit, table), bl.predict(fit))


def test_columns_may_be_named_by_numbers():
    table = CLEAN[["y", "x"]].set_axis([0, 2020], axis=1)
    for formula in ["`0` ~ `2020`", "`0` ~ ."]:
        assert arrays(table, formula)[1:] == arrays(CLEAN, "y ~ x")[1:]
    fit = bl.fit_logistic("`0` ~ .", table, seed=1)
    np.testing.assert_allclose(bl.predict(fit, table), bl.predict(fit))
    assert list(table) == [0, 2020]


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("terms", ["`{0}` + g", "scale(`{0}`) * g"])
def test_dollar_signs_stay_plain_text_in_arviz(terms, tmp_path):
    name, bands = "price ($) in $_k", np.resize(["low", "$1_$2"], ROWS)
    table = changed(g=bands).rename(columns={"x": name})
    bl.fit_logistic("y ~ " + terms.format(name), table, seed=1).to_netcdf(
        tmp_path / "f"
    )
    fit = xr.load_datatree(tmp_path / "f")
    np.testing.assert_allclose(bl.predict(fit, table), bl.predict(fit))
    az.plot_forest(fit)
    texts = [text.get_text() for text in plt.gcf().findobj(Text)]
    plt.close()
    assert not any(is_math_text(text) for text in texts)
    assert any(name in text.replace(r"\$", "$") for text in texts)


@each_family
@pytest.mark.parametrize(
    ("formula", "table", "name"),
    [
        ("y ~ x + k", changed(k=7), "k"),
        ("y ~ x + g", changed(g="a"), "g"),
        ("y ~ g * flag", changed(flag=CLEAN.eval("g != 'c' & x > 0")), r"g.T.c.:flag"),
    ],
)
def test_a_term_that_never_varies_is_pointed_out(fit, formula, table, name):
    with pytest.warns(bl.ConstantTermWarning, match=f"effect of {name}: "):
        fit(formula, table, seed=1)


def test_one_row_may_be_a_series(fitted):
    alone = bl.predict(fitted, CLEAN.iloc[3])
    np.testing.assert_allclose(alone[..., 0], bl.predict(fitted)[..., 3])


def test_new_rows_are_asked_for_their_exposure():
    rates = bl.fit_negative_binomial("y ~ x", CLEAN, exposure="n", seed=1)
    with pytest.raises(ValueError, match=r"exposure.*Add the column 'n'"):
        bl.predict(rates, {"x": 0})


def test_a_dot_leaves_out_the_trials():
    fit = bl.fit_logistic("y ~ . - g", CLEAN, trials="n", seed=1)
    assert fit.posterior["term"].values.tolist() == ["Intercept", "x", "k"]
    assert bl.predict(fit, {"x": 0, "k": 1}).shape == (4, 1000, 1)


def test_a_categorical_keeps_its_own_reference_level():
    table = changed(g=pd.Categorical(CLEAN["g"], ["c", "a", "b"]))
    assert arrays(table, "y ~ g")[0] == ["Intercept", "g[T.a]", "g[T.b]"]


def test_integer_powers_do_not_wrap_round():
    table = changed(x=np.full(ROWS, 100, "int8"), k=2_000_000_000)
    assert arrays(table, "y ~ 0 + I(x**2) + I(k**3)")[1][0] == [1e4, 8e27]


def test_dates_count_in_days_whatever_their_type():
    dates = pd.Series(pd.date_range("1970-01-03", periods=ROWS))
    expected = arrays(changed(x=np.arange(ROWS) + 2))
    tokyo = dates.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    elapsed = dates - pd.Timestamp(0)
    for x in [dates, dates.dt.as_unit("s"), dates.dt.date, tokyo, elapsed]:
        assert arrays(changed(x=x)) == expected


def test_the_suggested_way_to_name_the_event_works():
    for codes in [(2, 1), ("died", "alive")]:
        table = changed(y=np.where(EVENT, *codes))
        with pytest.raises(ValueError, match="which is the event") as error:
            bl.fit_logistic(FORMULA, table)
        outcome = str(error.value).split('"')[1].removesuffix("...")
        assert arrays(table, outcome + "x + g + C(k)") == arrays(CLEAN)


def test_numbers_as_text_may_be_declared_labels():
    table = changed(k=np.resize(["1", "2", "2", "3+"], ROWS))
    assert arrays(table)[1:] == arrays(CLEAN)[1:]


@pytest.mark.parametrize(
    ("formula", "meaning"),
    [
        ("y ~ (x + k + n)**2", "y ~ x + k + n + x:k + x:n + k:n"),
        ("y ~ (. - g - n)^2", "y ~ x * k"),
        ("y ~ I(1 * (x > 0) + (k > 2) + (n > 3))", "y ~ I(np.sum([x>0, k>2, n>3], 0))"),
        ("y ~ g.replace('a', 'b')", "y ~ I(g == 'c')"),
        ("y ~ np.where(x > 0, 'yes', 'no')", "y ~ I(x > 0)"),
        ("y ~ I(g == ' c ') + g.isin(['a '])", "y ~ I(g == 'c') + I(g == 'a')"),
        ("y ~ I(k.astype(str) == '2')", "y ~ I(k == 2)"),
        ("y ~ I(g.str.startswith('a ') | (x > 0))", "y ~ I(x > 0)"),
        ("y ~ exp(x > 0)", "y ~ exp(1.0 * (x > 0))"),
        ("y ~ exp10(x)", "y ~ I(10**x)"),
        ("y ~ I(g.map({'a': 1, 'b': 2, 'c': 4}))", "y ~ I(1 + (g=='b') + 3*(g=='c'))"),
    ],
)
def test_a_formula_means_what_it_says(formula, meaning):
    assert arrays(CLEAN, formula)[1:] == arrays(CLEAN, meaning)[1:]
    fit = bl.fit_logistic(formula, CLEAN, seed=1)
    np.testing.assert_allclose(bl.predict(fit, CLEAN[:1]), bl.predict(fit)[..., :1])


def test_the_suggested_way_to_score_a_categorical_works():
    with pytest.raises(ValueError) as error:
        arrays(RANKED, "y ~ g.map({'a': 1, 'b': 2, 'c': 4})")
    advice = re.search(r"write (I\(.*?\)), and", str(error.value))[1]
    assert len(arrays(RANKED, f"y ~ {advice}")[0]) == 2


def test_an_ordered_categorical_is_compared_in_its_own_order():
    assert arrays(RANKED, "I(g >= 'a') ~ x") == arrays(CLEAN, "I(g != 'c') ~ x")
    fit = bl.fit_logistic("y ~ I(g >= 'a')", RANKED, seed=1)
    np.testing.assert_allclose(bl.predict(fit, CLEAN), bl.predict(fit))


def test_yes_and_no_may_come_with_one_trial_each(fitted):
    fit = bl.fit_logistic(FORMULA, WORDS["yes and no"].assign(n=1), trials="n", seed=1)
    assert fit.observed_data.equals(fitted.observed_data)


@pytest.mark.parametrize(
    "labels",
    [
        ["NA", "None"],
        ["LOT 1", "LOT 2"],
        ["0-5 years", "6-9 years"],
        ["<25", "25-29"],
        ["<5", ">5"],
        ["#1", "#2"],
        ["1st", "2nd"],
        ["+", "-"],
        ["10mg", "placebo"],
        ["A-1", "B-2"],
        ["E11.9", "I25.1"],
    ],
)
def test_real_labels_are_not_taken_for_gaps_or_numbers(labels):
    assert len(arrays(changed(g=np.resize(labels, ROWS)), "y ~ g")[0]) == 2


@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize("as_index", [False, True])
@pytest.mark.parametrize(
    ("label", "count", "is_total"),
    [
        ("Total", 9, True),
        (" GRAND TOTAL: ", 12, True),  # some of its rows have been dropped
        ("All", 9, True),
        ("UK total", 9, True),
        ("All Saints", 9, False),
        ("ALL", 12, False),
        ("total hip", 12, False),
        ("total", 1, False),
    ],
)
def test_a_row_of_totals_is_found_anywhere(label, count, is_total, as_index, place):
    rows = [("a", 3, 1), ("b", 4, 2), ("c", 2, 4)]
    rows.insert(place, (label, count, 3))
    table = pd.DataFrame(rows, columns=["site", "y", "x"])
    table = table.set_index("site") if as_index else table
    if is_total:
        with pytest.raises(ValueError, match=r"'y'.*row of totals.*skipfooter=1"):
            arrays(table, "y ~ x", "negative_binomial")
    else:
        assert arrays(table, "y ~ x", "negative_binomial")[2] == table["y"].tolist()


def test_a_long_sum_is_a_total_whatever_it_is_called():
    table = pd.DataFrame({"site": [*"abcdefghijkl", None], "y": [2] * 12 + [24]})
    with pytest.raises(ValueError, match="index 12 looks like a row of totals"):
        arrays(table, "y ~ 1", "negative_binomial")
    assert arrays(table[::-1], "y ~ 1", "negative_binomial")[2][0] == 24


@pytest.mark.parametrize("label", ["Total", "All", "Subtotal"])
def test_a_subtotal_for_each_group_is_found(label):
    table = pd.DataFrame({"sex": ["F", "M", label] * 2, "y": [3, 4, 7, 5, 1, 6]})
    with pytest.raises(ValueError, match="index 2 looks like a row of totals"):
        arrays(table, "y ~ 1", "negative_binomial")


def test_total_may_be_a_real_category():
    table = pd.DataFrame({"kind": ["total", "partial"] * 2, "y": [9, 4, 3, 2]})
    assert len(arrays(table, "y ~ kind", "negative_binomial")[0]) == 2
    assert len(arrays(table[:2], "y ~ C(kind)", "negative_binomial")[0]) == 2


BAD_PREDICTORS = {
    "'x' has a missing value in 2 of 40 rows.*dropna": with_cell("x", np.nan, (3, 9)),
    "'x' has a missing value in 1 of": with_cell("x", None).convert_dtypes(),
    "'x' has an infinite value in 1 of 40": with_cell("x", -np.inf),
    "'g' has a missing value in 1 of.*keep_default_na": with_cell("g", None),
    r"'g' has a missing value \(blank": with_cell("g", " "),
    "'x' holds numbers stored as text, such as '1,5'.*decimal=": with_cell("x", "1,5"),
    "'x' holds numbers stored as text, such as '12%'": changed(x="12%"),
    "'x' holds numbers stored as text, such as '1 200'": changed(x="1 200"),
    r"'x' holds numbers stored as text, such as '\$3'": changed(x="$3"),
    "'x' holds numbers stored as text, such as 'n/a'": with_cell("x", "n/a", range(30)),
    "'x' holds numbers stored as text.*to_numeric": changed(x=CLEAN["x"].astype(str)),
    "'x' holds numbers stored as text, such as '7.5 kg'": changed(x="7.5 kg"),
    "'x' has 40 different values in 40 rows.*identifier": changed(
        x=[f"P{row}" for row in range(ROWS)]
    ),
    "'x' holds dates stored as text.*to_datetime": changed(x="03/01/2020"),
    r"no column 'x'. Did you mean X\?.*'g', 'k'": CLEAN.rename(columns={"x": "X "}),
    "Several columns are called 'x'": pd.concat([CLEAN, CLEAN["x"]], axis=1),
    "no rows": CLEAN[:0],
    "no rows with data": CLEAN.map(lambda _: None),
    "must be a pandas DataFrame": "data.csv",
}


@pytest.mark.parametrize("message", BAD_PREDICTORS)
def test_bad_predictors_are_refused_everywhere(message, fitted):
    for fit in (bl.fit_logistic, bl.fit_negative_binomial):
        with pytest.raises(ValueError, match=message):
            fit(FORMULA, BAD_PREDICTORS[message])
    with pytest.raises(ValueError, match=message):
        bl.predict(fitted, BAD_PREDICTORS[message])


@each_family
@pytest.mark.parametrize(
    ("formula", "table", "message"),
    [
        (FORMULA, with_cell("g", "A"), "'g' has categories that differ only in case"),
        (FORMULA, with_cell("y", np.nan), "'y' has a missing value in 1 of"),
        (FORMULA, changed(y=CLEAN["y"].astype(str)), "'y' holds numbers stored as"),
        (
            FORMULA,
            changed(x=1e200 * CLEAN["k"] / 3),
            "term x has values of size 1e.200",
        ),
        ("I(k == 2) ~ x", with_cell("k", np.nan), "'k' has a missing value"),
        ("I(g == 'A') ~ x", CLEAN, "compares column 'g' with 'A', which no row"),
        ("y ~ scale(xx)", CLEAN, r"no column 'xx'. Did you mean x\?"),
        ("y ~ log(k - 1)", CLEAN, r"log\(k - 1\) is not a finite number in 10 of 40"),
        ("y ~ log(g)", CLEAN, r"log\(g\) cannot be computed"),
        ("y ~ I(~k)", CLEAN, "-1 and -2"),
        ("y ~ I(g.str.split())", CLEAN, "cannot be computed.*list"),
        ("y ~ sqrt(k)", CLEAN, "Write np.sqrt"),
        ("y ~ ln(k)", CLEAN, "cannot use ln"),
        ("y ~ x + offset(log(n))", CLEAN, "exposure="),
        ("cbind(y, n - y) ~ x", CLEAN, "trials="),
        ("y ~ x + x^2", CLEAN, r"write I\(x\*\*2\)"),
        ("y ~ x + log(k)**2", CLEAN, r"write I\(log\(k\)\*\*2\)"),
        ("y ~ x + (x-10)**2", CLEAN, r"write I\(\(x - 10\)\*\*2\)"),
        ("y ~ x + (x-k)**2", CLEAN, r"write I\(\(x - k\)\*\*2\)"),
        ("y ~ (x + n - k)**2", CLEAN, "not powers"),
        ("y ~ (x / k)**2", CLEAN, "not powers"),
        ("y ~ (log(k))^2", CLEAN, r"write I\(\(log\(k\)\)\*\*2\)"),
        ("y ~ I((x>0) + (n>3) + (k>2))", CLEAN, r"write 1 \* a \+ b"),
        ("y ~ I(g.isin(['a']) + ~`a b`)", changed(**{"a b": EVENT}), 'means "or"'),
        ("I((x>0) + (k>2)) ~ n", CLEAN, 'means "or"'),
        ("I(k == 0) ~ x", CLEAN, "False in every row. Column 'k' holds 1"),
        ("I(g.isin(['A'])) ~ x", CLEAN, "every row. Column 'g' holds 'a', 'b', 'c'"),
        ("I(g >= 'b') ~ x", CLEAN, "'g' has categories with no order.*ordered=True"),
        ("y ~ g.between('a', 'b')", CLEAN, "no order"),
        ("y ~ g.map({'a': 1, 'b': 2, 'c': 4})", RANKED, r"astype\(float\)"),
        (
            "y ~ g.replace({'a': 1, 'b': 2, 'c': 4})",
            RANKED.astype({"g": object}),
            r"astype\(float\)",
        ),
        ("y ~ I(x > '2022-01-01')", DATED, "column 'x' as a number of days"),
        ("y ~ I(x == '2022-01-01')", DATED, "date, as a number of days"),
        ("y ~ C(x.dt.month)", DATED, "a date as a number of days"),
        ("y ~ x.dt.month", DATED, "a date as a number of days"),
        *[
            (FORMULA, with_cell("g", code), "'g' has a spreadsheet error.*na_values=")
            for code in ["#N/A", "#DIV/0!", "#VALUE!", "#NAME?", "N/A", "NULL"]
        ],
        *[
            (FORMULA, changed(x=np.resize(texts, ROWS)), "'x' holds numbers stored as")
            for texts in [
                ["70 kg", "71kg", "80 KG"],
                ["70", "71 kg", "80 kg"],
                ["<0.5", "<0.5", "<0.5", "0.7", "1.2"],
                ["1 year", "2 years", "10 years"],
                ["₹1,200", "₹900"],
                ["R$ 12", "R$ 7"],
                ["EUR 12.50", "EUR 7.20"],
                [*(f"{kg} kg" for kg in range(60, 75)), "refused"],
            ]
        ],
        ("y ~ . - G", CLEAN, r"no column 'G'. Did you mean g\?"),
        ("y ~ x + C(type)", CLEAN, "no column 'type'"),
        ("y ~ x + y", CLEAN, "both the outcome and a predictor"),
        ("y ~ .", CLEAN.rename(columns={"x": 1}), "taken for the intercept"),
        ("y ~ `1`", CLEAN.rename(columns={"x": "1"}), "taken for the intercept"),
        ("y ~ I(a + b)", changed(a=EVENT, b=True), r"write 1 \* a \+ b"),
        ("y ~ C(k.map({1: 'a', 2: 'b'}))", CLEAN, "has no value in 10 of 40"),
        ("y ~ C(g, levels=['a', 'b'])", CLEAN, "categories outside"),
        ("y ~ I(k % 2)", changed(k=CLEAN["k"] + 2**60), "'k' has integers above 2"),
        ("y ~ k x", CLEAN, "backticks"),
        ("y ~ pre-testing", changed(**{"pre-testing": 1}), "testing`, in backticks"),
        ("x + g", CLEAN, "one outcome"),
        *[
            (f, CLEAN, "one outcome")
            for f in ["y + k ~ x", "2:y ~ x", "~ x", "y ~ k ~ x"]
        ],
        ("y ~ x + (1 | g)", CLEAN, "no random effects"),
        ("y ~ Intercept", changed(Intercept=1), "own constant term"),
        ("y ~ 0", CLEAN, "no terms"),
        (None, CLEAN, "first argument must be a formula"),
    ],
)
def test_other_faults_are_named(fit, formula, table, message):
    with pytest.raises(ValueError, match=message):
        fit(formula, table)


def test_a_title_row_is_explained():
    table = pd.read_csv(io.StringIO("Survey 2020,,,,\n" + CLEAN.to_csv(index=False)))
    with pytest.raises(ValueError, match=r"found are 'Survey 2020'.*skiprows="):
        bl.fit_logistic(FORMULA, table)


@pytest.mark.parametrize(
    ("table", "keywords", "message"),
    [
        (with_cell("y", 9), {}, "'y' must be 0/1.*also holds 9"),
        (changed(y=np.resize(["yes", "no", "unsure"], ROWS)), {}, "holds 'unsure'"),
        (changed(y=2 * CLEAN["y"] - 1), {}, "coded -1, 1"),
        (with_cell("y", 5), {"trials": "n"}, "'y' has more successes than trials in 1"),
        (with_cell("y", 0.5), {"trials": "n"}, "'y' has a fractional count"),
        (with_cell("n", 0), {"trials": "n"}, "'n' has zero trials"),
        (with_cell("n", 2.5), {"trials": "n"}, "'n' has a fractional count"),
        (CLEAN, {"trials": "N"}, "Did you mean 'n'"),
        (changed(**{"n t": 3}), {"trials": "`n t`"}, "mean 'n t'.*takes no backticks"),
        (WORDS["yes and no"], {"trials": "n"}, "'y' has one yes or no for several"),
        (CLEAN, {"trials": 6}, "trials must be the name of a column"),
        (CLEAN, {"prior_sd": 0}, "prior_sd must be positive"),
        (CLEAN, {"prior_sd": [1, 2]}, "each of the 6 terms"),
        (CLEAN, {"prior_sd": {"x": 1}}, "each of the 6 terms"),
        (CLEAN, {"prior_mean": np.nan}, "prior_mean must be one finite number"),
        (CLEAN, {"method": "nuts"}, "method must be"),
    ],
)
def test_bad_logistic_input(table, keywords, message):
    with pytest.raises(ValueError, match=message):
        bl.fit_logistic(FORMULA, table, **keywords)


@pytest.mark.parametrize(
    ("table", "keywords", "message"),
    [
        (with_cell("y", -1), {}, "'y' has a negative count in 1 of 40 rows .*index 3"),
        (with_cell("y", 1.5), {}, "'y' has a fractional count"),
        (changed(y="many"), {}, "'y' must hold numbers, not 'many'"),
        (with_cell("n", 0), {"exposure": "n"}, "'n' has an exposure that is not pos"),
        (with_cell("n", np.nan), {"exposure": "n"}, "'n' has a missing value"),
        (changed(n=pd.Timedelta(days=2)), {"exposure": "n"}, "'n' holds durations"),
        (CLEAN, {"r": 0}, "r must be a positive number"),
        (CLEAN, {"r": np.inf}, "r must be a positive number"),
        (CLEAN, {"log_r_prior": (0, 0)}, "log_r_prior must be"),
    ],
)
def test_bad_count_input(table, keywords, message):
    with pytest.raises(ValueError, match=message):
        bl.fit_negative_binomial(FORMULA, table, **keywords)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (with_cell("g", "z"), "'g' has a category not seen in the fit: 'z'.*'a', 'b'"),
        (with_cell("g", "A"), "'g' has a category not seen in the fit: 'A'"),
        (with_cell("k", 9), r"C\(k\) has a category not seen in the fit: 9"),
        (with_cell("k", 1.5), r"C\(k\) has a category not seen in the fit: 1.5"),
        (changed(x="high"), "'x' held a number in the fit"),
        (changed(x=datetime.date(2020, 1, 1)), "'x' held a number.*holds a date"),
    ],
)
def test_new_rows_must_be_like_the_fitted_ones(table, message, fitted):
    with pytest.raises(ValueError, match=message):
        bl.predict(fitted, table)


@each_family
def test_the_table_and_the_fit_are_independent(fit):
    table = changed(y=EVENT.astype(float))
    before = table.copy()
    result = fit("y ~ x + g", table, seed=1)
    predicted = bl.predict(result, table)
    pd.testing.assert_frame_equal(table, before)
    table.loc[:, ["x", "y"]] = 0.0
    np.testing.assert_allclose(bl.predict(result), predicted)
    assert (result.observed_data["y"].values == EVENT).all()


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("name", "The term name has 50,000 levels"),
        ("C(number)", r"The term C\(number\) has 50,000 levels"),
        ("C(number % 300):C(number % 301)", "90,300 levels"),
        ("poly(number, 10**9)", "past the limit"),
        ("bs(number, df=5000)", "past the limit"),
        ("C(number % 1500)", "100,000 rows are past the limit of 19,960 for 1,501"),
    ],
)
def test_a_huge_matrix_is_refused_before_it_is_built(terms, message):
    number = np.arange(100_000) // 2
    table = pd.DataFrame({"y": number % 2, "number": number})
    table["name"] = "id" + table["number"].astype(str)
    tracemalloc.start()
    with pytest.raises(ValueError, match=message):
        bl.fit_logistic(f"y ~ {terms}", table)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6


def test_a_polars_table_keeps_its_order_of_levels_and_its_precision():
    scale = pl.Enum(["low", "mid", "high"])
    table = pl.DataFrame(
        {
            "pain": pl.Series(["high", "low", "mid", "mid"] * 5, dtype=scale),
            "dose": pl.Series([0.1, 0.2, 0.3, 0.2, 0.4] * 4, dtype=pl.Float32),
            "y": [0, 1, 1] * 6 + [0, 0],
        }
    )
    fit = bl.fit_logistic('y ~ I(pain >= "mid") + I(dose > 0.2)', table, seed=1)
    X = bl.design_matrix(fit)
    assert X.iloc[:, 1].tolist() == [1, 0, 1, 1] * 5
    assert X.iloc[:, 2].tolist() == [0, 0, 1, 0, 1] * 4
