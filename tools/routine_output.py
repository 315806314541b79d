"""Run as a kernel starts: keep PyMC's progress bars and routine log lines off the page.

Lines are dropped by their wording and not by their level, because PyMC logs its R-hat
warning as mere information. Whatever is left reaches stderr, and fails the build.
"""


def _hide_routine_output() -> None:
    import logging
    import re
    import warnings

    from rich.progress import Progress

    routine = re.compile(
        r"Initializing (NUTS|SMC)|(Sequential|Multiprocess) sampling|CompoundStep"
        r"|>*\w+: \[[^]]*\]$|Sampling \d+ chain|Finished \[100%\]"
    )
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: not routine.match(record.getMessage()))
    logging.getLogger("pymc").addHandler(handler)  # PyMC then adds none of its own
    Progress.start = Progress.stop = lambda self: None
    # Early in tuning, a path may overflow. PyMC reports those that matter.
    warnings.filterwarnings("ignore", "overflow", RuntimeWarning, r"pymc\.step_methods")
    # A stored warning must not name a file on the author's machine.
    warnings.formatwarning = lambda message, kind, *_: f"{kind.__name__}: {message}\n"


_hide_routine_output()
del _hide_routine_output
