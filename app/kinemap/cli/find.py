"""`kinemap find`: the masses, non-mass enhancement, foci and nodes that stand out in an exam."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kinemap.cli.exam_options import add_exam_arguments, exam_from
from kinemap.cli.terminal import show_result, with_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_exam_arguments(parser, motion=True)
    add = parser.add_argument
    add("--out", type=Path, metavar="DIR", help="also write the findings' mask and their table")
    add("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    from kinemap.imaging.findings.listing import NOTHING_LISTED
    from kinemap.workflow.analysis import prepare_case
    from kinemap.workflow.findings import finding_steps

    case = with_progress(prepare_case(exam_from(arguments)))
    summary = with_progress(finding_steps(case, arguments.out))
    if arguments.json:
        show_result(summary, as_json=True)
        return 0
    lines: dict[str, object] = {str(row["rank"]): _brief(row) for row in summary["findings"]}
    for side, breast in summary["breasts"].items():
        lines[side] = breast["note"] or f"Its findings span {breast['extent_mm']:.0f} mm."
    caveat = "This list is not a diagnosis, and may miss disease." if lines else NOTHING_LISTED
    show_result(lines | {"notes": [caveat, *summary["notes"]]}, as_json=False)
    return 0


def _brief(row: Mapping[str, Any]) -> str:
    place = row["clock"] and f"{row['clock']} o'clock"
    parts = [row["kind"], row["side"], place or row["quadrant"] or row["place"]]
    short_mm = row["short_axis_mm"]
    parts.append(f"short axis {short_mm:.0f} mm" if short_mm else f"{row['diameter_mm']:.0f} mm")
    parts += [f"{row['volume_cc']:.2f} cc", row["suspicious_delayed_phase"]]
    return ", ".join(filter(None, parts))
