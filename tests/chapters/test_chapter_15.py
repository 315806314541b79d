"""The formulas of chapter 15, and the stall that it starts from."""

import numpy as np
import pytest
from scipy import special

import bayeslab as bl
from bayeslab.exercises.marking import verdict
from bayeslab.regression.augmentation import polya_gamma_step


@pytest.mark.parametrize("events", [30, 302, 5000])
def test_gibbs_autocorrelation_is_one_minus_the_variance_ratio(events):
    rng, n = np.random.default_rng(0), 20_190
    before = special.logit(rng.beta(events, n - events, (10_000, 1)))
    after = polya_gamma_step(rng, before, np.ones((1, 1)), n, events - n / 2, 0, 0, 1e3)
    theta = events / n
    ratio = -2 * special.logit(theta) * theta * (1 - theta) / (1 - 2 * theta)
    assert np.var(after - before) / 2 / before.var() == pytest.approx(ratio, rel=0.1)


def test_gibbs_stalls_on_poor_health_and_the_default_does_not():
    rand = bl.load_dataset("randhie")
    assert (rand["hlthp"].sum(), len(rand)) == (302, 20_190)
    rows = rand.groupby("disea")["hlthp"].agg(k="sum", n="size").reset_index()
    with pytest.warns(bl.ConvergenceWarning):
        bl.fit_logistic("k ~ disea", rows, trials="n", method="gibbs", seed=1)
    fit = bl.fit_logistic("hlthp ~ disea", rand, seed=1)
    assert fit.sample_stats["acceptance_rate"].mean() > 0.8


def test_the_exercise_on_merging_refuses_unmerged_rows():
    import pymc as pm

    def unmerged(data):
        with pm.Model() as model:
            beta = pm.Normal("beta", 0, 10, shape=2)
            psi = beta[0] + beta[1] * data["x"].to_numpy()
            pm.Bernoulli("y", logit_p=psi, observed=data["y"])
        return model

    assert "observes 1,010 rows" in verdict("15/merged_model", unmerged)
