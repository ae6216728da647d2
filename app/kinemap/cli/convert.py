"""`kinemap convert`: an exam as 4-D NIfTI in real values, with its times in a JSON file."""

import argparse
from pathlib import Path

from kinemap.cli.exam_options import add_exam_arguments, exam_from
from kinemap.cli.terminal import with_progress
from kinemap.errors import InputError, Missing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_exam_arguments(parser, motion=False)
    parser.add_argument("out", type=Path, metavar="OUT.nii.gz", help="the file to write")


def run(arguments: argparse.Namespace) -> int:
    from kinemap.io.nifti_output import check_name, write_exam
    from kinemap.io.volumes.formats import FORMATS
    from kinemap.io.volumes.sidecars import is_ours, sidecar_path
    from kinemap.workflow.export.service import export_file

    out = arguments.out
    check_name(out)
    if out.resolve() in [path.resolve() for path in arguments.exam]:
        raise InputError(f"{out} is the exam itself. Name another file to write.")
    sidecar = sidecar_path(out)
    # With OUT forgotten, "convert dyn_*.nii" would write over the last phase.
    for path in (out, sidecar):
        if path.exists() and path.stat().st_size and not is_ours(sidecar):
            raise InputError(f"{path} exists, and is no earlier conversion. Name another file.")
    for other in (sidecar_path(out, suffix) for suffix in FORMATS):
        if other.exists() and not (out.exists() and other.samefile(out)):
            raise InputError(f"{other} would share its {sidecar.name}. Name another file.")
    exam = exam_from(arguments)
    # Whatever the pixels show is seen again in the new file. The headers' doubt would be lost.
    if question := next((q for q in exam.questions if q.missing is Missing.SIDE), None):
        raise InputError(question.text, missing=question.missing)
    inside = any(out.resolve().is_relative_to(path.resolve()) for path in arguments.exam)
    if inside and out.exists() and not exam.source.images:
        raise InputError(f"{out} may be the exam itself. Name another file to write.")
    with_progress(export_file(out, lambda to: write_exam(to, exam), inputs=arguments.exam))
    return 0
