"""Show that every safeguard in the samplers has a test that fails without it.

Each entry of safeguards.toml is disabled in turn, in a copy of the package. Give names
on the command line to try only those.
"""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
SAFEGUARDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def fails_without(file, right, wrong, test):
    """Say whether `test` fails once `right` is replaced by `wrong`."""
    with tempfile.TemporaryDirectory() as folder:
        package = shutil.copytree(ROOT / "src/bayeslab", Path(folder, "bayeslab"))
        source = (package / file).read_text()
        if source.count(right) != 1:
            raise ValueError(f"{file} should hold {right!r} once.")
        (package / file).write_text(source.replace(right, wrong))
        # Without the notebooks' plugins, pytest starts several times sooner.
        options = ["-xq", "--noconftest", "--disable-plugin-autoload", "-o", "addopts="]
        options += ["-o", f"pythonpath={Path(folder).as_posix()} . tests"]
        command = [sys.executable, "-m", "pytest", *options, f"tests/{test}"]
        run = subprocess.run(command, cwd=ROOT, capture_output=True)
    return run.returncode == 1


if __name__ == "__main__":
    unneeded = []
    for name in sys.argv[1:] or SAFEGUARDS:
        needed = fails_without(**SAFEGUARDS[name])
        print(f"{name:32} {'its test fails' if needed else 'NOT NEEDED'}", flush=True)
        unneeded += [] if needed else [name]
    sys.exit(bool(unneeded))
