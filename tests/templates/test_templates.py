"""The plumbing of chapters 17 and 25 leaves nothing out, and keeps nothing stale."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.text import Text
from scipy import special, stats

import bayeslab as bl
from bayeslab import plots, templates

WARDS = [f"Ward {letter} for long-term respiratory care" for letter in "ABCDEFGH"]


@pytest.fixture(scope="module")
def fit():
    rng, n = np.random.default_rng(17), 3000
    table = pd.DataFrame({f"x{i}": rng.normal(size=n) for i in range(6)}).assign(
        dose=rng.uniform(0, 2, n),
        sex=rng.choice(["man", "woman"], n, p=[0.6, 0.4]),
        ward=rng.choice(WARDS, n, p=[0.14] * 7 + [0.02]),
        year=rng.integers(2015, 2022, n),
        site=rng.integers(1, 4, n),
    )
    slope = np.where(table["sex"] == "man", -2, 2)
    log_odds = slope * (table["dose"] - 1) + 2 * (table["ward"] == WARDS[-1])
    table["y"] = rng.random(n) < special.expit(log_odds)
    formula = "y ~ dose * sex + ward + year + C(site) + x0 + x1 + x2 + x3 + x4 + x5"
    return bl.fit_logistic(formula, table, seed=1)


def words_of_figure():
    plt.gcf().canvas.draw()
    texts = [each.get_text() for each in plt.gcf().findobj(Text)]
    plt.close()
    return [" ".join(text.split()) for text in texts]


def test_ratios_cover_each_level_and_each_side_of_an_interaction(fit):
    pairs = templates.sweep(
        templates.rows_of(fit), templates.partners(fit), curves=False
    )
    draws = bl.predict(fit, pairs.reset_index(drop=True), kind="linear").values
    changes = templates.contrasts(pairs, draws)["median"]

    men, women = changes.filter(regex="^dose from")
    assert np.allclose([men, women], [-2, 2], atol=0.35)  # the quartiles are 1 apart
    assert len(changes.filter(regex="^ward from")) == 7
    assert changes.filter(like=WARDS[-1]).item() > 1
    assert list(changes.filter(like="site").index) == [
        f"site from 1 to {n}" for n in "23"
    ]
    assert "year = 2018" in " ".join(pairs.attrs["notes"].split())


def test_figures_name_every_predictor_level_and_side(fit):
    rows, y = templates.rows_of(fit), fit.observed_data["y"].values
    replicas = bl.predict(fit, kind="outcome", draws=25, seed=1).values
    plots.by_column(rows, y, replicas.reshape(-1, len(y)), "share")
    assert {*WARDS, *rows} <= set(words_of_figure())

    grid = templates.sweep(rows, templates.partners(fit), curves=True)
    plots.effects(grid, bl.prediction_table(fit, grid.reset_index(drop=True)), "chance")
    assert {*WARDS, *rows, "sex = man", "sex = woman"} <= set(words_of_figure())


def test_a_sweep_says_what_it_holds_fixed_and_what_it_leaves_out():
    rows = pd.DataFrame({"x": range(30), "g": list(map(str, range(30))), "years": 2.5})
    notes = templates.sweep(rows, {"x": ["g"]}, curves=False).attrs["notes"]
    assert "years = 2.5" in notes and "24 of the 30" in " ".join(notes.split())


def test_a_misspelt_column_of_new_rows_is_not_replaced_by_a_typical_value():
    rows = pd.DataFrame({"dose": [1, 2, 9], "sex": list("mff")})
    assert templates.completed({"dose": [5]}, rows).values.tolist() == [[5, "f"]]
    with pytest.raises(ValueError, match="Dose"):
        templates.completed({"Dose": [5]}, rows)


def test_misfit_shares_are_uniform_under_the_model_and_tiny_for_ignored_groups():
    rng = np.random.default_rng(25)
    columns = pd.DataFrame({"subject": rng.permutation(120) // 3, "id": range(120)})
    columns["id"] = columns["id"].astype(str)
    shares = [
        templates.misfits(columns[["subject"]].astype(str), sets[0], sets[1:]).item()
        for sets in rng.normal(size=(200, 200, 120))
    ]
    assert stats.kstest(shares, "uniform").pvalue > 0.001

    y = stats.zscore(rng.normal(size=40)[columns["subject"]] + rng.normal(size=120))
    found = templates.misfits(columns, y, rng.normal(size=(1000, 120)))
    assert found["subject"] < 0.005 and np.isnan(found["id"])


def test_unequal_spread_is_laid_at_the_door_of_its_own_column():
    rng = np.random.default_rng(25)
    columns = pd.DataFrame(rng.uniform(size=(300, 2)), columns=["x", "other"])
    sd, replicas = np.exp(2 * columns["x"].to_numpy() - 1), rng.normal(size=(999, 300))
    y = rng.normal(0, sd)

    missed = templates.unequal_spreads(columns, y, replicas * y.std())
    assert missed["x"] < 0.005 < missed["other"]
    assert templates.unequal_spreads(columns, y, replicas * sd).min() > 0.005
    assert templates.unequal_spreads(columns, y / sd, 2 * replicas).min() > 0.005


def test_a_wide_prediction_keeps_each_interval_with_its_case():
    cases = pd.DataFrame({f"a long heading {i}": [i, 10 + i] for i in range(6)})
    text = templates.beside(cases, pd.DataFrame({"low": [0.1, 0.2], "high": [3, 4]}))
    assert max(map(len, text.splitlines())) <= 80
    assert "heading 5 = 15\n    low = 0.2, high = 4" in text


def test_new_rows_beyond_the_data_are_named():
    days = pd.to_datetime(["2020-01-01", "2020-06-01"])
    rows = pd.DataFrame({"x": [1, 5], "day": days, "site": ["a", "b"]})
    assert not templates.beyond(rows, rows)
    new = templates.completed({"day": ["2021-01-01"]}, rows, {"site": "(new)"})
    assert new["site"].item() == "(new)"
    assert [text.split()[0] for text in templates.beyond(new, rows)] == ["day"]


@pytest.mark.parametrize(
    ("column", "settings", "complaint"),
    [
        (["1,5", "2,5", "3"], {}, "decimal="),
        (["low", "Low", "high"], {}, "differ only in case"),
        (["low", "mid", "high"], {"levels": {"x": ["low", "high"]}}, "LEVELS.*'mid'"),
        ([1, 2, 3], {"groups": ["X"]}, "GROUPS.*Did you mean 'x'"),
        (["a", "b", "Total"], {}, "row of totals"),
    ],
)
def test_a_column_that_would_be_misread_is_refused(column, settings, complaint):
    table = pd.DataFrame({"y": [1, 2, 3], "x": column})
    with pytest.raises(ValueError, match=complaint):
        templates.prepared(table, "y", ["x"], **{"groups": [], "levels": {}} | settings)


def test_levels_keep_their_given_order_and_a_gap_is_never_a_code():
    table = pd.DataFrame({"y": ["high", "low", None, "mid"]})
    data = templates.prepared(table, "y", [], [], {"y": ["low", "mid", "high"]})
    np.testing.assert_array_equal(templates.numbers(data["y"]), [2, 0, np.nan, 1])


def test_saving_overwrites_nothing(tmp_path):
    (tmp_path / "fit_9.nc").write_text("earlier work")
    paths = [templates.save_fit(xr.DataTree(), tmp_path).name for _ in range(2)]
    assert paths == ["fit_10.nc", "fit_11.nc"]
    assert (tmp_path / "fit_9.nc").read_text() == "earlier work"


def test_findings_stay_text(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda page, raw: shown.append(page))
    templates.announce(["NOTE: <b>x</b> is odd"])
    assert "&lt;b&gt;x" in shown[0]["text/html"]


@pytest.mark.parametrize(
    ("cell", "left"),
    [
        ("data = [2]", {"data"}),
        ("data = [1 / 0]", set()),
        ("with open(:\n    fit = 2", {"data"}),
        ("fit = [2]", {"data", "fit"}),
        ("data = [2]\nfit = [2]", {"data", "fit"}),
        ("print(dict(\n    data=data / 0))", {"data", "fit", "ratios"}),
    ],
)
def test_results_do_not_outlive_their_source(cell, left, monkeypatch, capsys):
    shell = InteractiveShell(user_ns={"templates": templates})
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    shell.run_cell("templates.keep_current(data=['fit'], fit=['ratios'])")
    for source in ["data = [1]", "fit = [1]", "ratios = [1]", cell]:
        shell.run_cell(source)

    assert {"data", "fit", "ratios"} & set(shell.user_ns) == left
    assert "fit" in left or shell.user_ns["earlier_fit"] == [1]
    shell.run_cell("ratios")
    assert ("no current `ratios`" in capsys.readouterr().out) == ("ratios" not in left)
