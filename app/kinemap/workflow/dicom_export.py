"""A case's results as DICOM objects, for a folder or the PACS."""

import uuid
from collections.abc import Collection, Sequence
from enum import Enum
from itertools import chain
from pathlib import Path

from pydicom import Dataset

from kinemap.drawing.figures.captures import lattice_capture, overlay_capture
from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.errors import InputError
from kinemap.imaging.case.case import Case
from kinemap.io.dicom_export.captures import (
    LATTICE_SERIES,
    OVERLAY_SERIES,
    capture,
    encapsulated_pdf,
)
from kinemap.io.dicom_export.measurement_report import measurement_report
from kinemap.io.dicom_export.segmentation import segmentation
from kinemap.io.dicom_export.study import SourceStudy, new_series
from kinemap.progress import Progress, Steps, span
from kinemap.workflow.export.service import export_folder
from kinemap.workflow.follow_up.visits import FollowUp
from kinemap.workflow.report import make_report, pdf_of
from kinemap.workflow.report.facts import is_unreviewed


class Part(Enum):
    """What can be exported, in the user's words."""

    OUTLINES = "Lesion outlines (Segmentation)"
    MEASUREMENTS = "Measurements (structured report)"
    OVERLAY = "Colour overlay of every slice (secondary captures)"
    LATTICE = "Lattice of curve types (secondary capture)"
    REPORT = "Report (encapsulated PDF)"


def available_parts(case: Case) -> list[Part]:
    absent = set() if case.training else {Part.LATTICE}
    if not any(lesion.voxels for lesion in case.lesions):
        absent.add(Part.OUTLINES)
    if is_unreviewed(case):
        absent.add(Part.MEASUREMENTS)
    return [part for part in Part if part not in absent]


def dicom_objects(
    case: Case,
    parts: Collection[Part] | None = None,
    style: SliceStyle | None = None,
    follow_up: FollowUp | None = None,
) -> Steps[list[Dataset]]:
    """By default, all that the case has. Measurements bring the outlines that they refer to."""
    study = SourceStudy(case.exam)
    wanted = [part for part in available_parts(case) if parts is None or part in parts]
    if not wanted:
        raise InputError("Choose something to export.")
    objects: list[Dataset] = []
    lesions = [lesion for lesion in case.lesions if lesion.voxels]
    report = None
    if Part.MEASUREMENTS in wanted or Part.REPORT in wanted:
        report = yield from span(make_report(case, follow_up=follow_up), 0, 0.05)
    if lesions and (Part.OUTLINES in wanted or Part.MEASUREMENTS in wanted):
        yield Progress("Encoding the outlines", 0.05)
        objects.append(segmentation(study, lesions))
    if report and Part.MEASUREMENTS in wanted:
        yield Progress("Encoding the measurements", 0.1)
        objects.append(measurement_report(study, report, objects[0] if lesions else None))
    if Part.OVERLAY in wanted:
        objects += yield from span(_overlays(study, case, style or SliceStyle()), 0.2, 0.8)
    if Part.LATTICE in wanted:
        yield Progress("Drawing the lattice", 0.8)
        series, images = new_series(LATTICE_SERIES, "lattice"), [*chain(*case.exam.source.images)]
        objects.append(capture(study, series, 1, lattice_capture(case), images, _rule(case)))
    if report and Part.REPORT in wanted:
        objects.append(encapsulated_pdf(study, (yield from span(pdf_of(report), 0.85, 1))))
    return objects


def new_folder_name() -> str:
    return f"kinemap-dicom-{uuid.uuid4().hex[:6]}"


def write_objects(objects: Sequence[Dataset], parent: Path, name: str = "") -> Steps[Path]:
    """Export into a new folder in `parent`. The objects name the patient, so it is private."""
    folder = parent / (name or new_folder_name())

    def write(draft: Path) -> Steps[None]:
        for count, one in enumerate(objects):
            yield Progress("Writing DICOM", count / len(objects))
            name = f"{one.SeriesNumber}-{one.Modality.lower()}-{one.InstanceNumber:04d}.dcm"
            one.save_as(draft / name, enforce_file_format=True)

    yield from export_folder(folder, write, inputs=(), private=True)
    return folder


def _overlays(study: SourceStudy, case: Case, style: SliceStyle) -> Steps[list[Dataset]]:
    grid, series = case.exam.grid, new_series(OVERLAY_SERIES, "colour overlay")
    captures = []
    for z, images in enumerate(zip(*case.exam.source.images, strict=True)):
        yield Progress("Drawing the overlays", z / grid.shape[0])
        pixels = overlay_capture(case, z, style)
        captures.append(capture(study, series, z + 1, pixels, images, _rule(case), grid))
    return captures


def _rule(case: Case) -> str:
    legend = case.colouring.legend
    return f"{legend.title}: {legend.rule.rstrip('.')}."
