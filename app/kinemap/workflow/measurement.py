"""Measuring the lesion that a box, a point or a mask stands for, and its figures as a record."""

import math
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kinemap import __version__
from kinemap.arrays import Array, Floats
from kinemap.errors import InputError
from kinemap.imaging.case.case import Case, MapSettings
from kinemap.imaging.case.tile_statistics import habitat_shares
from kinemap.imaging.exam import Exam
from kinemap.imaging.findings.edges import subtraction
from kinemap.imaging.findings.outlines import grow_lesion
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.lesions.ftv import MOST_NEIGHBOURS, Ftv, lesion_from_box, measure_ftv
from kinemap.imaging.lesions.lesion import Box, FtvRule, Lesion, Origin
from kinemap.imaging.lesions.lesion_kinetics import LesionKinetics
from kinemap.imaging.lesions.measurements import DIAMETERS, DISTANCES, Measurements, measured
from kinemap.imaging.mappings.base import Colouring, ColourSettings
from kinemap.imaging.registration.motion_correction import corrected_exam, correction_of
from kinemap.progress import Steps, finish, span
from kinemap.workflow.analysis import prepare_case, recolour, train

if TYPE_CHECKING:
    from kinemap.io.masks.reading import MaskSource, Segment

Numbers = Sequence[float] | Array
FilePath = str | PathLike[str]
Record = dict[str, Any]

COLUMNS = (
    *("voxels", "volume_cc", "diameter_mm", "diameter_2_mm", "diameter_3_mm"),
    *("side", "clock", "quadrant", "nipple_distance_mm", "nipple"),
    *("centre_x_mm", "centre_y_mm", "centre_z_mm", "ftv_voxels", "ftv_cc"),
    *("washout_percent", "plateau_percent", "persistent_percent"),
    *("mean_early_percent", "mean_initial_phase", "mean_delayed_phase", "mean_delayed_percent"),
    *("suspicious_early_percent", "suspicious_initial_phase"),
    *("suspicious_delayed_phase", "suspicious_delayed_percent"),
    *("outline", "kinetic_rule", "ftv_rule", "time_source", "motion_corrected", "version"),
    *("to_nipple_mm", "to_skin_mm", "to_chest_wall_mm", "place", "short_axis_mm", "pieces"),
    *("ftv_cut_faces", "corrected_lengths", "rescaled"),
)
"""The keys of a `record`, in order."""

_BETTER_FIT = 1.03
"""A mask is shifted only if it then holds this much more enhancement."""


def measure(
    exam: Exam | Case | FilePath,
    *,
    box: Numbers | None = None,
    at: Numbers | None = None,
    mask: "MaskSource | None" = None,
    segment: str | int | None = None,
    neighbours: int = FtvRule.neighbours,
    enhancement: float = FtvRule.enhancement_percent,
    background: float = FtvRule.background_percent,
    ser: float = FtvRule.minimum_ser,
    omit: Sequence[Numbers] = (),
    nipple: Numbers | None = None,
    mapping: str | ColourSettings | None = None,
    scale: FilePath | None = None,
    correct_motion: bool = True,
    out: FilePath | None = None,
) -> Record:
    """Measure one lesion, and give what `kinemap measure --json` prints.

    exam: an exam, its path, or the case that `analyse` gave, whose work is then reused.
    box: (x0, y0, z0, x1, y1, z1) in LPS mm. The lesion is the functional tumour volume in it.
    at: (x, y, z) in LPS mm. The lesion is the enhancing area there.
    mask: a file, an image, or an array (z, y, x) on the exam's grid.
    segment: the name or number of one of the mask's segments.
    neighbours, enhancement, background, ser, omit: the rule for functional tumour volume.
    nipple: (x, y, z) in place of the estimate.
    mapping: adds statistics of that mapping's values. Its settings also give the time points.
    scale: a saved scale. It adds the lesion's shares of that scale's habitats.
    correct_motion: whether to align the phases of an exam that moved. A case is taken as it is.
    out: a folder for the files of `kinemap measure --out`.
    """
    thresholds = {"enhancement_percent": enhancement, "background_percent": background}
    rule = ftv_rule(box, omit, neighbours=neighbours, minimum_ser=ser, **thresholds)
    colours = ColourSettings(mapping) if isinstance(mapping, str) else mapping
    case = finish(as_case(exam, correct_motion, colours, scale))
    lesion = chosen_lesion(case, rule, at, mask, segment)
    found = measure_chosen(case, lesion, nipple)
    extras: Record = {}
    if colours and colours.name:
        voxels = np.ravel_multi_index(tuple(lesion.indices().T), case.exam.grid.shape)
        extras = mapping_statistics(case.colouring, case.curves(voxels), voxels)
    extras |= habitat_percentages(case, lesion) if scale else {}
    summary = {**record(case.exam, lesion, found), **extras, "notes": list(case.exam.notes)}
    if out is not None:
        from kinemap.workflow.export.lesion_files import write_all

        inputs = [Path(each) for each in (mask, scale) if isinstance(each, str | PathLike)]
        finish(write_all(Path(out), case, lesion, found, extras, inputs))
    return summary


def as_case(
    exam: Exam | Case | FilePath,
    correct_motion: bool,
    colours: ColourSettings | None = None,
    scale: FilePath | None = None,
) -> Steps[Case]:
    """A case to measure on. It gets a map only from a `scale`, or if its mapping needs one."""
    from kinemap.workflow.api import open_exam

    if isinstance(exam, Case):
        case = (yield from recolour(exam, colours)) if colours else exam
    else:
        exam = exam if isinstance(exam, Exam) else open_exam(exam)
        exam = yield from span(corrected_exam(exam, correct_motion), 0, 0.6)
        case = yield from span(prepare_case(exam, colours), 0.6, 0.9)
    if scale is not None:
        from kinemap.io.formats.scale_file import read_scale
        from kinemap.workflow.scales import apply_scale

        return (yield from apply_scale(case, read_scale(Path(scale))))
    if case.training is None and case.colouring.on_map is not None:
        return (yield from train(case, MapSettings()))
    return case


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
    case: Case,
    rule: FtvRule,
    at: Numbers | None,
    mask: "MaskSource | None",
    segment: str | int | None = None,
) -> Lesion:
    """The lesion that the rule's box, a point or a mask stands for."""
    if sum(way is not None for way in (rule.box, at, mask)) != 1:
        raise InputError("Say what to measure with exactly one of a box, a point (at) and a mask.")
    if segment is not None and mask is None:
        raise InputError("A segment is part of a mask, so give a mask with it.")
    if at is not None:
        lesion = grow_lesion(case.exam, case.preprocessing, as_point(at))
    elif mask is not None:
        from kinemap.io.masks.reading import read_lesion

        lesion = lesion_from_segment(case.exam, read_lesion(mask, case.exam, segment))
    else:
        lesion = lesion_from_box(case.exam, rule, "Lesion")
    return replace(lesion, name="Lesion", ftv=rule)


def lesion_from_segment(exam: Exam, segment: "Segment") -> Lesion:
    """A mask that was drawn after contrast lies where that phase lay before motion correction.

    So it is shifted with that phase, by whole voxels, if it then fits the enhancement better. Its
    shape and volume stay those of the file.
    """
    lesion = Lesion.from_mask(segment.name, segment.block, segment.corner, "mask")
    correction, early, grid = correction_of(exam), exam.timing.early(), exam.grid
    if correction is None or (field := correction.fields.get(early.stop - 1)) is None:
        return lesion
    some_mm = lesion.indices()[:: 1 + lesion.voxels // 500] * grid.spacing_mm
    corner = lesion.corner + np.rint((field.undone_at(some_mm) - some_mm).mean(0) / grid.spacing_mm)
    if (corner < 0).any() or (corner + lesion.mask.shape > grid.shape).any():
        return lesion
    z, y, x = corner.astype(int).tolist()
    moved = replace(lesion, corner=(z, y, x), origin=Origin("moved mask"))
    before, after = (
        subtraction(exam, exam.signal, early, each.crop)[each.mask].mean()
        for each in (lesion, moved)
    )
    return moved if after > _BETTER_FIT * abs(before) else lesion


def measure_chosen(case: Case, lesion: Lesion, nipple: Numbers | None) -> Measurements | None:
    """None for an empty box, which is a result: a tumour may have responded completely."""
    placed = {} if nipple is None else case.preprocessing.landmarks.placed_nipple(as_point(nipple))
    case = replace(case, nipples_mm=case.nipples_mm | placed)
    found = measured(case, lesion) if lesion.voxels else None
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


def mapping_statistics(colouring: Colouring, curves: Floats, voxels: Array | None) -> Record:
    """Of each of the mapping's values, over the curves (n, t) that have one."""
    found: Record = {"mapping": colouring.name}
    for name, values in colouring.values(curves, voxels).items():
        known = values[np.isfinite(values)].astype(np.float64)
        figures = [None] * 5
        if len(known):
            figures = np.array(
                [known.mean(), known.std(), *np.percentile(known, (10, 50, 90))]
            ).tolist()
        names = (f"{name}_{each}" for each in ("mean", "sd", "p10", "median", "p90"))
        found |= dict(zip(names, figures, strict=True))
    return found


def habitat_percentages(case: Case, lesion: Lesion) -> Record:
    shares = (100 * habitat_shares(case, lesion)).tolist()
    return {f"habitat_{number}_percent": share for number, share in enumerate(shares, 1)}


def record(exam: Exam, lesion: Lesion, found: Measurements | None) -> Record:
    """A flat row of plain values, with the same keys for any lesion. What is unknown is None."""
    location, uptake = found and found.location, found.kinetics if found else None
    ftv = found.ftv if found else measure_ftv(exam, lesion)
    unknown = None, None, None
    longest, middle, shortest = found.diameters_mm if found else (0.0, 0.0, 0.0)
    x, y, z = location.centre_mm if location else unknown
    values: Record = {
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
        **kinetic_columns(uptake, ftv),
        "outline": lesion.origin_text,
        "ftv_rule": ftv and ftv.rule,
        "time_source": exam.timing.source,
        "motion_corrected": exam.motion_corrected,
        "version": __version__,
        **{f"{name}_mm": found and found.length_mm(name) for name in DISTANCES},
        "place": location and location.part,
        "short_axis_mm": found and found.short_axis_mm,
        "pieces": found.pieces if found else 0,
        "ftv_cut_faces": ftv and " ".join(ftv.cut_faces),
        "corrected_lengths": " ".join(n for n in (*DIAMETERS, *DISTANCES) if n in lesion.calipers),
        "rescaled": bool(exam.gains),
    }
    return {name: values[name] for name in COLUMNS}


def kinetic_columns(uptake: LesionKinetics | None, ftv: Ftv | None) -> Record:
    """The part of a `record` that depends on the times of the phases."""
    persistent, plateau, washout = (uptake and uptake.shares_percent) or (None, None, None)
    return {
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
        "kinetic_rule": uptake and uptake.rule,
    }
