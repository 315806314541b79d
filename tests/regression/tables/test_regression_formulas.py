"""A formula computes what pandas would, remembers the fitted rows, and runs no code."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayeslab as bl
from bayeslab.regression.tables.problem import Settings, read_problem

pytestmark = pytest.mark.filterwarnings("ignore::bayeslab.ConvergenceWarning")
RNG = np.random.default_rng(1)
TABLE = pd.DataFrame(
    {
        "y": RNG.integers(0, 2, 60),
        "x": RNG.normal(1, 1, 60),
        "z": RNG.uniform(1, 3, 60),
        "g": RNG.choice(["a", "b", "c"], 60),
        "flag": RNG.random(60) < 0.5,
        "other": RNG.random(60) < 0.5,
    }
)
SCALE = ["none", "slight", "mild", "moderate", "severe"]


def design(terms, table=TABLE):
    return read_problem(Settings(f"y ~ {terms}", "logistic"), table)[1]


def fitted(terms, table=TABLE):
    return bl.fit_logistic(f"y ~ {terms}", table, prior_sd=1, draws=4, seed=1)


def new_rows_match(fit, new, positions):
    expected = bl.predict(fit, kind="linear")[..., positions]
    return np.allclose(bl.predict(fit, new, kind="linear"), expected, rtol=1e-12)


@pytest.mark.parametrize("dtype", ["float16", "float32", "Float32"])
@pytest.mark.parametrize("unit", [1e-3, 0.1, 1.1])
def test_narrow_floats_are_the_decimals_that_were_typed(dtype, unit):
    clean = TABLE.assign(x=(np.arange(60) % 6 * unit).round(3))
    narrow, cut = clean.astype({"x": dtype}), clean["x"][3]
    terms = f"I(x > {cut}):z + I(x == {cut}):z + C(x)"
    assert design(terms, narrow).names == design(terms, clean).names
    np.testing.assert_array_equal(design(terms, narrow).X, design(terms, clean).X)
    fit = fitted(terms, narrow)
    for new in (clean, narrow, narrow.astype({"x": float})):
        assert new_rows_match(fit, new, slice(None))
    assert new_rows_match(fitted(terms, clean), narrow, slice(None))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "Int16", "UInt32", "int64"])
@pytest.mark.parametrize(
    "term",
    [
        "I(k**12)",
        "I(k**-1)",
        "I(100 - k)",
        "I(np.square(k**5))",
        "I(k.pow(12))",
        "I(k**7):I(k**6)",
        "poly(k, 11, raw=True)",
        "I(np.prod([k**7, k**6], axis=0))",
        "C(k**12 > 1e24)",
    ],
)
def test_integers_never_wrap_round(dtype, term):
    k = np.resize([90, 127, 101], 60)
    found = design(f"C(k) + {term}", TABLE.assign(k=k).astype({"k": dtype})).X[:, 3:]
    expected = design(term, TABLE.assign(k=k + 1e-11)).X[:, 1:]
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_arithmetic_on_integers_keeps_whole_names():
    names = design("C(2 * k + flag)", TABLE.assign(k=1)).names
    assert names == ["Intercept", "C(2 * k + flag)[T.3]"]


@pytest.mark.parametrize("boolean", ["flag", "I(z > 2)"])
@pytest.mark.parametrize(
    "terms",
    ["0 + B", "B:x", "0 + B:x", "B / x", "g:B", "B:other", "0 + x + B", "B * g"],
)
def test_a_boolean_spans_what_two_labels_do(terms, boolean):
    X, labelled = (design(terms.replace("B", b)).X for b in (boolean, f"C({boolean})"))
    ranks = map(np.linalg.matrix_rank, (X, labelled, np.hstack([X, labelled])))
    assert set(ranks) == {X.shape[1]}
    assert new_rows_match(fitted(terms.replace("B", boolean)), TABLE[:1], [0])


@pytest.mark.parametrize(
    ("terms", "names"),
    [
        ("flag * x", ["Intercept", "flag", "x", "flag:x"]),
        ("0 + flag", ["flag[False]", "flag[True]"]),
        ("0 + g + flag", ["g[a]", "g[b]", "g[c]", "flag"]),
        ("x + I(x - 1):I(x > 1)", ["Intercept", "x", "I(x - 1):I(x > 1)"]),
    ],
)
def test_a_boolean_is_one_column_where_one_is_enough(terms, names):
    assert design(terms).names == names


def test_a_scale_keeps_its_unused_levels_but_they_get_no_coefficient():
    pain = pd.Categorical(np.resize(["none", "slight", "severe"], 60), SCALE, True)
    table = TABLE.assign(pain=pain)
    X = design("0 + I(pain.cat.codes) + I(1 * (pain >= 'mild'))", table).X
    np.testing.assert_array_equal(X.T, [pain.codes, pain >= "mild"])
    assert design("pain", table).names[1:] == ["pain[T.slight]", "pain[T.severe]"]
    assert len(design("C(pain)", table).names) == 3
    assert new_rows_match(fitted("I(pain >= 'mild')", table), {"pain": "moderate"}, [2])
    with pytest.raises(ValueError, match="not seen in the fit: 'mild'"):
        bl.predict(fitted("pain", table), {"pain": "mild"})


@pytest.mark.parametrize(
    "code",
    [
        "x - x.mean()",
        "x / np.std(x)",
        "x > x.median()",
        "(x - min(x)) / (x.max() - x.min())",
        "x - x.iloc[0]",
        "x - x[g == 'a'].mean()",
        "np.digitize(x, np.quantile(x, [0.3, 0.6]))",
        "g.map(g.value_counts()) / len(g)",
        "np.max([x, z], axis=0)",
        "np.sin(2 * np.pi * x).clip(0, None)",
        "g.str.upper().str[0] == 'A'",
        "(x - np.nanmedian(x)) / x.size / np.linalg.norm(z)",
        "np.digitize(x, np.arange(-1, 3)) + np.searchsorted(np.linspace(1, 3, 4), z)",
        "x - x.agg('mean')",
        "z.apply(np.log).multiply(x)",
        "x.apply(lambda v: 1 / int(v) if 1 <= v < 3 or v < -1 else max(v, 0))",
        "g.map(lambda v: v in ('a', 'b') and not v.startswith('b'))",
        "np.array([v**2 if v not in [1, 2] else 0 for v in x])",
    ],
)
def test_an_operation_is_that_of_pandas_and_new_rows_do_not_move_it(code):
    fit = fitted(f"I({code})")
    expected = eval(code, {"np": np, **TABLE})
    np.testing.assert_allclose(bl.design_matrix(fit).iloc[:, 1], 1.0 * expected)
    assert new_rows_match(fit, TABLE.iloc[[9, 4, 4]], [9, 4, 4])


@pytest.mark.parametrize(
    "code",
    [
        "x.cumsum()",
        "np.cumsum(x)",
        "x.shift(1).fillna(0)",
        "lag(x).fillna(0)",
        "x.diff().bfill()",
        "x.rank()",
        "x.rolling(3, min_periods=1).mean()",
        "x.expanding().max()",
        "x - x.groupby(g).transform('mean')",
        "np.arange(len(x))",
        "x.transform(lambda s: s.cumsum())",
        "x.groupby(g).transform(lambda s: s - s.mean())",
        "x.values[::-1]",
    ],
)
def test_a_term_that_reads_other_rows_is_fitted_but_not_extended(code):
    fit = fitted(f"I({code})")
    assert bl.predict(fit).sizes["row"] == 60
    with pytest.raises(ValueError, match="reads the other rows"):
        bl.predict(fit, TABLE[:5])


def test_a_lambda_sees_tidy_labels_and_cannot_overflow():
    table = TABLE.assign(g=TABLE["g"] + " ", k=np.arange(60))
    X = design("g.map(lambda v: v == 'a ') + k.apply(lambda v: v**20)", table).X
    np.testing.assert_allclose(X.T[1:], [TABLE["g"] == "a", np.arange(60.0) ** 20])


def test_a_term_may_be_computed_from_names_that_identify_the_rows():
    table = TABLE.assign(name=TABLE["g"] + TABLE.index.astype(str))
    X = design("I(name.str.startswith('a'))", table).X
    np.testing.assert_array_equal(X[:, 1], TABLE["g"] == "a")


WRITES = "open('mark', 'w')"


@pytest.mark.parametrize(
    "formula", ["y ~ I({})", "I({}) ~ x", "I({}) ~ .", "y ~ x:{{{}}}", "y ~ C(g, {})"]
)
@pytest.mark.parametrize(
    ("code", "name"),
    [
        (f"{WRITES}.close()", "open"),
        ("x.to_csv('mark')", "to_csv"),
        ("np.save('mark', x)", "np.save"),
        ("np.lib", "np.lib"),
        ("x.__class__", "__class__"),
        ("x.transform('to_csv', 0, 'mark')", "transform"),
        ("g.map(x.transform)", "transform"),
        (f"x.map(lambda v: {WRITES})", "open"),
        (f"[{WRITES} for v in x]", "open"),
        ("x.apply('to_csv', args=['mark'])", "apply"),
        ("x.agg('apply', 0, 'to_csv')", "agg"),
        ("x.transform(lambda s: s.to_csv('mark'))", "to_csv"),
        ("x.apply(lambda v: v * z)", "z in a function of v"),
        (f"scale(x, ddof={WRITES})", "open"),
        (f"Q({WRITES})", "Q"),
    ],
)
def test_other_operations_are_refused_by_name(
    formula, code, name, plain_fit, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    formula, edited = formula.format(code), plain_fit.copy()
    edited.attrs["formula"] = formula
    with pytest.raises(ValueError, match=f"cannot use .*{name}"):
        bl.fit_logistic(formula, TABLE)
    for edited.attrs["bayeslab_format"] in (1, 2):
        for function in (bl.predict, bl.design_matrix, bl.log_evidence):
            with pytest.raises(ValueError, match=f"cannot use .*{name}"):
                function(edited)
        assert bl.fitted_rows(edited)["x"].equals(TABLE["x"])
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def plain_fit():
    return fitted("x + g")


def test_headings_and_labels_that_look_like_code_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"y": TABLE["y"], WRITES: np.resize([WRITES, "{0}"], 60)})
    fitted(".", table).to_netcdf("fit.nc")
    assert new_rows_match(xr.load_datatree("fit.nc"), table, slice(None))
    assert [path.name for path in tmp_path.iterdir()] == ["fit.nc"]
