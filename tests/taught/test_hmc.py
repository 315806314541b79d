"""The leapfrog, the HMC and NUTS steps, and the pieces of their warm-up."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import integrate

from bayeslab import hmc, nuts
from bayeslab.core.chains import each_chain
from bayeslab.samplers.warm_up import window_lengths
from bayeslab.step_size import StepSizeTuner
from bayeslab.whitening import Shape, estimate_axes, fit_to_draws
from harness import LOG_GAMMA, TARGETS, assert_invariant, assert_standard_normal

each_target = pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)


def state_of(target, x):
    return hmc.State(x, target.log_density(x), target.gradient(x))


def roll(pair, step_size, steps, gradient=LOG_GAMMA.gradient):
    point = pair[:2], pair[2:], gradient(pair[:2])
    for _ in range(steps):
        point = hmc.leapfrog(*point, gradient, step_size)
    return np.concatenate(point[:2])


def euler(position, momentum, slope, gradient, step_size):
    position = position + step_size * momentum
    return position, momentum + step_size * slope, gradient(position)


PAIR = np.array([0.3, 1.0, -0.8, 1.2])


def test_leapfrog_is_reversible():
    flip = np.array([1, 1, -1, -1])
    end = roll(PAIR, 0.3, 25)
    assert not np.allclose(end, PAIR)
    assert np.allclose(roll(end * flip, 0.3, 25) * flip, PAIR, atol=1e-12)
    assert np.allclose(roll(end, -0.3, 25), PAIR, atol=1e-12)


def test_leapfrog_preserves_volume():
    rows = [roll(PAIR + h, 0.3, 9) - roll(PAIR - h, 0.3, 9) for h in 1e-6 * np.eye(4)]
    assert np.linalg.det(np.array(rows) / 2e-6) == pytest.approx(1)


def test_leapfrog_is_of_second_order():
    def motion(_, pair):
        return [*pair[2:], *LOG_GAMMA.gradient(pair[:2])]

    exact = integrate.solve_ivp(motion, (0, 1), PAIR, rtol=1e-11, atol=1e-11).y[:, -1]
    errors = [np.linalg.norm(roll(PAIR, 1 / n, n) - exact) for n in (20, 40)]
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.01)


def test_the_ball_does_not_settle():
    end = roll(PAIR, 0.2, 5000, np.negative)
    assert end @ end == pytest.approx(PAIR @ PAIR, rel=0.02)


def assert_hmc_invariant(target, step=hmc.hmc_step, **changes):
    functions = {"log_density": target.log_density, "gradient": target.gradient}
    step = partial(step, **{**functions, "step_size": 0.6, **changes})
    assert_invariant(step, partial(state_of, target), target)


@each_target
def test_hmc_is_invariant(target):
    assert_hmc_invariant(target, steps=3)
    assert_hmc_invariant(target, hmc.jittered_hmc_step)


def test_a_wrong_gradient_leaves_the_target_right():
    assert_hmc_invariant(replace(LOG_GAMMA, gradient=lambda x: 1 - x), steps=2)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("leapfrog", euler),
        ("accept_or_stay", lambda rng, old, new, ratio: (new, ratio < np.inf)),
        ("energy", lambda log_density, momentum: -log_density),
    ],
)
def test_faulty_hmc_is_caught(monkeypatch, name, fault):
    monkeypatch.setattr(hmc, name, fault)
    with pytest.raises(AssertionError, match="distribution changed"):
        assert_hmc_invariant(TARGETS["correlated normal"], steps=2, step_size=0.3)


def test_a_terrain_of_minus_p_is_caught():
    target = TARGETS["correlated normal"]

    def density(x):
        return np.exp(target.log_density(x))

    def gradient(x):
        return density(x)[:, None] * target.gradient(x)

    step = partial(
        hmc.hmc_step, log_density=density, gradient=gradient, step_size=0.3, steps=3
    )
    with pytest.raises(AssertionError, match="distribution changed"):
        assert_invariant(step, lambda x: hmc.State(x, density(x), gradient(x)), target)


def assert_nuts_invariant(target, step_size, points, max_depth=10):
    step = partial(
        nuts.nuts_step,
        log_density=target.log_density,
        gradient=target.gradient,
        step_size=step_size,
        max_depth=max_depth,
    )
    states = partial(state_of, target)
    assert_invariant(each_chain(step), lambda x: [*map(states, x)], target, points, 2)


@each_target
def test_nuts_is_invariant(target):
    assert_nuts_invariant(target, 0.75, 3000)


@pytest.mark.slow
@pytest.mark.parametrize(("step_size", "max_depth"), [(0.35, 10), (0.7, 2)])
def test_nuts_is_invariant_to_finer_limits(step_size, max_depth):
    assert_nuts_invariant(LOG_GAMMA, step_size, 20_000, max_depth)


def test_nuts_that_ignores_the_weights_is_caught(monkeypatch):
    def choose(rng, points):
        return points[rng.integers(len(points))], math.log(len(points))

    monkeypatch.setattr(nuts, "choose", choose)
    with pytest.raises(AssertionError, match="distribution changed"):
        assert_nuts_invariant(TARGETS["correlated normal"], 0.9, 3000)


class Coins:
    """Stands in for a generator, and tosses the bits of a number."""

    def __init__(self, number):
        self.number = number

    def random(self):
        self.number, bit = divmod(self.number, 2)
        return bit


@pytest.mark.parametrize("seed", range(6))
def test_every_point_grows_the_same_trajectory_in_exactly_one_way(seed):
    def grow(coins, state, momentum):
        functions = LOG_GAMMA.log_density, LOG_GAMMA.gradient
        start, advance = nuts.launch(state, momentum, *functions, 0.3)
        stages = nuts.doublings(coins, start, advance, 10)
        return [whole.points for new, whole in stages if not new.stopped][-1]

    def outline(points):
        return sorted(round(point.position[0], 8) for point in points)

    rng = np.random.default_rng(seed)
    points = grow(rng, state_of(LOG_GAMMA, rng.normal(1, 0.5, 2)), rng.normal(size=2))
    depth = len(points).bit_length() - 1
    ways = [
        sum(
            outline(grow(Coins(toss), hmc.State(*p[:3]), p.momentum)) == outline(points)
            for toss in range(2 ** (depth + 1))
        )
        for p in points
    ]
    # The last toss counts only where it would add a half that is then discarded.
    assert set(ways) in ({1}, {2})


def test_nuts_notices_a_whole_orbit():
    # Without the tests across the seam, these trajectories go round several times.
    rng = np.random.default_rng(0)
    for _ in range(50):
        x = rng.standard_normal(200)
        state = hmc.State(x, -x @ x / 2, -x)
        _, found = nuts.nuts_step(rng, state, lambda x: -x @ x / 2, np.negative, 0.43)
        assert found["n_steps"] <= 15


@pytest.mark.parametrize("guess", [1e-4, 1, 1e3])
def test_dual_averaging_finds_the_target_rate(guess):
    rng, tuner = np.random.default_rng(0), StepSizeTuner(guess, target=0.7)
    for _ in range(3000):
        tuner.update(math.exp(-tuner.step_size * rng.uniform(0.8, 1.2)))
    assert math.exp(-tuner.settled) == pytest.approx(0.7, abs=0.03)


def test_windows_fill_the_warm_up():
    for warmup in [*range(200), 1000, 12345]:
        *windows, last = window_lengths(warmup)
        assert sum(windows) + last == warmup
        assert min(windows, default=5) >= 5
        assert last >= min(warmup, 10)


def test_axes_of_a_normal_are_found_from_one_corner():
    cov = np.array([[1e-6, 0.9], [0.9, 1e6]])
    draws = 5 + np.random.default_rng(0).normal(size=(2, 20_000, 2)) * [1e-4, 30]
    # So many draws that the ridge, which fades as they grow, is negligible.
    axes = estimate_axes(draws, -draws @ np.linalg.inv(cov), reach=1000)
    assert axes @ axes.T == pytest.approx(cov, rel=0.05)


AXES = [np.array([2.0, 0.1]), np.array([[1.0, 0.3], [-2.0, 0.5]])]


@pytest.mark.parametrize("axes", AXES)
def test_a_shape_is_the_normal_that_its_points_follow(axes):
    shape = Shape(np.array([0.5, 1]), axes)
    points = shape.sample(20_000, seed=0)
    assert_standard_normal(shape.whiten(points))
    assert np.cov(points.T) == pytest.approx(shape.cov, rel=0.05, abs=0.005)
    assert shape.marginal(1).std() == pytest.approx(shape.cov[1, 1] ** 0.5)


@pytest.mark.parametrize("outer", AXES)
@pytest.mark.parametrize("inner", AXES)
def test_unwhitening_a_shape_is_placing_twice(outer, inner):
    outer, inner = Shape(np.array([0.5, 1]), outer), Shape(np.array([3, -1]), inner)
    z = np.random.default_rng(0).normal(size=(3, 2))
    assert np.allclose(outer.unwhiten(inner).place(z), outer.place(inner.place(z)))


def test_draws_change_a_shape_only_beyond_their_noise():
    right = Shape(np.zeros(20), np.ones(20))
    draws, weights = right.sample(200, seed=0), np.full(200, 1 / 200)
    assert np.allclose(fit_to_draws(right, draws, weights).cov, right.cov)
    draws[:, 0] *= 10
    fitted = fit_to_draws(right, draws, weights)
    assert fitted.sd == pytest.approx([10] + 19 * [1], rel=0.2, abs=1)
