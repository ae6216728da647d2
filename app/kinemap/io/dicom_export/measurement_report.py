"""The report as a DICOM SR (TID 1500): a group for each finding and each breast, and the text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import highdicom as hd
from highdicom import sr
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from kinemap import __version__
from kinemap.imaging.case.case import Case
from kinemap.imaging.exam import ImageReference
from kinemap.imaging.kinetics.classes import DELAYED_NAMES
from kinemap.imaging.lesions.birads import entered
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.lesions.measurements import DISTANCES, Measurements
from kinemap.imaging.reporting.record import Report, ReportedBreast, ReportedFinding
from kinemap.io.dicom_export.segmentation import outlined_images
from kinemap.io.dicom_export.study import (
    SourceStudy,
    frames_by_instance,
    new_series,
)

SERIES_NUMBER = 9002
SCHEME = "99KINEMAP"
"""Our own codes, for what the standard has no word for."""

_MM = Code("mm", "UCUM", "mm")
_ML = Code("ml", "UCUM", "ml")
_PERCENT = Code("%", "UCUM", "%")
_CURVES = (
    codes.DCM.PersistentDelayedPhaseType1Curve,
    codes.DCM.PlateauDelayedPhaseType2Curve,
    codes.DCM.WashoutDelayedPhaseType3Curve,
)
_DISTANCES = (
    codes.DCM.DistanceFromNipple,
    codes.DCM.DistanceFromSkin,
    codes.DCM.DistanceFromChestWall,
)
_EVALUATIONS = Code("C0034375", "UMLS", "Qualitative Evaluations")
_SIDES = {"right": codes.SCT.Right, "left": codes.SCT.Left}
_SHARES = ("PERSISTENT", "PLATEAU", "WASHOUT")


def measurement_report(
    study: SourceStudy, report: Report, segmentation: Dataset | None
) -> sr.ComprehensiveSR:
    """`segmentation` was made of the report's findings, if it has any.

    The document is preliminary until the report is read, and is never marked as verified.
    """
    case = report.case
    images = outlined_images(case.exam)
    device = sr.DeviceObserverIdentifyingAttributes(
        uid.generate_uid(entropy_srcs=["Kinemap", __version__]), name="Kinemap"
    )
    groups: list[Any] = []
    if segmentation is not None:
        for finding, segment in zip(
            report.facts.findings, segmentation.SegmentSequence, strict=True
        ):
            used = [images[z] for z in sorted(set(finding.lesion.indices()[:, 0].tolist()))]
            groups.append(_group(study, case, finding, _link(segmentation, segment, used), segment))
    groups += [_breast_group(each, report.categories[each.side]) for each in report.facts.breasts]
    content = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=sr.ObserverContext(codes.DCM.Device, device)),
        codes.SCT.MRIOfBreast if _is_breast(case) else codes.LN.MRIUnspecifiedBodyRegion,
        groups
        or [sr.MeasurementsAndQualitativeEvaluations(sr.TrackingIdentifier(hd.UID(), "Exam"))],
        codes.DCM.ImagingMeasurementReport,
    )
    content[0].ContentSequence.append(_narrative(study, report))
    scheme = hd.coding_schemes.CodingSchemeIdentificationItem(SCHEME, name="Kinemap")
    return study.adopt(
        sr.ComprehensiveSR(
            evidence=[*map(study.stand_in, images), *filter(None, [segmentation])],
            content=content,
            sop_instance_uid=hd.UID(),
            instance_number=1,
            is_complete=True,
            is_final=report.read,
            coding_schemes=[scheme],
            **new_series(SERIES_NUMBER, "measurements"),
        )
    )


def _is_breast(case: Case) -> bool:
    return case.preprocessing.breast is not None


def _link(
    segmentation: Dataset, segment: Dataset, images: Sequence[ImageReference]
) -> sr.ReferencedSegment:
    sources = [
        sr.SourceImageForSegmentation(class_uid, instance_uid, frames or None)
        for (class_uid, instance_uid), frames in frames_by_instance(images).items()
    ]
    return sr.ReferencedSegment(
        segmentation.SOPClassUID,
        segmentation.SOPInstanceUID,
        segment.SegmentNumber,
        source_images=sources,
    )


def _group(
    study: SourceStudy,
    case: Case,
    finding: ReportedFinding,
    link: sr.ReferencedSegment,
    segment: Dataset,
) -> sr.VolumetricROIMeasurementsAndQualitativeEvaluations:
    lesion, found = finding.lesion, finding.found
    side = _SIDES.get(found.location.side or "")
    curves = (
        ("MEANCURVE", "Mean curve", found.kinetics.mean),
        ("WORSTCURVE", "Most suspicious curve", found.kinetics.suspicious),
    )
    group = sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(segment.TrackingUID, segment.TrackingID),
        referenced_segment=link,
        finding_type=codes.SCT.Lesion,
        finding_sites=[sr.FindingSite(codes.SCT.Breast, side)] if _is_breast(case) else None,
        measurements=_measurements([*_numbers(found), *_habitats(finding)]),
        qualitative_evaluations=[
            sr.QualitativeEvaluation(
                Code(code, SCHEME, meaning), _CURVES[DELAYED_NAMES.index(curve.delayed)]
            )
            for code, meaning, curve in curves
            if curve.delayed
        ],
    )
    texts = *_texts(lesion, found), (codes.DCM.Comment, study.about)
    group[0].ContentSequence.extend(_text_items(texts))
    return group


def _breast_group(
    breast: ReportedBreast, category: str
) -> sr.MeasurementsAndQualitativeEvaluations:
    made_of, extent = breast.composition, breast.extent
    numbers = (
        ("EXTENT", "Extent of the findings", extent.length_mm if extent else None, _MM),
        ("BREASTVOLUME", "Volume of the breast", made_of.volume_cc if made_of else None, _ML),
        ("GLAND", "Share of gland", made_of.gland_percent if made_of else None, _PERCENT),
        (
            "BACKGROUND",
            "Background enhancement",
            made_of.background_percent if made_of else None,
            _PERCENT,
        ),
    )
    group = sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(hd.UID(), f"{breast.side.capitalize()} breast"),
        finding_sites=[sr.FindingSite(codes.SCT.Breast, _SIDES[breast.side])],
        measurements=_measurements(
            (Code(code, SCHEME, meaning), value, unit) for code, meaning, value, unit in numbers
        ),
    )
    group[0].ContentSequence.extend(_text_items([(codes.DCM.AssessmentCategory, category)]))
    return group


def _narrative(study: SourceStudy, report: Report) -> sr.ContainerContentItem:
    """The text of page 1, as the qualitative evaluations of the whole report."""
    status = " ".join([f"{report.status}.", study.about, *report.facts.cautions])
    texts = [(codes.DCM.Comment, status)]
    for section in report.sections:
        name = Code(section.title.upper(), SCHEME, section.title)
        texts.append((name, "\n".join(report.paragraphs(section))))
    container = sr.ContainerContentItem(_EVALUATIONS, False, relationship_type="CONTAINS")
    container.ContentSequence = sr.ContentSequence(list(_text_items(texts)))
    return container


def _text_items(texts: Iterable[tuple[Code, str]]) -> Iterator[sr.TextContentItem]:
    for name, text in texts:
        if text := "".join(c if c.isprintable() or c == "\n" else " " for c in text).strip():
            yield sr.TextContentItem(name, text.replace("\n", "\r\n"), "CONTAINS")


def _measurements(numbers: Iterable[tuple[Code, float | None, Code]]) -> list[sr.Measurement]:
    return [
        sr.Measurement(name, float(f"{value:.6g}"), unit)
        for name, value, unit in numbers
        if value is not None
    ]


def _habitats(finding: ReportedFinding) -> Iterator[tuple[Code, float, Code]]:
    for number, percent in enumerate(finding.habitats_percent, 1):
        yield Code(f"HABITAT{number}", SCHEME, f"Share of habitat {number}"), percent, _PERCENT


def _numbers(found: Measurements) -> Iterator[tuple[Code, float | None, Code]]:
    longest, across, third = found.diameters_mm
    yield codes.SCT.Volume, found.volume_cc, _ML
    yield codes.SCT.LongAxis, longest, _MM
    yield codes.SCT.ShortAxis, across, _MM
    yield Code("THIRDAXIS", SCHEME, "Third axis"), third, _MM
    if found.location.nipple_distance_mm is not None:
        centre = Code("NIPPLECENTRE", SCHEME, "Distance of the centre from the nipple")
        yield centre, found.location.nipple_distance_mm, _MM
    for name, code in zip(DISTANCES, _DISTANCES, strict=True):
        if (length_mm := found.length_mm(name)) is not None:
            yield code, length_mm, _MM
    if found.ftv is not None:
        yield Code("FTV", SCHEME, "Functional tumour volume"), found.ftv.volume_cc, _ML
    yield Code("EARLY", SCHEME, "Early enhancement"), found.kinetics.mean.early_percent, _PERCENT
    worst = found.kinetics.suspicious
    for code, meaning, percent in (
        ("WORSTEARLY", "Early enhancement of the most suspicious part", worst.early_percent),
        ("WORSTDELAYED", "Delayed change of the most suspicious part", worst.delayed_percent),
    ):
        yield Code(code, SCHEME, meaning), percent, _PERCENT
    for code, name, share in zip(
        _SHARES, DELAYED_NAMES, found.kinetics.shares_percent or (), strict=False
    ):
        yield Code(code, SCHEME, f"Share of {name} voxels"), share, _PERCENT


def _texts(lesion: Lesion, found: Measurements) -> Iterator[tuple[Code, str]]:
    location = found.location
    estimated = location.nipple == "estimated"
    yield (
        Code("LOCATION", SCHEME, "Location"),
        location.words + " (from an estimated nipple position)" * estimated,
    )
    reading = "; ".join(f"{label}: {words}" for label, words in entered(lesion.reading))
    yield Code("READING", SCHEME, "Reader's BI-RADS entries"), reading
    yield Code("NOTE", SCHEME, "Reader's note"), lesion.note
    yield Code("OUTLINE", SCHEME, "Outline"), lesion.origin_text
    yield Code("KINETICRULE", SCHEME, "Kinetic rule"), found.kinetics.rule
    if found.ftv is not None:
        yield Code("FTVRULE", SCHEME, "Functional tumour volume rule"), found.ftv.rule
