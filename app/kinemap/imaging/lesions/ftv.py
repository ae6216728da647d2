"""Functional tumour volume (FTV) by the rule of the I-SPY trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinemap.arrays import Bytes, Mask
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.connected_components import drop_small, find_components
from kinemap.imaging.filters.morphology import dilate
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.lesions.crops import coordinates_mm, crop_of, in_box, mean_signal, widened
from kinemap.imaging.lesions.lesion import Box, Crop, FtvRule, Lesion, Origin, corner_of

EARLY_S = 150.0
LATE_S = 450.0
MOST_NEIGHBOURS = 26
BOX_MARGIN_MM = 3.0
LEAST_CUT_MM2 = 20.0
"""A vessel crosses a face in a smaller patch."""
_FACES = (("right", "left"), ("front", "back"), ("bottom", "top"))


@dataclass(frozen=True)
class Ftv:
    """`counted` holds the voxels that count; `rule` says in words how they were chosen.

    `cut_faces` names the faces of the box that enhancement crosses, and `cut` holds the counted
    voxels from which it does.
    """

    counted: Lesion
    volume_cc: float
    rule: str
    cut: Lesion
    cut_faces: tuple[str, ...]


def measure_ftv(exam: Exam, lesion: Lesion) -> Ftv:
    """Count by `lesion.ftv`, in its box or else within the lesion's outline.

    The trials count in a box, so an outline that was grown and not corrected gets one round it, in
    which all that is joined to the outline counts.

    With S0 the baseline, and S1 and S2 the phases nearest 150 s and 450 s, a voxel passes if S0
    reaches a share of the box's 95th percentile and 100 (S1 − S0) / S0 reaches a threshold. It
    counts if it lies in the box and in no omit box, SER = (S1 − S0) / (S2 − S0) reaches its
    minimum, and enough of its 26 neighbours pass, whether they lie in the box or not. If one
    phase is nearest to both times there is no SER, and that condition is left out.
    """
    grid, timing, rule = exam.grid, exam.timing, lesion.ftv
    grid.require_size()
    timing.seconds("Functional tumour volume")
    early, late = timing.frames_near(EARLY_S), timing.frames_near(LATE_S)
    two_times = late.start >= early.stop
    if rule.minimum_ser and not two_times:
        raise InputError("No phase follows the early one, so SER has no value. Set its limit to 0.")
    automatic = lesion.origin.method == "grown" and not lesion.origin.corrected
    voi = rule.box or (box_around([lesion], grid) if automatic else None)
    crop = widened(crop_of(voi, grid) if voi else lesion.crop, 1, grid.shape)
    counted = in_box(voi, grid, crop) if voi else lesion.mask_in(crop)
    passing = counted
    if counted.any():
        passing = _enhancing(exam, rule, crop, counted, early, late if two_times else None)
    for box in rule.omit:
        passing &= ~in_box(box, grid, crop)
    counted = counted & passing
    where = "In the box" if rule.box else "Within the outline"
    if automatic and not rule.box:
        parts = find_components(counted, corners=True)
        counted = parts.mask(parts.touching(lesion.mask_in(crop)))
        where = "Joined to the outline, in a box round it"
    cuts = _cuts(rule.box, grid, crop, counted, passing) if rule.box and counted.any() else {}
    cut = np.any([np.zeros_like(counted), *cuts.values()], axis=0)
    words = (
        f"{where}"
        f"{f', less {len(rule.omit)} omitted' if rule.omit else ''}: "
        f"baseline ≥ {rule.background_percent:g}% of its 95th percentile, "
        f"enhancement ≥ {rule.enhancement_percent:g}% at {timing.label(early)}, "
        f"{f'SER ≥ {rule.minimum_ser:g} against {timing.label(late)}, ' * two_times}"
        f"at least {rule.neighbours} of 26 neighbours passing"
    )
    found = Lesion.from_mask(lesion.name, counted, corner_of(crop))
    return Ftv(
        found, found.volume_cc(grid), words, Lesion.from_mask("", cut, corner_of(crop)), tuple(cuts)
    )


def box_around(lesions: Sequence[Lesion], grid: Grid) -> Box:
    """The box that holds some lesions, with a margin."""
    points_mm = np.concatenate([grid.to_mm(lesion.indices()) for lesion in lesions])
    return Box.around(points_mm, max(BOX_MARGIN_MM, *grid.spacing_mm))


def _cuts(box: Box, grid: Grid, crop: Crop, counted: Mask, passing: Mask) -> dict[str, Mask]:
    """By face, the counted voxels beside a patch beyond it that would count too."""
    cuts, beside = {}, passing & dilate(counted)
    sides = zip(_FACES, coordinates_mm(grid, crop), box.low_mm, box.high_mm, strict=True)
    for axis, (names, along, low, high) in enumerate(sides):
        least = LEAST_CUT_MM2 * np.abs(grid.affine[axis, :3]).max() / grid.voxel_mm3
        for name, beyond in zip(names, (along < low, along > high), strict=True):
            patches = drop_small(beside & beyond & ~counted, least, corners=True)
            if patches.any():
                cuts[name] = dilate(patches) & counted
    return cuts


def lesion_from_box(exam: Exam, rule: FtvRule, name: str) -> Lesion:
    """The voxels that count toward the functional tumour volume in the rule's box, if any do."""
    if not (rule.box and in_box(rule.box, exam.grid, crop_of(rule.box, exam.grid)).any()):
        raise InputError("The box holds no voxel of this exam. Its corners are in LPS mm.")
    empty = replace(Lesion.empty(), name=name, ftv=rule)
    return replace(measure_ftv(exam, empty).counted, ftv=rule, origin=Origin("ftv box"))


def _enhancing(
    exam: Exam, rule: FtvRule, crop: Crop, region: Mask, early: slice, late: slice | None
) -> Mask:
    s0, s1, s2 = (
        mean_signal(exam.signal, frames, crop).astype(np.float64)
        for frames in (slice(exam.timing.baseline_frames), early, late or early)
    )
    bright = 100 * s0 >= rule.background_percent * np.percentile(s0[region], 95)
    passing = bright & (s0 > 0) & (100 * (s1 - s0) >= rule.enhancement_percent * s0)
    counted = passing & (_neighbours(passing) >= rule.neighbours)
    if late is not None:
        with np.errstate(divide="ignore", invalid="ignore"):
            counted &= (s1 - s0) / (s2 - s0) >= rule.minimum_ser
    return np.asarray(counted)


def _neighbours(mask: Mask) -> Bytes:
    """How many of each voxel's 26 neighbours are set."""
    total = np.pad(mask, 1).astype(np.uint8)
    total = total[:-2] + total[1:-1] + total[2:]
    total = total[:, :-2] + total[:, 1:-1] + total[:, 2:]
    return total[..., :-2] + total[..., 1:-1] + total[..., 2:] - mask
