"""`kinemap report`: a PDF of an exam's lesions, or of its leading candidates."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from kinemap.cli.exam_options import add_exam_arguments, exam_from
from kinemap.cli.terminal import with_progress
from kinemap.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_arguments(parser, motion=True)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE.pdf", help="the report")
    add("--workspace", type=Path, metavar="FILE", help="report its lesions, map and corrections")
    add("--anonymous", action="store_true", help="leave out identity, lesion names and notes")


def run(arguments: Namespace) -> int:
    from kinemap.workflow.analysis import analyse_exam
    from kinemap.workflow.report import write_report
    from kinemap.workflow.saving.workspace import open_workspace

    if arguments.out.suffix.lower() != ".pdf":
        raise InputError(f"A report's name must end in .pdf: {arguments.out.name}")
    if arguments.workspace is None:
        case = with_progress(analyse_exam(exam_from(arguments)))
    elif not arguments.correct_motion or any(
        vars(arguments)[name] for name in ("times", "series", "choice", "skip_phases")
    ):
        raise InputError(
            "A workspace sets the series, times and corrections. Leave those options out."
        )
    else:
        case = with_progress(open_workspace(arguments.workspace, arguments.exam))
        for caution in case.exam.cautions:
            print(f"kinemap: {caution}", file=sys.stderr)
    with_progress(write_report(arguments.out, case, anonymous=arguments.anonymous))
    return 0
