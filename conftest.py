"""Run the tests, and the kernels that nbval starts, as the build runs notebooks.

Each notebook also gets cells of ours. The first takes away the compiler, the network
and fork. The last ones test what the prose says of the worked example, and try the
sliders. Sharing the kernel saves a second run.
"""

import os
from collections import defaultdict

import pytest
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell, IPyNbFile

from tools import in_kernel
from tools.environment import KERNEL_ENVIRONMENT

os.environ.update(KERNEL_ENVIRONMENT)

# Blank copies have no outputs to compare, and the examples need a chapter's kernel.
collect_ignore = ["notebooks/exercises", "tests/chapters/examples"]


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if isinstance(collector, IPyNbFile) and report.passed:
        report.result.insert(0, _cell(collector, "Setup", in_kernel.STRIP_MACHINE))
        if code := in_kernel.worked_example(collector.path):
            report.result.append(_cell(collector, "Worked example", code))
        if in_kernel.count_panels(collector.nb):
            code = in_kernel.try_sliders(collector.nb)
            report.result.append(_cell(collector, "Sliders", code))
    return report


@pytest.fixture(autouse=True)
def example_as_pasted(request):
    """A public name's example sees none of its module's names, and leaves no figure."""
    if not isinstance(request.node, pytest.DoctestItem):
        yield
        return
    import matplotlib.pyplot as plt

    from tools.api import public_names

    if request.node.name in map(_full_name, public_names().values()):
        request.node.dtest.globs.clear()
    with plt.rc_context():
        yield
    plt.close("all")


def _full_name(entry):
    return f"{entry.__module__}.{entry.__qualname__}"


def _cell(notebook, name, code):
    return IPyNbCell.from_parent(
        notebook,
        name=name,
        cell_num=-1,
        cell=new_code_cell(code),
        options=defaultdict(bool, check=False),
    )
