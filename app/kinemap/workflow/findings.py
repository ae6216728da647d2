"""The findings of an exam as records and files: `kinemap find` and `kinemap.find`."""

from collections.abc import Sequence
from pathlib import Path

from kinemap import __version__
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.measuring import measured
from kinemap.imaging.findings.listing import NOTHING_LISTED, find_findings, sides_in_view
from kinemap.imaging.lesions.staging import Measured, extent, in_breast
from kinemap.io.csv_output import write_csv
from kinemap.io.filesystem.atomic import write_json
from kinemap.progress import Progress, Steps, span
from kinemap.workflow.export.lesion_files import write_mask
from kinemap.workflow.export.service import export_folder
from kinemap.workflow.measurement import COLUMNS, Record, record


def finding_steps(case: Case, folder: Path | None) -> Steps[Record]:
    lesions = yield from span(find_findings(case.exam, case.preprocessing), 0, 0.6)
    findings = []
    for lesion in lesions:
        yield Progress("Measuring", 0.6)
        findings.append((lesion, measured(case, lesion)))
    rows = [
        {"rank": rank, "kind": lesion.kind, **record(case.exam, lesion, found)}
        for rank, (lesion, found) in enumerate(findings, 1)
    ]
    summary = {
        "findings": rows,
        "breasts": {side: _breast(findings, side) for side in sides_in_view(case.preprocessing)},
        "notes": list(case.exam.notes),
        "kinemap": __version__,
    }

    def write(draft: Path) -> None:
        write_mask(draft / "candidates.nii.gz", case.exam, lesions)
        write_csv(draft / "candidates.csv", ["rank", "kind", *COLUMNS], map(dict.values, rows))
        write_json(draft / "summary.json", summary)

    if folder is not None:
        yield from span(export_folder(folder, write, inputs=case.exam.source.paths), 0.8, 1)
    return summary


def _breast(findings: Sequence[Measured], side: str) -> Record:
    own = in_breast(findings, side)
    nodes = [found.location.side for lesion, found in findings if lesion.kind == "node"]
    return {
        "findings": len(own),
        "nodes": nodes.count(side),
        "extent_mm": extent(own).caliper.length_mm if own else None,
        "note": None if own else NOTHING_LISTED,
    }
