"""Measuring the lesion that a box, a point or a mask stands for, and its figures as a record."""

import math
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kinemap import __version__
from kinemap.arrays import Array
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.findings.outlines import grow_lesion
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.lesions.ftv import MOST_NEIGHBOURS, lesion_from_box, measure_ftv
from kinemap.imaging.lesions.lesion import Box, FtvRule, Lesion
from kinemap.imaging.lesions.measurements import Measurements, measure_lesion
from kinemap.imaging.preprocessing import Preprocessing, preprocess_exam
from kinemap.imaging.registration.motion_correction import corrected_exam
from kinemap.progress import finish

Numbers = Sequence[float] | Array
MaskSource = str | PathLike[str] | Array
Record = dict[str, Any]


def measure(
    exam: Exam,
    *,
    box: Numbers | None = None,
    at: Numbers | None = None,
    mask: MaskSource | None = None,
    neighbours: int = FtvRule.neighbours,
    omit: Sequence[Numbers] = (),
    nipple: Numbers | None = None,
    correct_motion: bool = True,
) -> Record:
    """Measure one lesion, and give what `kinemap measure --json` prints.

    box: (x0, y0, z0, x1, y1, z1) in LPS mm. The lesion is the functional tumour volume in it.
    at: (x, y, z) in LPS mm. The lesion is grown from there.
    mask: a file, or an array (z, y, x) on the exam's grid.
    `neighbours` and the `omit` boxes belong to the rule for functional tumour volume.
    `nipple` (x, y, z) takes the place of the estimate.
    """
    rule = ftv_rule(box, omit, neighbours=neighbours)
    exam = finish(corrected_exam(exam, correct_motion))
    preprocessing = finish(preprocess_exam(exam))
    lesion = chosen_lesion(exam, preprocessing, rule, at, mask)
    return summary(exam, lesion, measure_chosen(exam, preprocessing, lesion, nipple))


def ftv_rule(box: Numbers | None, omit: Sequence[Numbers], **thresholds: Any) -> FtvRule:
    rule = FtvRule(None if box is None else as_box(box), tuple(map(as_box, omit)), **thresholds)
    if rule.neighbours not in range(MOST_NEIGHBOURS + 1):
        raise InputError(f"Neighbours must be a whole number from 0 to {MOST_NEIGHBOURS}.")
    if not (0 <= rule.background_percent <= 100 and 0 <= rule.enhancement_percent < math.inf):
        raise InputError("Background must be 0 to 100%, and enhancement 0% or more.")
    if not math.isfinite(rule.minimum_ser):
        raise InputError("The least signal enhancement ratio must be a number.")
    return rule


def chosen_lesion(
    exam: Exam,
    preprocessing: Preprocessing,
    rule: FtvRule,
    at: Numbers | None,
    mask: MaskSource | None,
) -> Lesion:
    """The lesion that the rule's box, a point or a mask stands for."""
    if sum(way is not None for way in (rule.box, at, mask)) != 1:
        raise InputError("Say what to measure with exactly one of a box, a point (at) and a mask.")
    if at is not None:
        lesion = grow_lesion(exam, preprocessing, as_point(at))
    elif mask is not None:
        lesion = lesion_from_mask(exam, mask, "Lesion")
    else:
        lesion = lesion_from_box(exam, rule, "Lesion")
    return replace(lesion, ftv=rule)


def lesion_from_mask(exam: Exam, mask: MaskSource, name: str) -> Lesion:
    if not isinstance(mask, np.ndarray):
        from kinemap.io.masks.reading import read_mask

        mask = read_mask(Path(mask), exam.grid)
    elif mask.shape != exam.grid.shape:
        raise InputError(f"The mask is shaped {mask.shape}, but the exam {exam.grid.shape}.")
    lesion = Lesion.from_mask(name, mask > 0, method="mask")
    if not lesion.voxels:
        raise InputError("The mask holds no voxel of this exam.")
    return lesion


def measure_chosen(
    exam: Exam, preprocessing: Preprocessing, lesion: Lesion, nipple: Numbers | None
) -> Measurements | None:
    """None for an empty box, which is a result: a tumour may have responded completely."""
    placed = None if nipple is None else preprocessing.landmarks.placed_nipple(as_point(nipple))
    found = (
        measure_lesion(exam, preprocessing, lesion, nipples_mm=placed) if lesion.voxels else None
    )
    if placed and found and (side := found.location.side) and side not in placed:
        raise InputError(f"The lesion is on the {side}, but the nipple is not. Give it in LPS mm.")
    return found


def as_box(corners: Numbers) -> Box:
    return Box.around(_millimetres(corners, "A box", "x0,y0,z0,x1,y1,z1").reshape(2, 3))


def as_point(at: Numbers) -> Point:
    x, y, z = _millimetres(at, "A point", "x,y,z").tolist()
    return x, y, z


def _millimetres(values: Numbers, what: str, form: str) -> Array:
    numbers = np.asarray(values, np.float64).ravel()
    if len(numbers) != len(form.split(",")) or not np.all(np.abs(numbers) < 1e6):
        raise InputError(f"{what} is {form} in millimetres (LPS).")
    return numbers


def summary(exam: Exam, lesion: Lesion, found: Measurements | None) -> Record:
    return {**record(exam, lesion, found), "notes": list(exam.notes)}


def record(exam: Exam, lesion: Lesion, found: Measurements | None) -> Record:
    """A flat row of plain values, with the same keys for any lesion. What is unknown is None."""
    location, uptake = found and found.location, found and found.kinetics
    ftv = found.ftv if found else measure_ftv(exam, lesion)
    unknown = None, None, None
    longest, middle, shortest = found.diameters_mm if found else (0.0, 0.0, 0.0)
    x, y, z = location.centre_mm if location else unknown
    persistent, plateau, washout = (uptake and uptake.shares_percent) or unknown
    return {
        "voxels": lesion.voxels,
        "volume_cc": found.volume_cc if found else 0.0,
        "diameter_mm": longest,
        "diameter_2_mm": middle,
        "diameter_3_mm": shortest,
        "side": location and location.side,
        "clock": location and location.clock,
        "quadrant": location and location.quadrant,
        "nipple_distance_mm": location and location.nipple_distance_mm,
        "nipple": location and location.nipple,
        "centre_x_mm": x,
        "centre_y_mm": y,
        "centre_z_mm": z,
        "ftv_voxels": ftv and ftv.counted.voxels,
        "ftv_cc": ftv and ftv.volume_cc,
        "washout_percent": washout,
        "plateau_percent": plateau,
        "persistent_percent": persistent,
        "mean_early_percent": uptake and uptake.mean.early_percent,
        "mean_initial_phase": uptake and uptake.mean.initial,
        "mean_delayed_phase": uptake and uptake.mean.delayed,
        "mean_delayed_percent": uptake and uptake.mean.delayed_percent,
        "suspicious_early_percent": uptake and uptake.suspicious.early_percent,
        "suspicious_initial_phase": uptake and uptake.suspicious.initial,
        "suspicious_delayed_phase": uptake and uptake.suspicious.delayed,
        "suspicious_delayed_percent": uptake and uptake.suspicious.delayed_percent,
        "outline": lesion.origin_text,
        "kinetic_rule": uptake and uptake.rule,
        "ftv_rule": ftv and ftv.rule,
        "time_source": exam.timing.source,
        "motion_corrected": exam.motion_corrected,
        "version": __version__,
    }
