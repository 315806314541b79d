import arviz as az
import numpy as np
import pytest
from scipy import stats

import bayeslab as bl
from bayeslab.core import chains


def autoregression(rng, theta):
    theta *= 0.5  # in place, as a student may well write it
    theta += rng.normal(0, 0.75**0.5, theta.shape)
    return theta, {"positive": theta[..., 0] > 0}


@pytest.mark.parametrize("vectorized", [False, True])
def test_runs_a_students_step_and_arviz_reads_the_result(vectorized):
    result = bl.run_chains(
        autoregression, [50, 0], seed=1, names=["a", "b"], vectorized=vectorized
    )
    bl.check_posterior(result, [stats.norm()] * 2)
    assert list(az.summary(result).index) == ["theta[a]", "theta[b]"]
    positive = result.posterior["theta"].values[..., 0] > 0
    assert (result.sample_stats["positive"].values == positive).all()


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        (lambda rng, theta: (theta, {}), "never moved"),
        (lambda rng, theta: (theta * np.nan, {}), "NaN"),
        (lambda rng, theta: (theta + rng.normal(), {}), "disagree"),
    ],
)
def test_bad_chains_are_reported_at_the_callers_line(step, fault):
    with pytest.warns(bl.ConvergenceWarning, match=fault) as caught:
        bl.run_chains(step, [0], seed=1)
    assert caught[0].filename == __file__


def test_a_step_that_forgets_its_statistics_is_told():
    with pytest.raises(ValueError, match=r"return theta, \{\}"):
        bl.run_chains(lambda rng, theta: theta, [0, 0])


def test_a_run_too_large_to_store_is_refused():
    with pytest.raises(ValueError, match="fewer draws"):
        bl.run_chains(autoregression, [0], draws=10**10)


@pytest.mark.parametrize(("delay", "shown"), [(0, True), (600, False)])
def test_only_a_long_run_shows_progress(delay, shown, monkeypatch, capsys):
    monkeypatch.delenv("TQDM_DISABLE")
    monkeypatch.setattr(chains, "PROGRESS_DELAY", delay)
    bl.run_chains(autoregression, [0], seed=1)
    assert ("Sampling" in capsys.readouterr().err) == shown


def test_a_repeated_step_reports_a_divergence_in_any_of_its_parts():
    def step(rng, count):
        diverging = np.array([count == 0, False])
        return count + 1, {"diverging": diverging, "n_steps": 5, "count": count}

    _, statistics = chains.repeated(step, 3)(None, 0)
    assert statistics["diverging"].tolist() == [True, False]
    assert (statistics["n_steps"], statistics["count"]) == (15, 2)


@pytest.mark.parametrize("seed", [1.5, -1, "one"])
@pytest.mark.parametrize(
    "draw",
    [
        lambda seed: bl.run_chains(autoregression, [0], seed=seed),
        lambda seed: bl.sample_polya_gamma(1, 0, seed=seed),
        lambda seed: bl.grid_posterior(lambda x: -x @ x, [(-5, 5)]).sample(seed=seed),
        lambda seed: bl.laplace_approximation(lambda x: -x @ x, [0]).sample(seed=seed),
        lambda seed: bl.NormalInverseGamma([0], [[1]], 3, 2).sample(seed=seed),
    ],
)
def test_a_bad_seed_is_told_what_a_seed_is(draw, seed):
    with pytest.raises(ValueError, match="seed must be a whole number"):
        draw(seed)
