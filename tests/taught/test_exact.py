"""The exact answers of chapters 1, 2 and 4, against figures found independently."""

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, special, stats

import bayeslab as bl

TOSSES = [1, 0, 0, 0, 1, 0, 1, 1, 0, 0]
BIASES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
BAG = np.array([0.1, 0.2, 0.4, 0.2, 0.1])
SAME_SIDE = 178_078, 350_757


def against_fair(k, n, prior):
    fair = bl.bernoulli_log_likelihood(k, n, 0.5)
    return np.exp(bl.beta_log_evidence(k, n, prior) - fair)


def test_screening_test():
    posterior = bl.bayes_update([0.01, 0.99], [0.95, 0.10])
    assert posterior == approx([0.08756, 0.91244], abs=5e-6)


def test_candidates_toss_by_toss_or_all_at_once():
    belief = BAG
    for toss in TOSSES:
        belief = bl.bayes_update(belief, BIASES if toss else 1 - BIASES)
    assert belief == approx(bl.bayes_update(BAG, stats.binom.pmf(4, 10, BIASES)))


def test_a_candidate_ruled_out_stays_out():
    assert bl.bayes_update([0, 1], [1, 1e-300]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("prior", "likelihood", "cause"),
    [
        ([0.01, 0.9], [0.5, 0.5], "add up to 1"),
        ([-1, 2], [0.5, 0.5], "add up to 1"),
        ([np.nan, 1], [0.5, 0.5], "add up to 1"),
        ([], [], "add up to 1"),
        ([0.5, 0.5], [0.5], "one number a candidate"),
        (0.01, 0.95, "one number a candidate"),
        ([0.5, 0.5], [-3, -4], "log likelihoods"),
        ([0.5, 0.5], [np.nan, 1], "finite"),
        ([0.5, 0.5], [np.inf, 1], "finite"),
        ([1, 0], [0, 1], "probability 0"),
        (BAG, BIASES**1400 * (1 - BIASES) ** 1100, "underflowed"),
    ],
)
def test_bayes_update_refuses(prior, likelihood, cause):
    with pytest.raises(ValueError, match=cause):
        bl.bayes_update(prior, likelihood)


def test_the_bent_coin_and_its_next_toss():
    posterior = bl.beta_posterior(sum(TOSSES), len(TOSSES), prior=(4, 7))
    assert posterior.args == (8, 13)
    assert posterior.mean() == approx(8 / 21)


def test_prediction_is_a_ratio_of_evidences_and_is_beta_binomial():
    future = np.arange(31)
    both = [bl.beta_log_evidence(4 + k, 40, (4, 7)) for k in future]
    ratio = np.exp(np.array(both) - bl.beta_log_evidence(4, 10, (4, 7)))
    predicted = special.comb(30, future) * ratio
    assert predicted == approx(stats.betabinom.pmf(future, 30, 8, 13))


def test_panels_use_prefixes_of_one_sequence():
    beliefs = bl.beta_posteriors_after(TOSSES, [0, 1, 5, 10], prior=(1, 3))
    assert [each.args for each in beliefs] == [(1, 3), (2, 3), (3, 6), (5, 9)]


def test_pima_prevalence():
    diabetes = bl.load_dataset("pima")["diabetes"]
    assert (diabetes.sum(), len(diabetes)) == (177, 532)
    assert bl.beta_posterior(diabetes.sum(), 532, (6, 14)).args == (183, 369)


def test_real_coins():
    interval = bl.credible_interval(bl.beta_posterior(*SAME_SIDE))
    assert interval == approx((0.5060, 0.5094), abs=5e-5)


@pytest.mark.parametrize("function", [bl.beta_posterior, bl.beta_log_evidence])
@pytest.mark.parametrize(
    ("k", "n", "prior", "cause"),
    [
        (10, 4, (1, 1), "more successes"),
        (-1, 4, (1, 1), "successes must be a whole number"),
        (0.4, 10, (1, 1), "successes must be a whole number"),
        (TOSSES, 10, (1, 1), "successes must be a whole number"),
        (4, np.nan, (1, 1), "trials must be a whole number"),
        (4, 10, (0, 0), "improper"),
        (4, 10, (1, np.inf), "positive, finite"),
        (4, 10, (1, np.nan), "positive, finite"),
        (4, 10, 0.5, "two positive"),
        (4, 10, stats.beta(4, 7), "two positive"),
    ],
)
def test_beta_functions_refuse(function, k, n, prior, cause):
    with pytest.raises(ValueError, match=cause):
        function(k, n, prior)


@pytest.mark.parametrize(
    ("tosses", "counts", "cause"),
    [([1, 2], [1], "zeros and ones"), ([1, 0], [3], "between 0 and the 2")],
)
def test_posteriors_after_refuses(tosses, counts, cause):
    with pytest.raises(ValueError, match=cause):
        bl.beta_posteriors_after(tosses, counts)


@pytest.mark.parametrize(("k", "n"), [(0, 0), (0, 7), (4, 10), (50, 100)])
@pytest.mark.parametrize("prior", [(1, 1), (4, 7), (30, 30)])
def test_evidence_is_the_likelihood_averaged_over_the_prior(k, n, prior):
    def joint(t):
        return t**k * (1 - t) ** (n - k) * stats.beta.pdf(t, *prior)

    area, _ = integrate.fixed_quad(joint, 0, 1, n=100)
    assert bl.beta_log_evidence(k, n, prior) == approx(np.log(area), abs=1e-9)


@pytest.mark.parametrize(("prior", "factor"), [((4, 7), 0.8535), ((1, 1), 0.4433)])
def test_bayes_factor_against_a_fair_coin(prior, factor):
    assert against_fair(4, 10, prior) == approx(factor, abs=5e-5)


def test_bayes_factor_between_two_priors():
    tight, flat = (bl.beta_log_evidence(50, 100, p) for p in [(30, 30), (1, 1)])
    assert np.exp(tight - flat) == approx(4.9098, abs=5e-5)


def test_neither_evidence_has_the_binomial_coefficient():
    # Over all 2 ** 10 sequences, each model's probabilities add up to 1.
    ways = special.comb(10, np.arange(11))
    fixed = [bl.bernoulli_log_likelihood(k, 10, 0.3) for k in range(11)]
    beta = [bl.beta_log_evidence(k, 10, (4, 7)) for k in range(11)]
    assert np.exp([fixed, beta]) @ ways == approx([1, 1])


@pytest.mark.parametrize(("k", "n"), [(4, 10), (437, 980), SAME_SIDE])
def test_savage_dickey(k, n):
    ratio = stats.beta.pdf(0.5, 4, 7) / bl.beta_posterior(k, n, (4, 7)).pdf(0.5)
    assert against_fair(k, n, (4, 7)) == approx(ratio, rel=1e-7)


def test_lindleys_paradox():
    # Two sds from a half: the p-value stays at 0.046 and the fair coin gains.
    for n in [10**4, 10**6, 10**8]:
        for_fair = 1 / against_fair(n // 2 + round(n**0.5), n, (1, 1))
        assert for_fair == approx(np.sqrt(2 * n / np.pi) * np.exp(-2), rel=1e-3)


def test_a_nearly_improper_prior_loses_whatever_the_data():
    factors = [against_fair(90, 100, (a, a)) for a in [1e-20, 1e-21]]
    assert factors[0] < 1
    assert factors[0] / factors[1] == approx(10)


def test_a_certain_coin():
    assert bl.bernoulli_log_likelihood(3, 3, 1) == 0
    assert bl.bernoulli_log_likelihood(0, 3, 0) == 0
    assert bl.bernoulli_log_likelihood(2, 3, 1) == -np.inf


@pytest.mark.parametrize("theta", [-0.1, 50, np.nan, [0.3, 0.5]])
def test_likelihood_refuses_a_bad_bias(theta):
    with pytest.raises(ValueError, match="one probability"):
        bl.bernoulli_log_likelihood(4, 10, theta)


def test_likelihood_refuses_swapped_counts():
    with pytest.raises(ValueError, match="more successes"):
        bl.bernoulli_log_likelihood(10, 4, 0.5)


@pytest.mark.parametrize("shift", [0, -250_000, 5000])
def test_posterior_odds_are_bayes_factor_times_prior_odds(shift):
    log_evidences = np.log([1, 6]) + shift
    assert bl.model_probabilities(log_evidences) == approx([1 / 7, 6 / 7])
    assert bl.model_probabilities(log_evidences, [0.9, 0.1]) == approx([0.6, 0.4])
    assert log_evidences[0] == shift  # the caller's array is left alone


def test_models_that_are_ruled_out():
    assert bl.model_probabilities([-np.inf, -3]).tolist() == [0, 1]
    assert bl.model_probabilities([0, -5000], prior=[0, 1]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("log_evidences", "prior", "cause"),
    [
        ([], None, "one number for each model"),
        (-3, None, "one number for each model"),
        ([-3, np.nan], None, "NaN"),
        ([-3, np.inf], None, "NaN or"),
        ([-np.inf, -np.inf], None, "probability 0"),
        ([-3, -4], [1], "one number a candidate"),
        ([-3, -4], [1, 1], "add up to 1"),
    ],
)
def test_model_probabilities_refuses(log_evidences, prior, cause):
    with pytest.raises(ValueError, match=cause):
        bl.model_probabilities(log_evidences, prior)


def test_small_integer_types_do_not_overflow():
    posterior = bl.beta_posterior(np.uint8(200), np.uint8(250), prior=(100, 100))
    assert posterior.args == (300, 150)
