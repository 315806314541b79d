import numpy as np
import pytest
from scipy import stats

import bayeslab as bl
from harness import (
    CORRELATED_NORMAL,
    PRECISION,
    assert_geweke,
    assert_invariant,
    assert_standard_normal,
)


def normal_conditional(own, other, inflate=1.0):
    """Of the harness's correlated normal, whose coordinates are named 0 and 1."""
    slope, sd = (
        -PRECISION[own, other] / PRECISION[own, own],
        PRECISION[own, own] ** -0.5,
    )
    return lambda rng, state: rng.normal(slope * state[str(other)], inflate * sd)


def conditionals(inflate=1.0):
    return {str(i): normal_conditional(i, 1 - i, inflate) for i in (0, 1)}


def as_step(sweep, conditionals):
    def step(rng, points):
        state, _ = sweep(rng, {"0": points[:, 0], "1": points[:, 1]}, conditionals)
        return np.column_stack(list(state.values())), {}

    return step


def stale_sweep(rng, state, conditionals):
    return {name: draw(rng, state) for name, draw in conditionals.items()}, {}


def test_the_sweep_leaves_its_target_invariant():
    step = as_step(bl.gibbs_sweep, conditionals())
    assert_invariant(step, np.array, CORRELATED_NORMAL)


@pytest.mark.parametrize(
    "step",
    [as_step(stale_sweep, conditionals()), as_step(bl.gibbs_sweep, conditionals(1.03))],
    ids=["stale values", "sd 3% high"],
)
def test_a_faulty_sweep_does_not(step):
    with pytest.raises(AssertionError, match="distribution changed"):
        assert_invariant(step, np.array, CORRELATED_NORMAL)


def test_the_sweep_leaves_the_old_state_alone():
    state = {"0": 1.0, "1": 2.0}
    bl.gibbs_sweep(np.random.default_rng(0), state, conditionals())
    assert state == {"0": 1.0, "1": 2.0}


X = np.column_stack([np.ones(4), [-1.0, 0.5, 1.0, 2.0]])
PRIOR = bl.NormalInverseGamma([1, -1], [[2, 0.5], [0.5, 1]], a=3, b=2)


def geweke_on_a_regression(sweep=bl.gibbs_sweep, count_beta_in_shape=True):
    inverse = np.linalg.inv(PRIOR.unit_cov)

    def draw_prior(rng):
        draw = PRIOR.sample(seed=rng)
        return np.append(draw["beta"], draw["sigma2"])

    def update(rng, theta, y):
        def beta(rng, state):
            precision, linear = X.T @ X + inverse, X.T @ y + inverse @ PRIOR.mean
            return bl.draw_normal(
                rng, precision / state["sigma2"], linear / state["sigma2"]
            )

        def sigma2(rng, state):
            residual, gap = y - X @ state["beta"], state["beta"] - PRIOR.mean
            rate = PRIOR.b + (residual @ residual + gap @ inverse @ gap) / 2
            return rate / rng.gamma(PRIOR.a + len(y) / 2 + count_beta_in_shape)

        start = {"beta": theta[:2], "sigma2": theta[2]}
        state, _ = sweep(rng, start, {"beta": beta, "sigma2": sigma2})
        return np.append(state["beta"], state["sigma2"])

    def draw_data(rng, theta):
        return rng.normal(X @ theta[:2], theta[2] ** 0.5)

    assert_geweke(draw_prior, draw_data, update, points=2000)


def test_a_regression_passes_geweke():
    geweke_on_a_regression()


def test_geweke_notices_the_prior_on_beta_left_out_of_the_shape():
    with pytest.raises(AssertionError, match="distribution changed"):
        geweke_on_a_regression(count_beta_in_shape=False)


def test_geweke_notices_a_sampler_that_stands_still():
    with pytest.raises(AssertionError, match="did not move"):
        geweke_on_a_regression(sweep=lambda rng, state, _: (state, {}))


@pytest.mark.parametrize("units", [[1, 1, 1], [1e-9, 1, 1e9]])
def test_stacked_normal_draws_each_have_their_own_distribution(units):
    rng = np.random.default_rng(1)
    factor = rng.normal(size=(20_000, 5, 3)) * units
    precision, mean = factor.mT @ factor, rng.normal(0, 5, (20_000, 3)) / units
    draws = bl.draw_normal(rng, precision, np.matvec(precision, mean))
    assert_standard_normal(np.matvec(np.linalg.cholesky(precision).mT, draws - mean))


def test_one_normal_draw_is_a_stack_of_one():
    linear = np.array([1, 2])
    one = bl.draw_normal(np.random.default_rng(0), PRECISION, linear)
    stack = bl.draw_normal(np.random.default_rng(0), PRECISION[None], linear[None])
    assert np.allclose(one, stack[0]) and one.shape == (2,)


def test_a_normal_draw_refuses_what_is_no_normal():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="linear needs shape"):
        bl.draw_normal(rng, PRECISION, np.zeros((4, 2)))
    with pytest.raises(ValueError, match="positive definite"):
        bl.draw_normal(rng, -PRECISION, np.zeros(2))


def test_sampling_finds_the_target_and_repeats_with_the_seed():
    first, again = (
        bl.sample_gibbs(conditionals(), {"1": 50}, draws=2000, seed=3).posterior
        for _ in range(2)
    )
    bl.check_posterior(first["0"], stats.norm(0, 1))
    bl.check_posterior(first["1"], stats.norm(0, 1.5))
    bl.check_mean(first["0"] * first["1"], 1.2)
    assert first.equals(again)


def test_unknowns_keep_their_shapes_types_and_labels():
    result = bl.sample_gibbs(
        {
            "v": lambda rng, _: rng.normal([0, 10]),
            "m": lambda rng, _: rng.normal(np.arange(6).reshape(2, 3), 0.01),
            "z": lambda rng, _: rng.random(3) < [0, 0.5, 0.9995],
            "unwanted": lambda rng, _: 1.0,
        },
        {},
        warmup=0,
        keep=["v", "m", "z"],
        names={"v": ["low", "high"]},
        seed=0,
    ).posterior
    assert list(result.data_vars) == ["v", "m", "z"]
    bl.check_mean(result["v"].sel(v_dim_0="high"), 10)
    bl.check_mean(result["m"], np.arange(6))
    assert result["z"].dtype == bool


def test_chains_start_where_told_and_share_no_array():
    def count(rng, state):
        state["x"] += 1
        return state["x"]

    shared = np.zeros(1)
    starts = [{"x": shared}, {"x": shared}, {"x": [10]}]
    with pytest.warns(bl.ConvergenceWarning):
        result = bl.sample_gibbs({"x": count}, starts, draws=2, warmup=0, chains=3)
    assert result.posterior["x"].values[..., 0].tolist() == [[1, 2], [1, 2], [11, 12]]
    assert shared == 0


@pytest.mark.parametrize("start", [{"x": 0.5}, [{"x": k} for k in (0, 0, 1, 1)]])
def test_a_stuck_unknown_is_reported(start):
    stuck = {"x": lambda _, state: state["x"], "y": lambda rng, _: rng.normal()}
    with pytest.warns(bl.ConvergenceWarning, match="never moved in x"):
        bl.sample_gibbs(stuck, start, warmup=0, seed=0)


@pytest.mark.parametrize(
    ("draw", "start", "options", "message"),
    [
        (1.0, {}, {}, "conditionals must be"),
        (lambda rng, s: None, {}, {}, "'x' returned None"),
        (lambda rng, s: (1.0, {}), {}, {}, "new value alone"),
        (lambda rng, s: (np.ones(2), {}), {}, {}, "new value alone"),
        (lambda rng, s: np.nan, {}, {}, "'x' returned nan"),
        (lambda rng, s: s["y"], {}, {}, "read 'y', which has no value"),
        (lambda rng, s: 1.0, {"x": [0, 0]}, {}, r"x has shape \(2,\)"),
        (lambda rng, s: 1.0, {"y": 0}, {}, "no conditional"),
        (lambda rng, s: 1.0, {"x": np.inf}, {}, "must be finite"),
        (lambda rng, s: 1.0, {"x": None}, {}, "must be finite"),
        (lambda rng, s: 1.0, [0, 0], {}, "start must be a dict"),
        (lambda rng, s: 1.0, {}, {"keep": ["y"]}, "keep must list"),
        (lambda rng, s: 1.0, {}, {"names": ["a"]}, "names must be a dict"),
        (lambda rng, s: [1.0, 2], {}, {"names": {"x": ["a"]}}, "names must list 2"),
    ],
)
def test_bad_input_is_refused(draw, start, options, message):
    with pytest.raises(ValueError, match=message):
        bl.sample_gibbs({"x": draw}, start, **options)


def test_a_whole_number_start_is_not_truncated_unless_it_holds_labels():
    def draw_in_place(rng, state):
        pair = state["pair"].copy()
        for j in state["order"]:
            pair[j] = rng.normal(2.5 + pair[1 - j] / 2, 0.75**0.5)
        return pair

    conditionals = {"pair": draw_in_place, "order": lambda rng, _: rng.permutation(2)}
    result = bl.sample_gibbs(conditionals, {"pair": [0, 0], "order": [0, 1]}, seed=1)
    bl.check_posterior(result.posterior["pair"], [stats.norm(5)] * 2)
    assert result.posterior["order"].dtype.kind == "i"


def fill(rng, b):
    b[:] = rng.normal(2.5, 1, 2)
    return b


def add(rng, b):
    b += rng.normal(2.5, 1, 2) - b
    return b


@pytest.mark.parametrize("update", [fill, add, lambda rng, b: fill(rng, np.array(b))])
@pytest.mark.parametrize("nothing", [lambda b: 0 * b, lambda b: [0, 0]])
def test_fractions_survive_however_late_and_seldom_they_come(update, nothing):
    def draw_b(rng, state):
        return update(rng, state["b"]) if state["z"] else nothing(state["b"])

    conditionals = {"z": lambda rng, _: int(rng.random() < 0.3), "b": draw_b}
    result = bl.sample_gibbs(conditionals, {"b": [0, 0]}, warmup=0, seed=1)
    b = result.posterior["b"].values[result.posterior["z"].values == 1]
    assert_standard_normal(b - 2.5)


@pytest.mark.parametrize("as_index", [False, True])
def test_labels_updated_in_place_stay_labels(as_index):
    chances = np.array([0.2, 0.6])

    def draw_z(rng, state):
        z = state["z"]
        if rng.random() < 0.5:  # a failure on this branch alone must not bias the coin
            z[0] = rng.random() < (chances[z[0] * 0] if as_index else 0.2)
        else:
            z[0] = rng.random() < 0.6
        return z

    conditionals = {"z": draw_z, "p": lambda _, state: chances[state["z"]]}
    result = bl.sample_gibbs(conditionals, {"z": [0]}, warmup=0, seed=1)
    assert result.posterior["z"].dtype.kind == "i"
    bl.check_mean(result.posterior["z"], 0.4)


def test_whole_floats_from_a_conditional_stay_floats():
    conditionals = {
        "on": lambda rng, _: 1.0 * (rng.random(2) < 0.5),
        "b": lambda rng, state: fill(rng, np.zeros_like(state["on"])),
    }
    result = bl.sample_gibbs(conditionals, {"on": [0, 0]}, warmup=0, seed=1)
    assert_standard_normal(result.posterior["b"].values.reshape(-1, 2) - 2.5)
