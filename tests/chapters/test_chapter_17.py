"""Chapter 17 as a template: change its one cell, and run all of it on other data."""

import numpy as np
import pytest
import xarray as xr
from nbformat.v4 import new_code_cell

import bayeslab as bl
from tools import build
from tools.edits import edited

# After a failed fit, each later cell is tried. None may show the old fit's numbers.
TRY_AFTER_FAILING = """
from IPython.utils.capture import capture_output

shell, shown = get_ipython(), []
shell.showtraceback = lambda *arguments, **keywords: None
for source in {cells!r}:
    with capture_output() as output:
        shell.run_cell(source)
    shown += [output.stdout] * (not output.stdout.startswith("There is no current"))
    shown += output.outputs
print([each for each in shown if each])
"""


@pytest.mark.slow
def test_runs_on_a_workbook_overwrites_nothing_and_shows_nothing_stale(tmp_path):
    # Two dollar signs round an underscore would be a syntax error as mathematics.
    table = bl.load_dataset("mroz").rename(columns={"nwifeinc": "income $_$"})
    table.to_excel(tmp_path / "t.xlsx", index=False)
    (tmp_path / "fit_1.nc").write_text("earlier work")
    edits = {
        'resources.files("bayeslab") / "data" / "wells.csv"': f"r'{tmp_path}/t.xlsx'",
        "switch ~ log(arsenic) + distance + education + association": (
            "inlf ~ `income $_$` * C(kidslt6) + poly(exper, 2)"
        ),
        "SAVE_IN = None": f"SAVE_IN = r'{tmp_path}'",
        "<= 50_000": "<= 0",
    }
    notebook = edited("17_your_own_data", edits.items())
    later = [cell.source for cell in build.code_cells(notebook)[3:]]
    cells = ["FORMULA = 'inlf ~ absent'", *later]
    notebook.cells.append(new_code_cell(TRY_AFTER_FAILING.format(cells=cells)))

    *chapter, last = build.code_cells(build.execute(notebook))

    outputs = [output for cell in chapter for output in cell.outputs]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 6
    assert last.outputs[-1].text == "[]\n"
    assert (tmp_path / "fit_1.nc").read_text() == "earlier work"
    saved = xr.load_datatree(tmp_path / "fit_2.nc")
    expected = bl.prediction_table(saved, table)["mean"]
    assert np.isclose(expected.mean(), table["inlf"].mean(), atol=0.01)
