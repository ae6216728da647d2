"""`kinemap [EXAM]` and `kinemap --demo`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from kinemap import __version__
from kinemap.api.exam_options import CorrectedOptions, source_from
from kinemap.cli.arguments import add_exam, add_options, given
from kinemap.errors import InputError
from kinemap.system_libraries import check_window_libraries

if TYPE_CHECKING:
    from kinemap.gui.assembly import Workstation


def add_arguments(parser: ArgumentParser) -> None:
    add_exam(parser, required=False)
    add_options(parser, CorrectedOptions)
    parser.add_argument("--demo", action="store_true", help="open a synthetic breast exam")
    parser.add_argument("--version", action="version", version=f"kinemap {__version__}")


def run(arguments: Namespace) -> int:
    for path in arguments.exam:
        if not path.exists():
            raise InputError(f"{path} does not exist. For the commands, see kinemap --help.")
    if arguments.demo and arguments.exam:
        raise InputError("Give an exam or --demo, not both.")
    check_window_libraries()
    from kinemap.gui.application import run_window

    options = given(arguments, CorrectedOptions)

    def begin(workstation: "Workstation") -> None:
        workstation.session.runner.correct_motion = options.get("correct_motion", True)
        if arguments.demo:
            workstation.features.files.open_demo()
        elif arguments.exam:
            workstation.session.runner.open(source_from(arguments.exam, options))

    return run_window(begin)
