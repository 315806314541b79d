"""The public regressions: priors, predictions, evidence and saved fits."""

import subprocess
import sys
from pathlib import Path

import arviz_stats as azs
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from formulaic import Formula
from scipy import special, stats

import bayeslab as bl
from bayeslab.regression import predictions
from bayeslab.regression.priors import default_prior
from bayeslab.regression.tables.problem import Settings, read_problem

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


def binomial(linear):
    return stats.binom.logpmf(Y, N, special.expit(linear))


def negative_binomial(linear, r=3):
    return stats.nbinom.logpmf(Y, r, r / (r + N * np.exp(linear)))


def given(beta):
    return stats.norm.logpdf(beta, [1, -0.5], [0.7, 0.4]).sum(axis=1)


def default(beta, level=0):
    """The default prior as the manual states it."""
    at_the_mean = stats.norm.logpdf(beta @ [1, X.mean()], level, 5)
    return at_the_mean + stats.norm.logpdf(beta[:, 1], 0, 2.5 / X.std())


GIVEN = {"prior_mean": [1, -0.5], "prior_sd": {"x": 0.4, "Intercept": 0.7}}
RATE = np.log((Y.sum() + 0.5) / N.sum())


@pytest.mark.parametrize(
    ("fit", "keywords", "log_likelihood", "log_prior"),
    [
        (bl.fit_logistic, {"trials": "n", **GIVEN}, binomial, given),
        (bl.fit_logistic, {"trials": "n"}, binomial, default),
        (bl.fit_logistic, {"trials": "n", "method": "gibbs"}, binomial, default),
        (
            bl.fit_negative_binomial,
            {"exposure": "n", "r": 3, **GIVEN},
            negative_binomial,
            given,
        ),
        (
            bl.fit_negative_binomial,
            {"exposure": "n", "r": 3},
            negative_binomial,
            lambda beta: default(beta, RATE),
        ),
    ],
)
def test_posterior_and_evidence_match_a_grid(fit, keywords, log_likelihood, log_prior):
    def log_joint(beta):
        return log_likelihood(beta[:, :1] + beta[:, 1:] * X).sum(1) + log_prior(beta)

    grid = bl.grid_posterior(
        log_joint, [(-14, 6), (-3, 6)], points=200, vectorized=True
    )
    result = fit("y ~ x", SMALL, seed=1, **keywords)
    bl.check_posterior(result.posterior["beta"], grid)
    value, error = bl.log_evidence(result, seed=2)
    assert abs(value - grid.log_evidence) < 5 * error < 0.03


def test_evidence_integrates_over_r_and_knows_its_error():
    def log_joint(points):
        level, log_r = points[:, :1], points[:, 1:]
        prior = stats.norm.logpdf(points, [0, 1], [2, 0.8]).sum(axis=1)
        return negative_binomial(level, np.exp(log_r)).sum(axis=1) + prior

    grid = bl.grid_posterior(log_joint, [(-5, 5), (-4, 7)], points=150, vectorized=True)
    fit = bl.fit_negative_binomial(
        "y ~ 1", SMALL, exposure="n", prior_sd=2, log_r_prior=(1, 0.8), seed=1
    )
    values, errors = np.array(
        [bl.log_evidence(fit, draws=1000, seed=s) for s in range(40)]
    ).T
    scores = (values - grid.log_evidence) / errors
    assert abs(scores.mean()) < 5 / 40**0.5
    assert 0.5 < scores.std() < 1.5


def test_evidence_warns_when_the_draws_miss_the_posterior(counts):
    astray = counts.copy(deep=True)
    astray.posterior["beta"].values[..., 1] += 5
    with pytest.warns(bl.ConvergenceWarning, match="proposals carry weight"):
        bl.log_evidence(astray, seed=1)


def test_an_unconverged_fit_warns_once_with_advice():
    rare = pd.DataFrame({"y": np.arange(2000) < 2})
    with pytest.warns(
        bl.ConvergenceWarning, match=r'Intercept.*method="auto"'
    ) as caught:
        bl.fit_logistic("y ~ 1", rare, method="gibbs", draws=100, seed=1)
    assert [warning.filename for warning in caught] == [__file__]


YEARS = pd.DataFrame({"t": RNG.uniform(0, 20, 300), "g": RNG.choice(["a", "b"], 300)})
YEARS["y"] = RNG.random(300) < special.expit(1 - ((YEARS["t"] - 10) / 5) ** 2)
UNITS = {
    "millionths": lambda t: t * 1e-6,
    "years": lambda t: t + 2000,
    "nanoseconds": lambda t: 1.7e18 + t * 6e10,
    "dates": lambda t: pd.Timestamp("2024-05-01") + pd.to_timedelta(t, unit="D"),
}


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize(
    ("fit", "formula"),
    [
        (bl.fit_logistic, "y ~ t + g"),
        (bl.fit_negative_binomial, "y ~ 0 + t + g"),
        (bl.fit_logistic, "y ~ t * g + I(t**2)"),
        (bl.fit_logistic, "y ~ poly(t, 2, raw=True)"),
    ],
)
def test_units_and_origin_change_no_prediction(unit, fit, formula):
    new = pd.DataFrame({"t": [1.0, 10, 25], "g": ["a", "b", "b"]})

    def predicted(convert, seed):
        result = fit(formula, YEARS.assign(t=convert(YEARS["t"])), seed=seed)
        return bl.predict(result, new.assign(t=convert(new["t"])), kind="linear")

    bl.check_agreement(predicted(UNITS[unit], 1), predicted(lambda t: t, 2))


@pytest.mark.parametrize("formula", ["y ~ g", "y ~ 0 + g"])
@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_large_counts_and_any_exposure_are_not_shrunk(formula, unit):
    means = np.repeat([4000, 90_000], 30)
    y = np.random.default_rng(1).negative_binomial(5, 5 / (5 + means))
    table = pd.DataFrame({"y": y, "g": means > 5000, "e": unit}).astype({"g": str})
    fit = bl.fit_negative_binomial(formula, table, exposure="e", seed=1)
    found = bl.prediction_table(fit, table.iloc[[0, -1]])
    observed = y.reshape(2, -1).mean(axis=1)
    assert (abs(found["mean"] - observed) < 0.2 * found["sd"]).all()


def prior_of(terms, table):
    """The default prior's covariance of the linear predictor, and each term's sd."""
    problem, design = read_problem(Settings(f"y ~ {terms}", "logistic"), table)
    prior = default_prior(design.X, design.names, design.blocks(), problem.family, 0)
    sds = np.linalg.norm(prior.to_raw * prior.sd, axis=1)
    root = design.X[:60] * prior.sd
    return root @ root.T, dict(zip(design.names, sds, strict=True))


def test_a_polynomial_has_one_prior_however_it_is_written():
    table = YEARS.assign(t=YEARS["t"] + 2000, g=np.resize(list("abc"), len(YEARS)))
    expected, _ = prior_of("(t + I(t**2)) * g", table)
    for terms in ["poly(t, 2, raw=True) * g", "poly(t, 2) * g"]:
        np.testing.assert_allclose(prior_of(terms, table)[0], expected, atol=1e-5)


def test_the_columns_of_a_spline_keep_independent_priors():
    _, sds = prior_of("bs(t, df=5)", YEARS)
    basis = Formula("0 + bs(t, df=5)").get_model_matrix(YEARS)
    np.testing.assert_allclose(list(sds.values())[1:], 2.5 / basis.std(ddof=0))


def unbalanced(rare):
    row = np.arange(3000)
    x = np.resize([-1.5, -0.5, 0.5, 1.5], 3000) / 1.25**0.5
    return pd.DataFrame(
        {"y": row % 2, "a": 1 * (row < rare), "b": row // 2 % 2, "x": x}
    )


@pytest.mark.parametrize("rare", [1, 30, 1500])
def test_a_contrast_has_the_same_prior_however_rare_its_level(rare):
    table = unbalanced(rare)
    assert prior_of("a + x", table)[1]["a"] == pytest.approx(5)
    assert prior_of("C(a + 2 * b)", table)[1]["C(a + 2 * b)[T.1]"] == pytest.approx(5)
    assert prior_of("I(7 + 10 * a)", table)[1]["I(7 + 10 * a)"] == pytest.approx(0.5)


@pytest.mark.parametrize("rare", [4, 40, 1500])
@pytest.mark.parametrize(
    "terms", ["a * b", "a * x", "a / x", "b / a", "x / a", "a * b * x"]
)
def test_interactions_of_a_rare_level_are_no_wider_than_balanced_ones(terms, rare):
    widest, balanced = (
        max(prior_of(terms, unbalanced(n))[1].values()) for n in (rare, 1500)
    )
    assert widest < 1.5 * balanced


@pytest.mark.parametrize("terms", ["a * b", "a * x", "a * b * x"])
def test_the_coding_of_two_values_changes_no_prior(terms):
    table = unbalanced(7)
    recoded = table.assign(a=2 - table["a"], b=10 * table["b"] + 3, x=table["x"] + 9)
    np.testing.assert_allclose(
        prior_of(terms, recoded)[0], prior_of(terms, table)[0], atol=1e-7
    )


def test_a_prior_mean_moves_the_default_prior():
    fit = bl.fit_logistic("y ~ x", SMALL, trials="n", prior_mean=[-1, 2], seed=1)
    intercept, slope = fit.constant_data["prior_mean"].values
    np.testing.assert_allclose([intercept + slope * X.mean(), slope], [-1, 2])


def test_a_constant_column_keeps_its_prior():
    with pytest.warns(bl.ConstantTermWarning):
        fit = bl.fit_logistic("y ~ c", SMALL[:7].assign(c=0.1), trials="n", seed=1)
    bl.check_posterior(fit.posterior["beta"].sel(term="c"), stats.norm(0, 2.5 / 0.1))


def test_prior_draws_follow_the_recorded_prior(counts):
    drawn = bl.with_prior_predictive(counts, draws=8000, seed=1)
    beta = drawn.prior["beta"].values[0]
    bl.check_posterior(beta @ [1, X.mean()], stats.norm(RATE, 5))
    bl.check_posterior(np.log(drawn.prior["r"]), stats.norm(0, 2))
    recorded = counts.constant_data
    marginals = map(
        stats.norm, recorded["prior_mean"].values, recorded["prior_sd"].values
    )
    bl.check_posterior(beta[None], list(marginals))
    r, mean = drawn.prior["r"].values[0], N[0] * np.exp(beta @ [1, X[0]])
    zeros = drawn.prior_predictive["y"].values[0, :, 0] == 0
    bl.check_mean(zeros - (r / (r + mean)) ** r, 0)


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


def test_a_term_that_forgets_them_is_refused():
    fit = bl.fit_logistic("y ~ I(x - x.mean())", SMALL, trials="n", seed=1)
    with pytest.raises(ValueError, match="depends on the other rows"):
        bl.predict(fit, {"x": 9})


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


def test_other_formats_and_edited_fits_are_refused(counts):
    newer, edited = counts.copy(), counts.copy(deep=True)
    newer.attrs["bayeslab_format"] = 2
    edited.constant_data["predictors"].values[:] += 1
    for fit, message in [
        (newer, "format version 2.*Upgrade"),
        (edited, "no longer gives the design matrix"),
        (counts.posterior, "whole result of fit_logistic"),
    ]:
        for function in (bl.predict, bl.log_evidence, bl.with_prior_predictive):
            with pytest.raises(ValueError, match=message):
                function(fit)


def test_a_fit_gives_back_what_went_into_it():
    table = YEARS.assign(when=UNITS["dates"](YEARS["t"] % 3).dt.floor("s"), n=2.0)
    table = table.rename(columns={"t": "t: $"})
    formula = "y ~ when + center(`t: $`) + g + `t: $`:g + {n * `t: $`**2}"
    fit = bl.fit_logistic(formula, table, trials="n", seed=1)
    rows, matrix = bl.fitted_rows(fit), bl.design_matrix(fit)
    assert rows.to_dict("list") == table.drop(columns="y").to_dict("list")
    linear = fit.posterior["beta"].values @ matrix.to_numpy().T
    np.testing.assert_allclose(bl.predict(fit, rows, kind="linear"), linear, atol=1e-8)
    terms = set(Formula(formula).rhs)
    simpler = bl.simpler_formulas(fit)
    assert len(simpler) == 5
    for name, reduced in simpler.items():
        assert [str(term) for term in terms - set(Formula(reduced).rhs)] == [name]
