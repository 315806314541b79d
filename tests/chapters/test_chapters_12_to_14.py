"""The figures and traps of the Pólya-Gamma chapters that no module's tests hold."""

import numpy as np
import pytest
from scipy import special, stats

import bayeslab as bl
from bayeslab.regression.augmentation import beta_conditional, polya_gamma_step

DAYS = bl.load_dataset("quine")["Days"].to_numpy()[::4]
ONES = np.ones((len(DAYS), 1))


def right_side(psi, kappa, b):
    average = bl.polya_gamma_laplace_transform(b, 0, psi**2 / 2)
    return 2.0**-b * np.exp(kappa * psi) * average


def run(step, start, draws):
    options = {"chains": 8, "draws": draws, "warmup": 50, "vectorized": True}
    return bl.run_chains(lambda *args: (step(*args), {}), start, seed=1, **options)


def test_the_identity_needs_kappa_and_not_y():
    assert right_side(1.3, 0.5, 1) == pytest.approx(0.785835, abs=5e-7)
    assert right_side(1.3, 1, 1) == pytest.approx(1.505, abs=5e-4)


def test_the_identity_gives_the_negative_binomial():
    y, mu, r = np.arange(30), 6, 1.7
    coefficient = special.binom(y + r - 1, y)
    mass = coefficient * right_side(np.log(mu / r), (y - r) / 2, y + r)
    assert np.allclose(mass, stats.nbinom.pmf(y, r, r / (mu + r)))


def test_completing_the_square_leaves_a_factor_in_omega():
    omega = bl.sample_polya_gamma(1, 0, size=100_000, seed=1)
    exponent = -omega * (1.3 - 0.5 / omega) ** 2 / 2
    bl.check_mean(np.exp(exponent + 0.5**2 / (2 * omega)) / 2, special.expit(1.3))
    assert np.exp(exponent).mean() / 2 < 0.4


def test_two_normal_groups_give_the_known_line_and_one_mode():
    rng = np.random.default_rng(1)
    y = rng.binomial(1, 0.4, 1000)
    x = rng.normal(np.where(y, 4, -3), 2)

    def log_posterior(betas):
        psi = betas[:, :1] + betas[:, 1:] * x
        return special.log_expit((2 * y - 1) * psi).sum(axis=1)

    grid = bl.grid_posterior(log_posterior, [(-3, 0), (0.8, 3)], 60, vectorized=True)
    truth = [np.log(0.4 / 0.6) - (4**2 - 3**2) / (2 * 2**2), (4 + 3) / 2**2]
    assert (abs(grid.mean - truth) < 4 * grid.sd).all()
    for axis in (0, 1):
        assert (np.diff(np.log(grid.mass), n=2, axis=axis) < 0).all()


def log_posterior(points):
    """For (log mu, log r), with a Gamma(2, 1) prior on r."""
    mu, r = np.exp(points.T[..., None])
    log_likelihood = stats.nbinom.logpmf(DAYS, r, r / (mu + r)).sum(axis=1)
    return log_likelihood - points[:, 0] ** 2 / 50 + 2 * points[:, 1] - r[:, 0]


def move_r_by_metropolis(rng, beta, log_r):
    proposed = rng.normal(log_r, 0.5)
    new, old = (log_posterior(np.hstack([beta, each])) for each in (proposed, log_r))
    accepted = np.log(rng.random(len(beta))) < new - old
    return np.where(accepted[:, None], proposed, log_r)


def move_r_by_tables(rng, beta, log_r):
    r, j = np.exp(log_r), np.concatenate([np.arange(count) for count in DAYS])
    tables = (rng.random((len(r), len(j))) < r / (r + j)).sum(axis=1, keepdims=True)
    return np.log(
        rng.gamma(2 + tables) / (1 + len(DAYS) * np.logaddexp(0, beta - log_r))
    )


def sweep_with(move_r):
    def sweep(rng, position):
        beta = position[:, :1]
        log_r = move_r(rng, beta, position[:, 1:])
        b, kappa = DAYS + np.exp(log_r), (DAYS - np.exp(log_r)) / 2
        return np.hstack(
            [polya_gamma_step(rng, beta, ONES, b, kappa, -log_r, 0, 5), log_r]
        )

    return sweep


def stale_sweep(rng, position):
    beta, log_r = position[:, :1], position[:, 1:]
    omega = bl.sample_polya_gamma(DAYS + np.exp(log_r), beta - log_r, seed=rng)
    log_r = move_r_by_metropolis(rng, beta, log_r)
    normal = beta_conditional(omega, ONES, (DAYS - np.exp(log_r)) / 2, -log_r, 0, 5)
    return np.hstack([bl.draw_normal(rng, *normal), log_r])


@pytest.fixture(scope="module")
def exact():
    return bl.grid_posterior(
        log_posterior, [(1.5, 4.2), (-1.6, 1.6)], 90, vectorized=True
    )


def test_omega_redrawn_after_r_is_right(exact):
    sweep = sweep_with(move_r_by_metropolis)
    bl.check_posterior(run(sweep, exact.mean, draws=1500), exact)


@pytest.mark.parametrize("sweep", [stale_sweep, sweep_with(move_r_by_tables)])
def test_stale_omega_or_the_table_update_in_the_log_mean_form_is_wrong(exact, sweep):
    draws = run(sweep, exact.mean, draws=2000)
    with pytest.raises(AssertionError, match="standard errors"):
        bl.check_posterior(draws, exact)
