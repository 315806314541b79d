"""The `bayeslab` command."""

import argparse
import os
import sys
from importlib.metadata import version
from pathlib import Path

from bayeslab.classroom import course, doctor


def main(argv: list[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    words = sys.argv[1:] if argv is None else argv
    split = words.index("--") if "--" in words else len(words)
    arguments = _parser().parse_args(words[:split])
    if arguments.command == "doctor":
        return 0 if doctor.examine() else 1
    folder = arguments.folder.expanduser().absolute()
    try:
        outcome = course.lay_out(folder, arguments.solutions)
    except OSError as error:
        print(f"Cannot put the course in {folder}: {error}", file=sys.stderr)
        return 1
    _report(outcome, folder)
    if not arguments.no_launch:
        _open_jupyterlab(folder, words[split + 1 :])
    return 0


def _report(outcome: course.Outcome, folder: Path) -> None:
    added, kept = len(outcome.added), len(outcome.kept)
    print(f"Added {added} and kept {kept} notebooks in {folder}")
    if outcome.outdated:
        print("These have newer versions. To get one, rename yours and run this again:")
        print(*(f"  {name}" for name in outcome.outdated), sep="\n")
    if outcome.spoilt:
        print(
            "These were edited in the folder that bayeslab was installed from, so they "
            "were left out. Install it from a fresh download to get them:"
        )
        print(*(f"  {name}" for name in outcome.spoilt), sep="\n")
    sys.stdout.flush()


def _open_jupyterlab(folder: Path, options: list[str]) -> None:
    from jupyterlab.labapp import LabApp

    # The course's matrices are small, and every open notebook would start a full set
    # of threads for them.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    first_page = f"--LabApp.default_url=/lab/tree/{course.START_PAGE}"
    LabApp.launch_instance([f"--ServerApp.root_dir={folder}", first_page, *options])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bayeslab", description="A course in Bayesian inference."
    )
    parser.add_argument("--version", action="version", version=version("bayeslab"))
    commands = parser.add_subparsers(dest="command", required=True)
    start = commands.add_parser(
        "start",
        help="copy the course to a folder and open JupyterLab there",
        description="Copy the chapters, exercises and manual to DIR, and open "
        "JupyterLab there. No file is overwritten: delete one to get a fresh copy.",
        epilog="Options after -- go to JupyterLab, as in: -- --port=8890",
    )
    start.add_argument("folder", metavar="DIR", type=Path, help="made if need be")
    start.add_argument("--solutions", action="store_true", help="add the solutions")
    start.add_argument("--no-launch", action="store_true", help="only copy the files")
    commands.add_parser("doctor", help="say whether this installation runs the course")
    return parser


if __name__ == "__main__":
    sys.exit(main())
