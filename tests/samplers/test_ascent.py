import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import bayeslab as bl
from bayeslab.variational import ascent_sweep


def simulate(seed, rows=40):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(rows), rng.normal(size=rows)])
    trials = rng.integers(0, 9, rows)
    return X, rng.binomial(trials, special.expit(X @ rng.uniform(-0.8, 0.8, 2))), trials


@pytest.mark.parametrize("seed", range(4))
def test_it_is_close_to_the_grid_and_below_its_evidence(seed):
    X, y, trials = simulate(seed)
    sd = np.array([3, 0.4])

    def log_joint(beta):
        rows = stats.binom.logpmf(y, trials, special.expit(beta @ X.T))
        return rows.sum(axis=1) + stats.norm.logpdf(beta, 0, sd).sum(axis=1)

    grid = bl.grid_posterior(log_joint, [(-2.5, 2.5)] * 2, 80, vectorized=True)
    q = bl.variational_logistic(X, y, trials=trials, prior_sd=sd)
    assert (np.abs(q.mean - grid.mean) < 0.08 * grid.sd).all()
    assert ((0.8 * grid.sd < q.sd) & (q.sd < grid.sd)).all()
    assert 0 < grid.log_evidence - q.elbo < 0.3


def test_every_sweep_raises_the_bound():
    X, y, trials = simulate(0)
    omega, bounds = 50.0 * trials, []
    for _ in range(6):
        _, omega, bound = ascent_sweep(omega, X, trials, y - trials / 2, np.ones(2))
        bounds.append(bound)
    assert (np.diff(bounds) > 0).all()


def test_units_and_the_form_of_the_rows_change_nothing():
    X, y, trials = simulate(1)
    q, units = bl.variational_logistic(X, y, trials=trials), np.array([1e-7, 1e9])
    events = np.hstack([np.arange(n) < k for k, n in zip(y, trials, strict=True)])
    table = pd.DataFrame(np.repeat(X, trials, axis=0) * units)
    other = bl.variational_logistic(table, pd.Series(events), prior_sd=2.5 / units)
    assert np.allclose(other.mean * units, q.mean)
    assert np.allclose(other.cov * np.outer(units, units), q.cov)


@pytest.mark.parametrize("prior_sd", [2.5, 100, 1e6])
@pytest.mark.parametrize("events", [3, 150], ids=["rare", "separated"])
def test_a_narrow_fit_says_so(events, prior_sd):
    X = np.column_stack([np.ones(300), np.linspace(-1, 1, 300)])
    y = np.arange(300) % 100 == 50 if events == 3 else X[:, 1] > 0
    with pytest.warns(bl.ConvergenceWarning, match="too narrow"):
        bl.variational_logistic(X, y, prior_sd=prior_sd)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": [1, 2]}, "X has shape"),
        ({"X": [[1, 0], [1, np.nan]]}, "X has a missing.* in row 1"),
        ({"X": [[1, "a"], [1, "b"]]}, "X must hold only numbers"),
        ({"X": np.full((2, 2), 2.0**40)}, "nearly alike"),
        ({"y": [[0], [1]]}, "y has shape"),
        ({"y": [1, 2]}, "Row 1 has y = 2 out of trials = 1"),
        ({"y": [-1, 1]}, "Row 0"),
        ({"y": [0.5, 1], "trials": 4}, "whole numbers"),
        ({"trials": [1, 1, 1]}, "trials has shape"),
        ({"prior_sd": 0}, "must be positive"),
        ({"prior_sd": np.inf}, "prior_sd has a missing, infinite"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        bl.variational_logistic(**{"X": [[1, 0], [1, 1]], "y": [0, 1]} | changes)
