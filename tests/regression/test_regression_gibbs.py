from dataclasses import replace

import pytest
from regression_cases import SMALL, SMALL_BOUNDS, on_grid

import bayeslab as bl
from bayeslab.regression import augmentation
from bayeslab.regression.families import Binomial
from bayeslab.regression.model import Model
from bayeslab.regression.sampling import sample_regression
from harness import assert_geweke


def check_against_grid(model, exact_model):
    trace, _ = sample_regression(model, method="gibbs", seed=1)
    bl.check_posterior(trace.positions, on_grid(exact_model, SMALL_BOUNDS))


@pytest.mark.parametrize("name", SMALL)
def test_agrees_with_a_grid(name):
    check_against_grid(SMALL[name], SMALL[name])


def test_the_grid_would_show_a_wrong_prior():
    model = SMALL["bernoulli"]
    wrong = Model(model.X, model.family, 0, model.prior_sd)
    with pytest.raises(AssertionError, match="should be"):
        check_against_grid(wrong, model)


def geweke(model, points):
    outcome = "successes" if isinstance(model.family, Binomial) else "counts"
    prior = model.prior_mean[: model.terms], model.prior_sd[: model.terms]

    def update(rng, position, y):
        given = Model(model.X, replace(model.family, **{outcome: y}), *prior)
        return augmentation.gibbs_step(rng, position[None], given)[0][0]

    def draw_prior(rng):
        return rng.normal(model.prior_mean, model.prior_sd)

    assert_geweke(draw_prior, model.simulate, update, points=points, sweeps=3)


@pytest.mark.parametrize("name", ["bernoulli", "binomial", "r given"])
def test_geweke(name):
    geweke(SMALL[name], 1500)


@pytest.mark.slow
def test_geweke_with_r_inferred():
    geweke(SMALL["r inferred"], 2500)


def test_geweke_catches_omega_drawn_from_its_prior(monkeypatch):
    def untilted(b, z, seed):
        return bl.sample_polya_gamma(b, 0 * z, seed=seed)

    monkeypatch.setattr(augmentation, "sample_polya_gamma", untilted)
    with pytest.raises(AssertionError, match="distribution changed"):
        geweke(SMALL["binomial"], 1500)


@pytest.mark.slow
def test_geweke_catches_a_dropped_coefficient(monkeypatch):
    likelihood = type(SMALL["r inferred"].likelihood)
    monkeypatch.setattr(likelihood, "_sum_over_counts", lambda self, f, r: 0)
    with pytest.raises(AssertionError, match="distribution changed"):
        geweke(SMALL["r inferred"], 400)
