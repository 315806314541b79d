"""Chapter 17 as a template: change its one cell, and run all of it on other data."""

import csv

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayeslab as bl
from tools import build

SOURCE = build.NOTEBOOKS / "source" / "17_your_own_data.md"


def with_settings(**settings):
    notebook = build.read_source(SOURCE)
    cells = build.code_cells(notebook)
    (cell,) = (c for c in cells if "parameters" in c.metadata.get("tags", []))
    cell.source += "".join(f"\n{key} = {value!r}" for key, value in settings.items())
    return notebook


def read_as_the_chapter_does(file, **options):
    cells = build.code_cells(build.read_source(SOURCE))
    (cell,) = (c for c in cells if "pd.read_csv" in c.source)
    names = {
        "pd": pd,
        "FILE": file,
        "CSV_OPTIONS": options,
        "DROP_ROWS_WITH_GAPS_IN": [],
    }
    exec(cell.source, names)
    return names["data"]


TABLE = pd.DataFrame(
    {"âge (y)": [1.5, 20.25], "pain": ["None", "a, b; c"], "y": [0, 1]}
)


@pytest.mark.parametrize("sep", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_separators_and_byte_order_marks(sep, encoding, tmp_path):
    TABLE.to_csv(tmp_path / "t.csv", sep=sep, encoding=encoding, index=False)
    pd.testing.assert_frame_equal(read_as_the_chapter_does(tmp_path / "t.csv"), TABLE)


@pytest.mark.parametrize(
    ("text", "complaint", "options"),
    [
        ("y;x\n1;1,5\n0;2,5\n", "decimal=", {"decimal": ","}),
        ("Survey,\ny,x\n1,1.5\n0,2.5\n", "skiprows=", {"skiprows": 1}),
        ("y,x\n1,NA\n0,EU\n", "na_values=", {"na_values": [""]}),
        ("y,x\n1,2020-01-05\n0,2021-03-04\n", "parse_dates=", {"parse_dates": ["x"]}),
        ("y\n1\n0\n", "sep=", {"sep": ","}),
    ],
)
def test_a_file_that_needs_an_option_says_which(text, complaint, options, tmp_path):
    file, formula = tmp_path / "t.csv", "y ~ x" if "x" in text else "y ~ 1"
    file.write_text(text)
    with pytest.raises(ValueError, match=complaint):
        bl.fit_logistic(formula, read_as_the_chapter_does(file))
    fit = bl.fit_logistic(formula, read_as_the_chapter_does(file, **options), seed=1)
    assert fit.observed_data["y"].values.tolist() == [1, 0]


def test_a_blank_first_line_has_its_message_and_remedy_in_the_chapter(tmp_path):
    file = tmp_path / "t.csv"
    file.write_text("\n" + TABLE.to_csv(index=False), encoding="utf-8")
    with pytest.raises(csv.Error) as error:
        read_as_the_chapter_does(file)
    assert f'`{error.value}` | `"skiprows": 1`' in SOURCE.read_text(encoding="utf-8")
    pd.testing.assert_frame_equal(read_as_the_chapter_does(file, skiprows=1), TABLE)


def test_dotted_dates_survive_dotted_thousands_once_declared(tmp_path):
    file = tmp_path / "t.csv"
    file.write_text("day;x\n01.02.2020;1.200,5\n13.11.2021;3\n")
    options = {"thousands": ".", "decimal": ",", "date_format": "%d.%m.%Y"}
    data = read_as_the_chapter_does(file, parse_dates=["day"], **options)
    assert data.iloc[0].tolist() == [pd.Timestamp("2020-02-01"), 1200.5]


CASES = {
    "quine": (
        {"FORMULA": "Days ~ Eth * Age + Sex", "FAMILY": "negative_binomial"},
        {"sep": ";", "encoding": "utf-8-sig"},
    ),
    # Two dollar signs round an underscore would be a syntax error as mathematics.
    "mroz": (
        {
            "FORMULA": "inlf ~ `income $_$` + poly(exper, 2) + C(kidslt6)",
            "CSV_OPTIONS": {"decimal": ","},
        },
        {"sep": ";", "decimal": ","},
    ),
    "challenger": (
        {"FORMULA": "failures ~ temperature", "MODEL_OPTIONS": {"trials": "rings"}},
        {},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_runs_on_other_data_and_overwrites_nothing(name, tmp_path):
    settings, export = CASES[name]
    table = bl.load_dataset(name).rename(columns={"nwifeinc": "income $_$"})
    table.to_csv(tmp_path / "mine.csv", index=False, **export)
    earlier = tmp_path / "fit_1.nc"
    earlier.write_text("earlier work")

    notebook = with_settings(
        FILE=str(tmp_path / "mine.csv"), SAVE_IN=str(tmp_path), **settings
    )
    outputs = [
        o for cell in build.code_cells(build.execute(notebook)) for o in cell.outputs
    ]

    assert sum("image/png" in output.get("data", {}) for output in outputs) == 6
    assert earlier.read_text() == "earlier work"
    saved = xr.load_datatree(tmp_path / "fit_2.nc")
    outcome = table[settings["FORMULA"].split()[0]]
    expected = bl.prediction_table(saved, table, kind="outcome", seed=1)["mean"]
    assert np.isclose(expected.mean(), outcome.mean(), rtol=0.15)
