"""The settings under which notebooks are built and tested.

This imports no library, so that it can be applied before NumPy starts its threads.
"""

from pathlib import Path

KERNEL_ENVIRONMENT = {
    # IPython runs this file as a kernel starts.
    "PYTHONSTARTUP": str(Path(__file__).with_name("routine_output.py")),
    # Whether a progress bar appears depends on the clock.
    "TQDM_DISABLE": "1",
    # Kernels run side by side, one to a core.
    "OMP_NUM_THREADS": "1",
    # No C compiler, as on most students' machines. With fast maths, one seed gives
    # different draws from a cold cache and a warm one.
    "PYTENSOR_FLAGS": "cxx=,numba__fastmath=False",
}
