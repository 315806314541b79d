"""Samplers with the right target that still do not answer the question asked."""

import numpy as np
import pytest

from bayeslab.exercises.chapter_10 import _step_with
from bayeslab.exercises.marking import CORRECT, verdict


def walk_step(rng, theta, log_density, centre, sd):
    proposal = rng.normal(theta, sd)
    accepted = np.log(rng.random()) < log_density(proposal) - log_density(theta)
    return proposal if accepted else theta


def walk(rng, log_density, theta, sd, steps):
    return [theta := walk_step(rng, theta, log_density, 0, sd) for _ in range(steps)]


hmc_step = _step_with()


def test_the_samplers_that_the_shortcuts_alter_are_right():
    assert verdict("07/sample", walk) == CORRECT
    assert verdict("10/massive_step", hmc_step) == CORRECT


@pytest.mark.parametrize(
    ("name", "answer", "complaint"),
    [
        ("07/sample", lambda *a: walk(*a[:3], 2.4, a[4]), "With sd = 0.5"),
        ("07/sample", lambda *a: walk(*a[:4], 30_000), "return 30,000 draws"),
        ("07/independence_step", walk_step, "your proposals have mean 5."),
        ("10/massive_step", lambda *a: hmc_step(*a[:4], 1.0, *a[5:]), "flat"),
        ("10/massive_step", lambda *a: hmc_step(*a[:6], 1), "flat"),
    ],
    ids=["fixed sd", "fixed length", "random walk", "unit mass", "one step"],
)
def test_a_shortcut_is_told_what_it_ignored(name, answer, complaint):
    assert complaint in verdict(name, answer)
