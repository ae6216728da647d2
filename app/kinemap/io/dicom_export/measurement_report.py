"""Measurements as a structured report (TID 1500), with a group for each segment."""

from collections.abc import Iterator, Sequence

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
from kinemap.imaging.lesions.measurements import DISTANCES, Measurements, measured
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
_SHARES = ("PERSISTENT", "PLATEAU", "WASHOUT")


def measurement_report(
    study: SourceStudy, case: Case, lesions: Sequence[Lesion], segmentation: Dataset
) -> sr.ComprehensiveSR:
    """`segmentation` was made of these `lesions`. The report is marked unverified."""
    images = outlined_images(case.exam)
    device = sr.DeviceObserverIdentifyingAttributes(
        uid.generate_uid(entropy_srcs=["Kinemap", __version__]), name="Kinemap"
    )
    groups = []
    for lesion, segment in zip(lesions, segmentation.SegmentSequence, strict=True):
        used = [images[z] for z in sorted(set(lesion.indices()[:, 0].tolist()))]
        groups.append(_group(study, case, lesion, _link(segmentation, segment, used), segment))
    content = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=sr.ObserverContext(codes.DCM.Device, device)),
        codes.SCT.MRIOfBreast if _is_breast(case) else codes.LN.MRIUnspecifiedBodyRegion,
        groups,
        codes.DCM.ImagingMeasurementReport,
    )
    scheme = hd.coding_schemes.CodingSchemeIdentificationItem(SCHEME, name="Kinemap")
    return study.adopt(
        sr.ComprehensiveSR(
            evidence=[*map(study.stand_in, images), segmentation],
            content=content,
            sop_instance_uid=hd.UID(),
            instance_number=1,
            is_complete=True,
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
    study: SourceStudy, case: Case, lesion: Lesion, link: sr.ReferencedSegment, segment: Dataset
) -> sr.VolumetricROIMeasurementsAndQualitativeEvaluations:
    found = measured(case, lesion)
    side = {"right": codes.SCT.Right, "left": codes.SCT.Left}.get(found.location.side or "")
    curves = (
        ("MEANCURVE", "Mean curve", found.kinetics.mean),
        ("WORSTCURVE", "Most suspicious curve", found.kinetics.suspicious),
    )
    group = sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(segment.TrackingUID, segment.TrackingID),
        referenced_segment=link,
        finding_type=codes.SCT.Lesion,
        finding_sites=[sr.FindingSite(codes.SCT.Breast, side)] if _is_breast(case) else None,
        measurements=[
            sr.Measurement(name, float(f"{value:.6g}"), unit)
            for name, value, unit in _numbers(found)
        ],
        qualitative_evaluations=[
            sr.QualitativeEvaluation(
                Code(code, SCHEME, meaning), _CURVES[DELAYED_NAMES.index(curve.delayed)]
            )
            for code, meaning, curve in curves
            if curve.delayed
        ],
    )
    for name, text in (*_texts(lesion, found), (codes.DCM.Comment, study.about)):
        if text := "".join(c for c in text if c.isprintable() or c == "\n").strip():
            item = sr.TextContentItem(name, text.replace("\n", "\r\n"), "CONTAINS")
            group[0].ContentSequence.append(item)
    return group


def _numbers(found: Measurements) -> Iterator[tuple[Code, float, Code]]:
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
