"""What a fit says about rows, before and after it is saved."""

import json
import subprocess
import sys
from pathlib import Path

import arviz_stats as azs
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from formulaic import Formula
from regression.saved_fits import format_1_cases
from scipy import special, stats

import bayeslab as bl
from bayeslab.regression import predictions

RNG = np.random.default_rng(4)
SMALL = pd.DataFrame(
    {
        "x": [0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4],
        "y": [0, 1, 0, 2, 1, 4, 2, 5],
        "n": [2, 3, 3, 4, 3, 5, 2, 5],
    }
)
X, Y, N = SMALL.to_numpy().T
STATEFUL = (
    "diabetes ~ center(glu) + scale(`body mass`) + poly(ped, 2) + bs(age, df=4)"
    " + C(npreg > 2) + group"
)
PIMA = bl.load_dataset("pima").rename(columns={"bmi": "body mass"})
PIMA["group"] = np.resize(["NA", "é/x", "None"], len(PIMA))


@pytest.fixture(scope="module")
def counts():
    return bl.fit_negative_binomial("y ~ x", SMALL, exposure="n", seed=1)


@pytest.fixture(scope="module")
def stateful():
    return bl.fit_logistic(STATEFUL, PIMA, seed=1)


def negative_binomial(linear, r=3):
    return stats.nbinom.logpmf(Y, r, r / (r + N * np.exp(linear)))


YEARS = pd.DataFrame({"t": RNG.uniform(0, 20, 300), "g": RNG.choice(["a", "b"], 300)})
YEARS["y"] = RNG.random(300) < special.expit(1 - ((YEARS["t"] - 10) / 5) ** 2)


def test_predictions_and_log_likelihood_against_scipy(counts, monkeypatch):
    monkeypatch.setattr(predictions, "BLOCK_CELLS", 3 * 4000)
    beta, r = counts.posterior["beta"].values, counts.posterior["r"].values[..., None]
    linear = beta[..., :1] + beta[..., 1:] * X
    np.testing.assert_allclose(bl.predict(counts, {"x": X}, kind="linear"), linear)
    np.testing.assert_allclose(bl.predict(counts, SMALL), N * np.exp(linear))
    pointwise = bl.with_log_likelihood(counts).log_likelihood["y"]
    np.testing.assert_allclose(pointwise, negative_binomial(linear, r))
    replicated = bl.with_posterior_predictive(counts, seed=1).posterior_predictive["y"]
    bl.check_mean((replicated.values == Y) - np.exp(pointwise.values), 0)
    assert "log_likelihood" not in counts and "posterior_predictive" not in counts


def test_binomial_predictions_need_trials_only_for_outcomes():
    fit = bl.fit_logistic("y ~ x", SMALL, trials="n", seed=1)
    chance = bl.predict(fit, {"x": 2})
    outcomes = bl.predict(fit, {"x": 2, "n": 50}, kind="outcome", seed=1)
    bl.check_mean(outcomes - 50 * chance, 0)
    with pytest.raises(ValueError, match=r"trials.*Add the column 'n'"):
        bl.predict(fit, {"x": 2}, kind="outcome")


def test_the_table_summarises_the_draws_under_the_new_index(counts):
    new = SMALL[:2].set_axis(["first", "second"])
    table, draws = bl.prediction_table(counts, new, prob=0.8), bl.predict(counts, new)
    assert table.index.tolist() == draws["row"].values.tolist() == ["first", "second"]
    pooled = draws.values.reshape(-1, 2)
    np.testing.assert_allclose(table[["mean", "sd"]].T, [pooled.mean(0), pooled.std(0)])
    np.testing.assert_allclose((pooled <= table["low"].values).mean(0), 0.1, atol=0.01)
    np.testing.assert_allclose((pooled <= table["high"].values).mean(0), 0.9, atol=0.01)


@pytest.mark.filterwarnings("ignore::bayeslab.ConvergenceWarning")
def test_a_mean_that_rests_on_a_few_draws_is_pointed_out_and_the_median_holds():
    table, medians = {"x": np.arange(8.0), "y": [0, 0, 1, 0, 7, 0, 2, 0]}, []
    for seed in range(3):
        fit = bl.fit_negative_binomial("y ~ x", table, seed=seed)
        with pytest.warns(predictions.UnstableMeanWarning, match="1 of 1 rows.*median"):
            medians += bl.prediction_table(fit, {"x": 7})["median"].tolist()
        assert (bl.predict(fit, {"x": 7}) <= medians[-1]).mean() == pytest.approx(
            0.5, abs=0.01
        )
    assert max(medians) < 1.5 * min(medians)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", predictions.KINDS)
@pytest.mark.parametrize("fit", [bl.fit_logistic, bl.fit_negative_binomial])
def test_rare_events_raise_no_alarm_about_the_mean(fit, kind):
    table = {"x": np.linspace(0, 1, 1000), "y": np.isin(range(1000), [600, 900, 950])}
    bl.prediction_table(fit("y ~ x", table, seed=1), {"x": [0, 1]}, kind=kind, seed=1)


def test_a_percentage_is_not_a_probability(counts):
    with pytest.raises(ValueError, match="prob must be"):
        bl.prediction_table(counts, prob="95%")


def test_arviz_accepts_a_thinned_fit():
    fit = bl.fit_logistic("diabetes ~ glu + npreg", PIMA, seed=1)
    thinned = bl.with_log_likelihood(fit, draws=200)
    assert thinned.posterior.sizes["draw"] == 200
    assert 2 < azs.loo(thinned).p < 4.5  # there are 3 coefficients


def test_too_many_draws_by_rows_are_refused(counts):
    with pytest.raises(ValueError, match=r"1.6 GB.*draws="):
        bl.predict(counts, {"x": np.zeros(50_000), "n": 1})
    with pytest.raises(ValueError, match="GB"):
        bl.with_prior_predictive(counts, draws=10**9)


def test_transforms_remember_the_fitted_rows(stateful):
    one = bl.predict(stateful, PIMA.iloc[[7]]).values[..., 0]
    np.testing.assert_allclose(one, bl.predict(stateful).values[..., 7])
    with pytest.raises(ValueError, match=r"bs\(age, df=4\).*beyond"):
        bl.predict(stateful, PIMA.iloc[[7]].assign(age=120))


RELOAD = """
import sys, pandas as pd, xarray as xr, bayeslab as bl
fit = xr.load_datatree(sys.argv[1])
bl.predict(fit, pd.read_csv(sys.stdin, keep_default_na=False)).to_netcdf(sys.argv[2])
"""


def test_a_saved_fit_predicts_in_a_new_process(stateful, tmp_path):
    saved, answer, new = tmp_path / "fit.nc", tmp_path / "answer.nc", PIMA[:2]
    stateful.to_netcdf(saved)
    command = [sys.executable, "-X", "utf8", "-c", RELOAD, saved, answer]
    subprocess.run(command, input=new.to_csv().encode(), check=True)
    xr.testing.assert_allclose(xr.load_dataarray(answer), bl.predict(stateful, new))
    assert azs.summary(xr.load_datatree(saved)).equals(azs.summary(stateful))


def test_a_fit_saved_in_format_one_still_opens():
    """Never regenerate this file: it stands for the fits that users have saved."""
    fit = xr.load_datatree(Path(__file__).parent / "saved_fits" / "format_1.nc")
    formula = "y ~ scale(x) + g + when + flag + C(k)"
    assert fit.attrs["formula"] == formula
    new = {"x": 3, "g": "b", "when": pd.Timestamp("1970-01-11"), "flag": True, "k": 2}
    row = [1, (3 - X.mean()) / X.std(ddof=1), 1, 10, 1, 1]
    expected = 2 * np.exp(fit.posterior["beta"].values @ row)
    np.testing.assert_allclose(bl.predict(fit, {**new, "n": 2})[..., 0], expected)
    assert np.isfinite(bl.with_log_likelihood(fit).log_likelihood["y"]).all()
    assert np.isfinite(bl.with_prior_predictive(fit, seed=1).prior["r"]).all()


def test_text_and_ordered_columns_saved_in_format_one_keep_their_meaning():
    """Never regenerate this file either."""
    path = Path(__file__).parent / "saved_fits" / "format_1_categories.nc"
    fit = xr.load_datatree(path)
    assert fit.attrs["formula"] == 'y ~ g.replace("c", "b") + I(level >= "mid")'
    new = {"g": ["a", "c"], "level": ["high", "low"]}
    expected = fit.posterior["beta"].values @ np.transpose([[1, 0, 1], [1, 1, 0]])
    np.testing.assert_allclose(bl.predict(fit, new, kind="linear"), expected)


@pytest.mark.parametrize("name", format_1_cases.CASES)
def test_format_one_predicts_what_it_did(name, tmp_path):
    path = format_1_cases.FOLDER / f"{name}.nc"
    expected = json.loads(path.with_suffix(".json").read_text())
    bl.with_log_likelihood(xr.load_datatree(path)).to_netcdf(tmp_path / "again.nc")
    fit = xr.load_datatree(tmp_path / "again.nc")
    for quantity, values in format_1_cases.answers(fit).items():
        np.testing.assert_allclose(values, expected[quantity], rtol=1e-10)
    assert bl.fitted_rows(fit).index.equals(pd.RangeIndex(24))


def test_other_formats_and_edited_fits_are_refused(counts):
    newer, edited = counts.copy(), counts.copy(deep=True)
    newer.attrs["bayeslab_format"] = 3
    unknown = counts.copy()
    unknown.attrs["family"] = "poisson"
    edited.constant_data["predictors"].values[:] += 1
    for fit, message in [
        (newer, "format version 3.*Upgrade"),
        (unknown, "no family called 'poisson'"),
        (edited, "no longer gives the design matrix"),
        (counts.posterior, "whole result of fit_logistic"),
    ]:
        for function in (bl.predict, bl.log_evidence, bl.with_prior_predictive):
            with pytest.raises(ValueError, match=message):
                function(fit)


@pytest.mark.filterwarnings("ignore::bayeslab.ConstantTermWarning")
def test_a_fit_gives_back_what_went_into_it():
    table = YEARS.assign(
        when=pd.Timestamp("2024-05-01")
        + pd.to_timedelta(YEARS["t"] % 3, unit="D").dt.floor("s"),
        n=2.0,
    )
    table = table.rename(columns={"t": "t: $"})
    formula = "y ~ when + center(`t: $`) + g + `t: $`:g + {n * `t: $`**2}"
    fit = bl.fit_logistic(formula, table, trials="n", seed=1)
    rows, matrix = bl.fitted_rows(fit), bl.design_matrix(fit)
    assert rows.to_dict("list") == table.drop(columns="y").to_dict("list")
    linear = fit.posterior["beta"].values @ matrix.to_numpy().T
    np.testing.assert_allclose(bl.predict(fit, rows, kind="linear"), linear, atol=1e-8)
    terms = set(Formula(formula).rhs)
    simpler = bl.simpler_formulas(fit)
    assert len(simpler) == 4  # the interaction implies the centred term
    for name, reduced in simpler.items():
        assert [str(term) for term in terms - set(Formula(reduced).rhs)] == [name]


@pytest.mark.parametrize(
    ("terms", "removable"),
    [
        ("x * g", ["g", "x:g"]),
        ("x * flag", ["flag", "x:flag"]),
        ("g * flag", ["g:flag"]),
        ("x * z", ["x", "z", "x:z"]),
        ("0 + g", ["g"]),
        ("z + x + poly(x, 2)", ["z", "poly(x, 2)"]),
        ("x + I(32 + 1.8 * x) + g", ["g"]),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_simpler_formula_is_a_smaller_model(terms, removable):
    table = YEARS.assign(x=YEARS["t"] + 2000, z=np.sin(YEARS["t"]), flag=YEARS["t"] > 5)
    fit = bl.fit_logistic(f"y ~ {terms}", table, draws=4, seed=1)
    assert list(bl.simpler_formulas(fit)) == removable
