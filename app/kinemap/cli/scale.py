"""`kinemap scale`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from kinemap.cli.exam_options import add_exam_arguments, source_from
from kinemap.cli.map_options import add_map_arguments, map_settings
from kinemap.cli.terminal import show_result, with_progress
from kinemap.errors import InputError
from kinemap.progress import Steps, span


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Each EXAM is one exam. Give an exam of several files as their folder."
    add_exam_arguments(parser, motion=True)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="the scale, such as site.kscale")
    add("--json", action="store_true", help="print the summary as JSON")
    add_map_arguments(parser)


def run(arguments: Namespace) -> int:
    from kinemap.imaging.exam import Exam
    from kinemap.imaging.registration.motion_correction import corrected_exam
    from kinemap.io.exams.opening import read_source
    from kinemap.io.formats.scale_file import write_scale
    from kinemap.workflow.export.protection import check_target
    from kinemap.workflow.export.service import export_file
    from kinemap.workflow.scales import train_scale

    settings, source, out = map_settings(arguments), source_from(arguments), arguments.out
    # Found now, and not after every exam before it has been read.
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: --out must name a file in a folder that exists.")
    for path in source.paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
    check_target(out, source.paths)

    def read(path: Path) -> Steps[Exam]:
        exam = yield from span(read_source(replace(source, paths=(path,))), 0, 0.2)
        return (yield from span(corrected_exam(exam, arguments.correct_motion), 0.2, 1))

    readers = [partial(read, path) for path in source.paths]
    scale = with_progress(train_scale(readers, settings))
    with_progress(export_file(out, lambda to: write_scale(to, scale), inputs=source.paths))
    summary = {"exams": scale.exams, "tiles": len(scale.map), "times_s": scale.times_s}
    show_result(summary, arguments.json)
    return 0
