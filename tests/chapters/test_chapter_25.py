"""Chapter 25 as a template: other tables, each ready model, and the silent traps.

Its cells run in this process, so that PyMC is imported once.
"""

import re
import warnings
from textwrap import indent

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import special

import bayeslab as bl
from bayeslab import templates
from tools import build

pytestmark = pytest.mark.slow

SOURCE = build.NOTEBOOKS / "source" / "25_your_own_model.md"
CELLS = [cell.source for cell in build.code_cells(build.read_source(SOURCE))]
READY = dict(
    re.findall(
        r"^\*\*(Robust|Positive|Yes or no|Count|Ordered|Grouped)\*\*"
        r".*\n\n```python\n([^`]*)",
        SOURCE.read_text(encoding="utf-8"),
        re.M,
    )
)


def position(text):
    (found,) = (number for number, cell in enumerate(CELLS) if text in cell)
    return found


TABLE, MODEL = position("bl.read_table("), position("coords=coords) as model")
INSPECTED, FITTED = position("= inspected(model)"), position("fit = sample(")
RELOADED = position("xr.load_datatree")
READY["Measurement"] = CELLS[MODEL]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Save a table, edit the two cells, run up to `last`, and return the names."""

    def show():
        for number in plt.get_fignums():
            plt.figure(number).canvas.draw()
        plt.close("all")

    def run(table, model, roles, *, suffix="csv", last=RELOADED, edits=(), **settings):
        file = tmp_path / f"mine.{suffix}"
        (table.to_csv if suffix == "csv" else table.to_excel)(file, index=False)
        usual = {"LEVELS": {}, "SKIP": ["simulation", "comparison"]}
        settings = usual | settings | {"SAVE_IN": str(tmp_path), "FILE": str(file)}
        settings |= zip(["OUTCOME", "PREDICTORS", "GROUPS"], roles, strict=True)
        cells = CELLS[: last + 1]
        cells[MODEL] = READY.get(model, model)
        cells[TABLE] = "table = bl.read_table(FILE)\n" + CELLS[TABLE].splitlines()[-1]
        names = {"__name__": "__main__", **settings}
        with plt.rc_context(), warnings.catch_warnings(action="ignore"):
            for cell in cells:
                for old, new in edits:
                    cell = cell.replace(old, new)
                exec(cell, names)
        return names

    monkeypatch.setattr(plt, "show", show)
    return run


def verdicts(names, level):
    """Map each step that gave verdicts of one level to their text."""
    found = {
        step: " ".join(each for each in said if each.startswith(level))
        for step, said in names["findings"].items()
    }
    return {step: text for step, text in found.items() if text}


def estimate(names, name, minus=None):
    posterior = names["fit"].posterior
    draws = templates.flat_draws(posterior, posterior.data_vars)["value"]
    values = draws.sel(parameter=name).values
    values = values - draws.sel(parameter=minus).values if minus else values
    return values.mean(), values.std()


def housing():
    table = bl.load_dataset("housing")
    return table.loc[table.index.repeat(table.pop("Freq"))]


SLEEP = ("Reaction", ["Days"], ["Subject"])
ORDER = {"Sat": ["Low", "Medium", "High"]}
# Each has its table, roles, and a coefficient's value from outside PyMC: least squares,
# maximum likelihood, or for the hills a grid.
REAL = {
    "Measurement": ("sleepstudy", SLEEP, ["Days_per_unit"], 10.467),
    "Robust": ("hills", ("time", ["dist", "climb"], []), ["climb_per_unit"], 0.0078),
    "Yes or no": ("pima", ("diabetes", ["glu"], []), ["glu_per_unit"], 0.0404),
    "Count": (
        "biochemists",
        ("art", ["fem", "mar", "kid5", "phd", "ment"], []),
        ["fem_effect[Women]", "fem_effect[Men]"],
        -0.216,
    ),
    "Ordered": (
        "housing",
        ("Sat", ["Infl", "Type", "Cont"], []),
        ["Infl_effect[High]", "Infl_effect[Low]"],
        1.289,
    ),
    "Grouped": ("sleepstudy", SLEEP, ["Days_per_unit"], 10.467),
    "Positive": ("hills", ("time", ["dist"], []), ["dist_per_unit"], 0.1097),
}


@pytest.mark.parametrize("model", REAL)
def test_a_ready_model_runs_on_real_data_from_either_kind_of_file(model, run):
    name, roles, coefficient, expected = REAL[model]
    table = housing() if name == "housing" else bl.load_dataset(name)
    levels = {"LEVELS": ORDER if name == "housing" else {}}
    one, other = ["csv", "xlsx"][:: (-1) ** list(REAL).index(model)]
    skip = ["simulation"] + ["comparison"] * (model != "Robust")

    names = run(table, model, roles, suffix=one, SKIP=skip, **levels)
    twin = run(table, model, roles, suffix=other, last=INSPECTED, **levels)

    pd.testing.assert_frame_equal(names["data"], twin["data"])
    mean, sd = estimate(names, *coefficient)
    assert abs(mean - expected) < 0.3 * sd
    assert set(verdicts(names, "SKIPPED")) <= {*skip, "groups"}
    assert not {"prior", "sampler", "sensitivity"} & set(verdicts(names, "PROBLEM"))
    ignores_groups = "more alike" in verdicts(names, "PROBLEM").get("groups", "")
    assert ignores_groups == (model == "Measurement")
    if model == "Robust":
        assert "beats its rival" in verdicts(names, "OK")["comparison"]
    if model == "Grouped":
        require_a_new_session_to_predict(names, twin)
        # No one subject may stand in for all, unless it is an average one.
        assert names["cases"]["Subject"].tolist() == ["(new)"]
        offsets = names["fit"].posterior["Subject_offset"].mean(["chain", "draw"])
        assert abs(offsets.sel(Subject=str(names["middling"]["Subject"]))) < 5


def require_a_new_session_to_predict(names, later):
    """`later` has run the cells as far as the model, and fitted nothing."""
    saved = later["xr"].load_datatree(names["path"])
    rows = pd.DataFrame({"Days": 9, "Subject": [999, 308]})
    means = later["predict"](saved, rows)["expected"].stack(s=["chain", "draw"])
    # By REML, the average on day 9 is 345.6, and subjects differ with an sd of 37.
    assert np.allclose(means.mean("s"), [345.6, 386.4], atol=4)
    assert 35 < means.std("s")[0] < 48 and means.std("s")[1] < 13

    later["model"]["Days_data"].set_value(later["data"]["Days"].to_numpy() + 1.0)
    with pytest.raises(ValueError, match="another model or table"):
        later["predict"](saved, rows)


@pytest.mark.parametrize("model", REAL)
def test_a_ready_model_recovers_known_values(model, run):
    rng, n = np.random.default_rng(25), 400
    x, arm, site = rng.normal(5000, 200, n), rng.integers(2, size=n), np.arange(n) % 40
    mu = 0.004 * (x - 5000) + 0.7 * arm
    y, more = {
        "Measurement": (mu + rng.normal(0, 0.5, n), {"sigma": 0.5}),
        "Robust": (mu + 0.5 * rng.standard_t(4, n), {"sigma": 0.5}),
        "Yes or no": (np.where(rng.random(n) < special.expit(mu), "yes", "no"), {}),
        "Count": (rng.poisson(np.exp(mu) * rng.gamma(4, 1 / 4, n)), {"extra": 0.5}),
        "Ordered": (1 + np.digitize(rng.logistic(mu), [-0.5, 1]), {}),
        "Grouped": (rng.normal(mu + rng.normal(size=40)[site]), {"site_sd": 1}),
        "Positive": (rng.lognormal(mu, 0.5), {"sigma": 0.5}),
    }[model]
    table = pd.DataFrame({"y": y, "g/l": x, "chain": np.array(["a", "b"])[arm]})
    roles = "y", ["g/l", "chain"], ["site"]
    levels = {"y": [1, 2, 3]} if model == "Ordered" else {}
    edits = [
        ("draws=2000", "draws=250, tune=300"),
        ('need("prior")', "need('', 0, '-')"),
    ]

    names = run(
        table.assign(site=site), model, roles, last=FITTED, edits=edits, LEVELS=levels
    )

    truths = {
        ("g per l_per_unit",): 0.004,
        ("chain__effect[b]", "chain__effect[a]"): 0.7,
    }
    for parameter, truth in (truths | {(k,): v for k, v in more.items()}).items():
        mean, sd = estimate(names, *parameter)
        assert abs(mean - truth) < 4 * sd < 1.5 * truth, parameter


@pytest.mark.parametrize("mended", [False, True])
def test_growing_noise_is_noted_until_the_chapters_term_is_added(mended, run):
    rng = np.random.default_rng(25)
    x = rng.uniform(170, 230, 300)
    y = rng.normal(20 * x, 300 * np.exp(0.03 * (x - 200)))
    term = re.search(r"^widening = [^`]*", SOURCE.read_text(encoding="utf-8"), re.M)[0]
    likelihood = '    pm.Normal("y"'
    model = CELLS[MODEL].replace(likelihood, indent(term, "    ") * mended + likelihood)

    names = run(
        pd.DataFrame({"mass": y, "flipper_length_mm": x}),
        model,
        ("mass", ["flipper_length_mm"], []),
        last=position("say(judge_groups("),
        edits=[("draws=2000", "draws=250, tune=300")],
    )

    noted = "size of the errors" in verdicts(names, "NOTE").get("groups", "")
    assert noted != mended and "groups" not in verdicts(names, "PROBLEM")


def test_a_standard_prior_on_reaction_times_cannot_be_missed(run):
    model = """
with pm.Model(coords=coords) as model:
    mu = pm.Normal("a", 0, 10) + pm.Normal("b", 0, 10) * data["Days"].to_numpy()
    pm.Normal("y", mu, pm.HalfNormal("sigma", 1000), observed=outcome, dims="row")
"""
    names = run(bl.load_dataset("sleepstudy"), model, ("Reaction", ["Days"], []))

    problems = verdicts(names, "PROBLEM")
    assert {"prior", "replicas", "sensitivity"} <= set(problems)
    assert "sampler" not in problems
    assert "Do not use these results" in next(names["cautions"]())
    # The subjects were never named, and the days are a raw array.
    assert "Subject" in verdicts(names, "NOTE")["groups"]
    assert "more than its own pm.Data" in verdicts(names, "SKIPPED")["prediction"]


def test_two_likelihoods_a_flat_prior_and_an_imputed_outcome(run):
    model = """
with pm.Model(coords=coords) as model:
    a, sigma = pm.Flat("a", initval=1.0), pm.HalfNormal("sigma", 1000, shape=2)
    mu = a + effects(["species"], 1000)
    pm.Normal("y", mu, sigma[0], observed=outcome, dims="row")
    years = data["year"].to_numpy() - 2007
    pm.Binomial("later", 2, pm.Beta("p", 1, 1), observed=years, dims="row")
"""
    roles = "body_mass_g", ["species"], []
    names = run(bl.load_dataset("penguins"), model, roles, SKIP=[])

    skipped, passed = verdicts(names, "SKIPPED"), verdicts(names, "OK")
    assert "flat prior" in skipped["prior"] and "flat prior" in skipped["simulation"]
    assert "imputes" in skipped["prediction"]
    assert "342 observed" in verdicts(names, "NOTE")["model"]
    assert "of body_mass_g" in passed["comparison"] and "later" in passed["comparison"]
    assert "beats its rival" in passed["comparison"]
    assert "body_mass_g go with" in verdicts(names, "NOTE")["groups"]


def test_divergences_and_high_pareto_k_are_put_in_words(run):
    table = pd.DataFrame(
        {"y": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}
    )
    model = """
with pm.Model(coords=coords) as model:
    mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
    theta = pm.Normal("theta", mu, tau, dims="row")
    pm.Normal("y", theta, column("se") / 2, observed=outcome, dims="row")
"""
    names = run(table, model, ("y", [], []), SKIP=["simulation"])

    assert "target_accept" in verdicts(names, "PROBLEM")["sampler"]
    assert "Pareto k is high" in verdicts(names, "NOTE")["comparison"]
    assert "no rival" in verdicts(names, "SKIPPED")["comparison"]
    assert "prediction" in verdicts(names, "SKIPPED")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("pm.Normal('y', u[data.g.cat.codes.values], observed=outcome)", "is negative"),
        ("pm.Normal('y', u[pm.Data('j', [1, 2, 1, 2])], observed=outcome)", "of range"),
        ("pm.Poisson('y', u[0] ** 2 + 1, observed=outcome)", "cut the fractions"),
        ("pm.Bernoulli('y', logit_p=u[0], observed=data.k)", "count from 0"),
        ("pm.Potential('y', -((outcome[:, None] - u[0] * outcome) ** 2))", "paired"),
        ("pm.Normal('y', u[column('g')], observed=outcome)", "has gaps"),
    ],
)
def test_a_silent_mistake_stops_the_run_before_any_fit(line, complaint, run):
    table = pd.DataFrame(
        {"y": [0.7, 1.9, 2.5, 4], "g": [*"aab", None], "k": [1, 2] * 2}
    )
    model = "with pm.Model(coords=coords) as model:\n"
    model += f"    u = pm.Normal('u', dims='g')\n    {line}"
    with pytest.raises(AssertionError, match=complaint):
        run(table, model, ("y", [], ["g"]), last=INSPECTED)
