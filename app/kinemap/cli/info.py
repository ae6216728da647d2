"""`kinemap info`: what an exam is, without a word about whose it is."""

import argparse
from dataclasses import asdict

from kinemap.cli.exam_options import add_exam_arguments, exam_from
from kinemap.cli.terminal import show_result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_exam_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    from kinemap.imaging.consistency.questions import OpenQuestion, open_questions

    exam = exam_from(arguments)
    grid = exam.grid
    result = {
        "shape": exam.signal.shape,
        "spacing_mm": grid.spacing_mm if grid.sized else None,
        "plane": grid.plane if grid.oriented else None,
        "first_voxel_mm": grid.point((0, 0, 0)) if grid.oriented and grid.sized else None,
        "times_s": exam.times_s,
        "time_source": exam.timing.source,
        "baseline_frames": exam.timing.baseline_frames,
        **asdict(exam.acquisition),
        "gains": exam.gains or None,
        "questions": [OpenQuestion(q, exam).for_command for q in open_questions(exam)],
        "notes": exam.notes,
    }
    show_result(result, arguments.json)
    return 0
