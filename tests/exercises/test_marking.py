"""The exercise machinery: what it accepts, and what it tells a student."""

import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from scipy import stats

from bayeslab.exercises import check
from bayeslab.exercises.kinds import described, draws, model, require, returns
from bayeslab.exercises.marking import CORRECT, find, verdict
from tools import exercise_sets


def divides_by_zero(a, b):
    total = a - a
    return b / total


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (divides_by_zero, "beta_sd(8, 13) raised ZeroDivisionError"),
        (divides_by_zero, "of your cell: return b / total"),
        (lambda a, b: None, "Add a `return`"),
        (lambda a: a, "Keep the function's arguments"),
        (lambda a, b: "wide", "type and shape"),
        (lambda a, b: np.nan, "your result is nan"),
        (lambda a, b: [], "should be one number"),
        (lambda a, b: stats.beta(8, 13).std(), "With a = 1, b = 1, your result"),
        (0.1035, "function itself"),
    ],
)
def test_a_broken_answer_is_explained(answer, message):
    assert message in verdict("02/beta_sd", answer)


def test_an_unknown_mistake_gets_no_hint_and_not_the_answer():
    said = verdict("02/beta_sd", lambda a, b: 7)
    assert said == "Not yet. With a = 8, b = 13, your result is 7, which is too high."


def test_an_answer_may_change_its_arguments_and_warn(capsys):
    def destructive(tosses, a, b):
        heads = tosses.sum()
        tosses[:] = np.log(0) < 0
        return (a + heads) / (a + b + len(tosses))

    for _ in range(2):
        check("02/next_head", destructive)
        assert capsys.readouterr() == ("Correct.\n", "")


@pytest.mark.parametrize("seed", range(10))
def test_draws_pass_by_another_method_with_any_seed(seed):
    def urn(rng, a, b, m, size):
        rng, heads = np.random.default_rng(seed), np.zeros(size)
        for tossed in range(m):
            heads += rng.random(size) < (a + heads) / (a + b + tossed)
        return heads

    assert verdict("02/simulate_heads", urn) == CORRECT


def test_too_few_draws_earn_no_wide_tolerance():
    def lazy(rng, a, b, m, size):
        return rng.binomial(m, a / (a + b), 50)

    assert "cannot be trusted" in verdict("02/simulate_heads", lazy)


def test_draws_can_be_driven_and_held_to_a_mean():
    def repeat(answer, rng, scale):
        return [answer(rng, scale) for _ in range(2000)]

    exercise = draws([(2.0,)], run=repeat)(lambda scale: scale)
    exercise.judge(lambda rng, scale: rng.exponential(scale))
    with pytest.raises(AssertionError, match="mean"):
        exercise.judge(lambda rng, scale: rng.exponential(1 / scale))


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ((1, np.arange(3)), [1.0, [0, 1, 2]], [1, [0, 1]]),
        (np.ones(3), [1, 1, 1], 1),
        ({"low": 1}, {"low": 1.0}, {"high": 1}),
        ("Gibbs", " gibbs", "NUTS"),
        (stats.expon(scale=2), stats.gamma(1, scale=2), stats.expon(2)),
        (-np.inf, -np.inf, np.nan),
    ],
)
def test_values_are_compared_by_meaning(expected, right, wrong):
    exercise = returns([()])(lambda: expected)
    exercise.judge(lambda: right)
    with pytest.raises(AssertionError):
        exercise.judge(lambda: wrong)


def test_feedback_uses_the_names_of_a_case_and_of_its_parts():
    cases = [described("the first hundred", np.arange(100))]
    exercise = returns(cases, parts=["the least", "the most"])(lambda x: (0, 99))
    with pytest.raises(
        AssertionError, match=r"first hundred, .* the most is 98, .* low"
    ):
        exercise.judge(lambda x: (x[0], x[-2]))


def test_a_further_trial_waits_until_the_cases_are_right():
    exercise = returns([(2,)])(lambda x: 4)
    exercise.then(lambda answer: require(answer(3) == 9, "Square it."))
    exercise.judge(lambda x: x**2)
    with pytest.raises(AssertionError, match="Square it"):
        exercise.judge(lambda x: 2 * x)
    with pytest.raises(AssertionError, match="too low"):
        exercise.judge(lambda x: x)


def counts_in_pymc(prior, name="theta"):
    import pymc as pm

    def answer(counts, shape, rate):
        with pm.Model() as built:
            theta = prior(pm, name, shape, rate)
            pm.Poisson("total", len(counts) * theta, observed=counts.sum())
        return built

    return answer


@pytest.mark.parametrize(
    ("prior", "name", "message"),
    [
        (lambda pm, n, a, b: pm.Gamma(n, mu=a / b, sigma=a**0.5 / b), "theta", CORRECT),
        (lambda pm, n, a, b: pm.Gamma(n, a, 1 / b), "theta", "`beta` is the rate"),
        (lambda pm, n, a, b: pm.Uniform(n, 0, 10), "theta", "rules out theta = 20,"),
        (lambda pm, n, a, b: pm.Gamma(n, a + 1, b), "theta", "weight to theta = 20,"),
        (lambda pm, n, a, b: pm.Gamma(n, a, b), "mean", "should be named ['theta']"),
    ],
)
def test_real_pymc_models_are_judged_by_their_posterior(prior, name, message):
    assert message in verdict("02/count_model", counts_in_pymc(prior, name))


def test_an_unknown_of_the_wrong_shape_is_named():
    import pymc as pm

    def always_eight(groups):
        with pm.Model() as built:
            pm.Normal("z", shape=8)
        return built

    exercise = model([(3,)], at=[{"z": np.zeros(3)}])(lambda groups, z: -z @ z / 2)
    with pytest.raises(AssertionError, match=r"groups = 3, `z` .*\(3,\).*\(8,\)"):
        exercise.judge(always_eight)


def test_a_model_with_too_small_a_support_fails():
    import pymc as pm

    def half_normal():
        with pm.Model() as built:
            pm.HalfNormal("x")
        return built

    exercise = model([()], at=[{"x": x} for x in (-1, 1, 2)])(lambda x: -(x**2) / 2)
    with pytest.raises(AssertionError, match="posterior"):
        exercise.judge(half_normal)


@pytest.mark.parametrize("name", ["02/nothing", "99/next_head", "next_head"])
def test_an_unknown_exercise_is_refused(name):
    with pytest.raises(ValueError, match="no exercise"):
        find(name)


@pytest.mark.parametrize(
    ("cell", "complaint"),
    [
        (new_markdown_cell("## 2.1 No level"), "Write headings"),
        (new_markdown_cell("### BEGIN SOLUTION\n\n42"), "no ### END"),
        (new_markdown_cell("### END EXPLANATION"), "stray"),
        (new_markdown_cell("### BEGIN SOLUTON\n\n42"), "marker"),
        (new_code_cell("### BEGIN SOLUTION\nx = 1\n### END SOLUTION"), "inside func"),
        (new_code_cell("def f():\n    # BEGIN SOLUTION\n    return 1"), "marker"),
    ],
)
def test_a_malformed_source_is_refused_before_it_can_leak(cell, complaint):
    with pytest.raises(ValueError, match=complaint):
        exercise_sets.annotate([cell], "02")
