"""The default prior: the likelihood's answer if there is one, or else restraint."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from scipy import special, stats

import bayeslab as bl
from bayeslab.regression.directions import directions
from bayeslab.regression.families import Binomial, NegativeBinomial
from bayeslab.regression.model import Model
from bayeslab.regression.priors import default_prior

R = 3.0
FAMILIES = ["logistic", "binomial", "counts"]


def simulate(rng, kind, linear):
    if kind == "counts":
        log_exposure = rng.normal(size=len(linear)) + rng.uniform(-20, 20)
        mean = np.exp(linear + log_exposure - log_exposure.mean() + 1)
        return NegativeBinomial(
            rng.negative_binomial(R, R / (R + mean)), log_exposure, R
        )
    trials = rng.integers(1, 30 if kind == "binomial" else 2, len(linear))
    return Binomial(rng.binomial(trials, special.expit(linear)), trials)


def maximum_likelihood(X, family, beta):
    """Return the estimate and a root of its covariance, by plain Newton steps."""
    counts = isinstance(family, NegativeBinomial)
    b = family.y + R if counts else family.trials
    offset = family.log_exposure - np.log(R) if counts else 0
    if counts:  # the overall rate is not known beforehand
        beta = beta + np.linalg.lstsq(X, np.full(len(X), 1 - np.mean(offset)))[0]
    for _ in range(60):
        p = special.expit(X @ beta + offset)
        root = np.linalg.inv(np.linalg.qr(X * np.sqrt(b * p * (1 - p))[:, None], "r"))
        step = (family.y - b * p) @ X @ root
        beta = beta + root @ step / max(1, np.linalg.norm(step) / 5)
    return beta, root


def prior_for(X, family):
    return default_prior(X, family, np.zeros(X.shape[1]))


def posterior(X, family):
    """Return the mode under the default prior, and a root of the covariance there."""
    prior = prior_for(X, family)
    peak = Model(X @ prior.to_raw, family, prior.mean, prior.sd).laplace
    return prior.to_raw @ peak.mode, prior.to_raw @ peak.axes


def assert_agree(found, expected):
    """In every direction: centres within 0.3 standard errors, and widths within 10%."""
    gap = np.linalg.solve(expected[1], found[0] - expected[0])
    widths = np.linalg.svdvals(np.linalg.solve(expected[1], found[1]))
    assert np.linalg.norm(gap) < 0.3
    np.testing.assert_allclose(widths, 1, atol=0.1)


def with_intercept(*columns):
    return np.column_stack([np.ones(len(columns[0])), *columns])


SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "dummy": lambda rng, n: 1.0 * (rng.random(n) < 0.3),
    "skewed": lambda rng, n: rng.lognormal(0, 3, n),
    "heavy": lambda rng, n: rng.standard_cauchy(n),
    "doses": lambda rng, n: 10.0 ** rng.integers(-3, 7, n),
    "mostly zero": lambda rng, n: rng.lognormal(0, 2, n) * (rng.random(n) < 0.3),
    "far row": lambda rng, n: np.r_[10 ** rng.uniform(3, 9), rng.normal(size=n - 1)],
}


@settings(max_examples=60, phases=[Phase.generate], derandomize=True, deadline=None)
@given(
    st.sampled_from(FAMILIES),
    st.lists(st.sampled_from(list(SHAPES)), min_size=1, max_size=3),
    st.sampled_from([0.5, 2, 8]),
    st.booleans(),
    st.sampled_from([0, 1, 1000]),
    st.integers(0, 10**6),
)
def test_clear_data_get_the_maximum_likelihood(kind, shapes, size, level, mixing, seed):
    rng = np.random.default_rng(seed)
    X = with_intercept(*(SHAPES[shape](rng, 1500) for shape in shapes))
    beta = np.r_[-0.5, size * rng.choice([-1, 1], len(shapes))]
    if kind == "counts":  # far rows can only have tiny rates, or the counts overflow
        X, beta = np.abs(X), np.r_[6, -np.abs(beta[1:])]
    if not level and kind != "counts":
        X, beta = X[:, 1:], beta[1:]
    family = simulate(rng, kind, X @ beta)
    # Adding multiples of earlier columns moves origins and entangles the terms.
    mix = np.eye(len(beta)) + mixing * np.triu(rng.normal(size=(len(beta),) * 2), 1)
    units = 10 ** rng.uniform(-6, 6, len(beta))
    mix = (mix * np.r_[1, units[1:]])[:, ::-1]
    estimate, root = maximum_likelihood(X, family, beta)
    # The data determine the fit if the log likelihood is near its quadratic.
    axes = np.linalg.svd(root)[0] * np.linalg.svdvals(root)
    points = estimate + np.vstack([0 * beta, axes.T, -axes.T])
    heights = family.log_likelihood(points @ X.T).sum(axis=1)
    assume((abs(heights[0] - heights[1:] - 0.5) < 0.1).all())
    mode, axes = posterior(X @ mix, family)
    assert_agree((mix @ mode, mix @ axes), (estimate, root))


@pytest.mark.parametrize("ratio", [1e3, 1e6, 1e12])
def test_a_huge_ratio_of_rates_is_not_shrunk(ratio):
    rng, group = np.random.default_rng(1), np.arange(20) % 2
    counts = rng.negative_binomial(R, R / (R + 3 * ratio**group))
    X, family = with_intercept(group), NegativeBinomial(counts, 0.0, R)
    mode, axes = posterior(X, family)
    observed = np.log(counts[1::2].mean() / counts[::2].mean())
    assert abs(mode[1] - observed) < 0.1 * np.linalg.norm(axes[1])


@pytest.mark.parametrize("seed", [4, 92, 236, 350, 375])
def test_a_prior_that_precise_data_contradict_gives_way(seed):
    """Sixty rows of skewed columns, a few of which rest on one row each."""
    rng = np.random.default_rng(seed)
    shapes = ["mostly zero", "doses", "mostly zero", "normal", "mostly zero"]
    X = with_intercept(*(SHAPES[shape](rng, 60) for shape in shapes))
    beta = 3 * rng.normal(size=6) / np.quantile(abs(X), 0.9, axis=0)
    trials = np.full(60, 20)
    family = Binomial(rng.binomial(trials, special.expit(X @ beta)), trials)
    estimate, root = maximum_likelihood(X, family, beta)
    assert (
        np.linalg.norm(np.linalg.solve(root, posterior(X, family)[0] - estimate)) < 0.5
    )


def bernoulli(rng, log_odds):
    ones = np.ones(len(log_odds))
    return Binomial(1.0 * (rng.random(len(ones)) < special.expit(log_odds)), ones)


@pytest.mark.parametrize("rare", [2, 100])
def test_a_level_with_no_events_does_not_hide_a_clear_effect(rare):
    rng = np.random.default_rng(2)
    year, g = rng.uniform(1990, 2020, 2000), np.arange(2000) % 2
    X = with_intercept(year, g, year * g, np.arange(2000) < rare)
    beta = np.array([0, 0, -2005 * 0.2, 0.2, -50])
    family = bernoulli(rng, X @ beta)
    others = Binomial(family.y[rare:], family.trials[rare:])
    mode, axes = posterior(X, family)
    expected = maximum_likelihood(X[rare:, :4], others, beta[:4])
    assert_agree((mode[:4], np.linalg.qr(axes[:4].T, "r").T), expected)
    assert -10 < mode[4] < 0


@pytest.mark.parametrize("rare", [1, 3])
@pytest.mark.parametrize("cause", ["rare events", "far row", "high dose"])
def test_widening_other_terms_leaves_a_rare_level_its_prior(cause, rare):
    rng, a = np.random.default_rng(6), np.arange(20_000) < rare
    x = np.where(a, 6 if cause == "high dose" else -1, rng.normal(size=len(a)))
    x[-1] = 1 if cause == "rare events" else 1e9
    family = bernoulli(rng, x - 7 if cause == "rare events" else 2 * x)
    root = prior_for(with_intercept(a, x), family).to_raw
    covariance = root @ root.T
    sd = np.sqrt(np.diag(covariance))
    assert sd[1] == pytest.approx(5, rel=0.05)
    assert np.abs(covariance[1, [0, 2]] / sd[1] / sd[[0, 2]]).max() < 0.2


@pytest.mark.parametrize(
    "x", [np.repeat(10.0 ** np.arange(-3, 4), 50), np.r_[np.linspace(0, 1, 30), 1e9]]
)
def test_skewed_rows_that_separate_are_still_told_apart(x):
    y = 1.0 * (x > 0.5)
    mode, _ = posterior(with_intercept(x), Binomial(y, np.ones(len(x))))
    low, high = special.expit(with_intercept([0.1, 1]) @ mode)
    assert low < 0.1 and high > 0.9


def sds(X, family):
    return np.linalg.norm(prior_for(X, family).to_raw, axis=1)


@pytest.mark.parametrize("kind", ["logistic", "counts"])
@pytest.mark.parametrize("terms", [2, 25, 29, 30, 60])
def test_ordinary_and_crowded_tables_keep_the_independent_prior(kind, terms):
    rng = np.random.default_rng(3)
    X = with_intercept(rng.normal(size=(30, terms)))
    family = simulate(rng, kind, X[:, 1])
    assert prior_for(X, family).kind == "default"
    np.testing.assert_allclose(sds(X, family)[1:], 2.5 / X[:, 1:].std(axis=0))


def test_a_few_separated_rows_keep_it_too():
    x = np.linspace(-1, 1, 12)
    family = Binomial(1.0 * (x > 0), np.ones(12))
    assert sds(with_intercept(x), family)[1] == pytest.approx(2.5 / x.std())


@pytest.mark.parametrize("rare", [1, 4, 30, 1500])
def test_a_contrast_has_the_same_prior_however_rare_its_level(rare):
    a, x = np.arange(3000) < rare, np.resize([1, -1], 3000)
    family = Binomial(np.arange(3000) // 2 % 2, np.ones(3000))
    assert sds(with_intercept(a, x), family)[1] == pytest.approx(5)
    assert sds(with_intercept(7 + 10 * a), family)[1] == pytest.approx(0.5)
    assert sds(with_intercept(a, x, a * x), family)[3] < 5.01


def test_the_matrix_is_only_read():
    X = with_intercept(year := np.arange(1990.0, 2020), year**2)
    X.flags.writeable = False
    assert prior_for(X, bernoulli(np.random.default_rng(1), 0 * year)).kind == "widened"


@pytest.fixture(scope="module")
def years():
    rng = np.random.default_rng(5)
    t, g = rng.uniform(1990, 2020, 500), rng.integers(0, 2, 500)
    y = bernoulli(rng, 1 - 0.01 * (t - 2005) ** 2 + 0.1 * (t - 2005) * g).y
    return pd.DataFrame({"t": t, "g": g, "h": 1 - g, "t2": t**2, "tg": t * g, "y": y})


@pytest.mark.parametrize("fit", [bl.fit_logistic, bl.fit_negative_binomial])
@pytest.mark.parametrize(
    "terms",
    ["tg + t2 + g + t", "0 + g + h + t:g + t:h + t2", "poly(t, 2, raw=True) + g + tg"],
)
def test_formulas_that_span_the_same_columns_predict_alike(years, fit, terms):
    first, second = (
        bl.predict(fit(f"y ~ {each}", years, seed=seed), years[:5], kind="linear")
        for seed, each in enumerate([terms, "poly(t, 2) + g + center(t):g"])
    )
    bl.check_agreement(first, second)


def test_a_widened_prior_is_recorded_drawn_from_and_integrated_over():
    dose = np.array([0, 0.01, 0.1, 1, 10, 100, 1000])
    y = np.array([6, 6, 6, 25, 50, 50, 50])
    fit = bl.fit_logistic("y ~ x", {"x": dose, "y": y, "n": 50}, trials="n", seed=1)
    assert fit.attrs["prior"] == "widened"
    mean, root = (
        fit.constant_data[f"prior_{part}"].values for part in ("mean", "root")
    )

    def log_joint(beta):
        chance = special.expit(beta @ with_intercept(dose).T)
        prior = stats.multivariate_normal.logpdf(beta, mean, root @ root.T)
        return stats.binom.logpmf(y, 50, chance).sum(axis=1) + prior

    grid = bl.grid_posterior(
        log_joint, [(-4, 0), (0.1, 5)], points=200, vectorized=True
    )
    bl.check_posterior(fit.posterior["beta"], grid)
    value, error = bl.log_evidence(fit, seed=2)
    assert abs(value - grid.log_evidence) < 5 * error < 0.03
    drawn = bl.with_prior_predictive(fit, draws=4000, seed=1).prior["beta"].values
    bl.check_posterior((drawn - mean) @ np.linalg.inv(root).T, [stats.norm()] * 2)


def test_units_do_not_change_the_evidence(years):
    first, second = (
        bl.log_evidence(bl.fit_logistic("y ~ t + t2 + tg", table, seed=1), seed=1)
        for table in (years, years.assign(t=years.t * 1e-60, tg=years.tg * 1e60))
    )
    assert abs(first.value - second.value) < 7 * first.standard_error


@pytest.mark.parametrize("sd", [None, 1])
@pytest.mark.parametrize(
    ("terms", "named"),
    [
        ("t + g + I(32 + 1.8 * t)", r"t, I\(32 \+ 1.8 \* t\)"),
        ("g + t + h", "g, h"),
        ("t + tg + I(1e-9 * (t - tg)) + g", r"t, tg, I\(.*\)"),
    ],
)
def test_terms_that_the_data_cannot_tell_apart_are_named(years, terms, named, sd):
    with pytest.warns(bl.ConstantTermWarning, match=f"effect of {named}: "):
        bl.fit_logistic(f"y ~ {terms}", years, prior_sd=sd, seed=1)


def test_rounding_error_is_not_taken_for_a_difference_between_terms():
    g = np.sort(np.random.default_rng(0).integers(0, 3, 100_000))
    X = with_intercept(g[:, None] == np.arange(3), 0.1 * g + 0.3, 0 * g + 0.1)
    assert directions(X, np.full(len(X), 0.2137))[0].shape == (6, 3)


def test_a_repeated_term_changes_no_prediction(years):
    with pytest.warns(bl.ConstantTermWarning):
        twice = bl.fit_logistic("y ~ t + t2 + I(2 * t)", years, seed=1)
    once = bl.fit_logistic("y ~ t + t2", years, seed=2)
    bl.check_agreement(*(bl.predict(fit, years[:5]) for fit in (once, twice)))


COPIES = {
    "rounded": lambda c: (c, (32 + 1.8 * c).round()),
    "both rounded": lambda c: (c.round(), (32 + 1.8 * c).round()),
    "single precision": lambda c: (c, c.astype("float32")),
    "skewed": lambda c: (np.exp(c / 4), (-2.54 * np.exp(c / 4)).round(1)),
}
NOT_COPIES = {
    "square": lambda c, z: (1990 + c.round(), (1990 + c.round()) ** 2),
    "log": lambda c, z: (200 + c, np.log(200 + c)),
    "product": lambda c, z: (c, c * (2000 + z)),
    "dummy's product": lambda c, z: (1 * (z > 0), (z > 0) * (2000 + c)),
    "far row": lambda c, z: (np.r_[1e6, c[1:]], np.r_[1e6, c[:0:-1]]),
    "correlated": lambda c, z: (c, c + z[::-1]),
}


def hidden(columns, z):
    table = {"a": columns[0], "z": z, "b": columns[1], "y": np.arange(len(z)) % 2}
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        bl.fit_logistic("y ~ .", table, seed=1)
    return [str(each.message).partition(":")[0] for each in seen]


def test_near_copies_whose_difference_matters_are_not_named():
    rng = np.random.default_rng(0)
    admitted, stay = rng.uniform(0, 3650, 1000), rng.integers(1, 15, 1000)
    y = rng.random(1000) < special.expit(0.3 * (stay - 7))
    table = {"admitted": admitted, "left": admitted + stay, "y": y}
    with warnings.catch_warnings(action="error"):
        fit = bl.fit_logistic("y ~ admitted + left", table, seed=1)
    assert fit.posterior["beta"].sel(term="left").mean() == pytest.approx(0.3, abs=0.06)


@pytest.mark.parametrize("rows", [25, 300, 5000])
def test_a_rounded_copy_is_named_but_a_curve_or_a_product_is_not(rows):
    c, z = np.random.default_rng(rows).normal([[15], [0]], [[7], [1]], (2, rows))
    for name, make in COPIES.items():
        assert hidden(make(c), z) == ["The data cannot show the effect of a, b"], name
    for name, make in NOT_COPIES.items():
        assert not hidden(make(c, z), z), name
