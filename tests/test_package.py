import subprocess
import sys
import warnings
from pathlib import Path

import pytest

import bayeslab as bl

PACKAGE = Path(bl.__file__).parent
DATA_SETS = sorted(path.stem for path in (PACKAGE / "data").glob("*.csv"))


def test_importing_loads_no_plotting_or_pymc():
    code = "import bayeslab, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "pymc", "pytensor", "arviz", "xarray"} & set(loaded)


@pytest.mark.parametrize("name", DATA_SETS)
def test_data_sets_ship_with_their_source(name):
    rows = len(bl.load_dataset(name))
    readme = (PACKAGE / "data" / "README.md").read_text(encoding="utf-8")
    assert f"| `{name}` | {rows:,} |" in readme


def test_an_unknown_data_set_lists_the_known():
    with pytest.raises(ValueError, match="pima"):
        bl.load_dataset("prima")


def test_expecting_prints_its_own_warning_and_passes_others_on(capsys):
    with pytest.warns(bl.ConvergenceWarning), bl.expecting(bl.GridWarning):
        warnings.warn("coarse", bl.GridWarning, stacklevel=1)
        warnings.warn("stuck", bl.ConvergenceWarning, stacklevel=1)
    assert capsys.readouterr().out == "GridWarning: coarse\n"


def test_expecting_fails_when_nothing_happens():
    with pytest.raises(AssertionError, match="none"), bl.expecting(ValueError):
        pass
