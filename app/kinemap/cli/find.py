"""`kinemap find`: the masses, non-mass enhancement, foci and nodes that stand out in an exam."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from typing import Any

from kinemap.api.command_options import FindOptions
from kinemap.cli.arguments import add_exam, add_options, given
from kinemap.cli.terminal import show_result


def add_arguments(parser: ArgumentParser) -> None:
    add_exam(parser)
    add_options(parser, FindOptions, json="the findings")


def run(arguments: Namespace) -> int:
    from kinemap.api.lesions import find
    from kinemap.imaging.findings.listing import NOTHING_LISTED

    summary = find(arguments.exam, **given(arguments, FindOptions))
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
