"""The enhancing areas of an exam. The list of findings and the one-click outline both read them."""

from dataclasses import dataclass, replace

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.imaging.anatomy.landmarks import Landmarks
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.morphology import distance_to_mm
from kinemap.imaging.findings.background import Background
from kinemap.imaging.findings.block import FramedBlock
from kinemap.imaging.findings.enhancement import relative_enhancement
from kinemap.imaging.findings.faint_masses import faint_masses
from kinemap.imaging.findings.grouping import Piece, as_piece, find_pieces, grouped
from kinemap.imaging.findings.rules import RULES, FindingRules
from kinemap.imaging.findings.standing import STAGE, Standing, find_standing
from kinemap.imaging.findings.vessels import opened
from kinemap.imaging.geometry.grid import Grid, Point
from kinemap.imaging.lesions.lesion import Crop, Kind, Lesion, bounds
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.progress import Progress, Steps, span


@dataclass(frozen=True, eq=False)
class Area:
    """Something that stands out from the background. `body` holds the voxels that do.

    height: its core's enhancement, in units of the background.
    course: its late over its early rise.
    fill: the share that it fills of the ellipsoid with its moments.
    evidence: grows with height, volume, fill and enhancement. It is no probability.
    """

    body: Lesion
    kind: Kind
    centre_mm: Point
    volume_mm3: float
    height: float
    course: float
    fill: float
    evidence: float
    listed: bool
    late: bool


@dataclass(frozen=True, eq=False)
class EnhancingAreas:
    """The `areas` of an exam's breasts, or of its tissue if it has none, by falling evidence."""

    background: Background
    areas: tuple[Area, ...]
    rules: FindingRules


def search_region(preprocessing: Preprocessing) -> Mask:
    return preprocessing.tissue if preprocessing.breast is None else preprocessing.breast


def find_areas(
    exam: Exam, preprocessing: Preprocessing, rules: FindingRules = RULES
) -> Steps[EnhancingAreas]:
    exam.grid.require_size()
    yield Progress(STAGE, 0.0)
    region = search_region(preprocessing)
    crop = bounds(region) or (slice(0, 1),) * 3
    landmarks = Landmarks() if preprocessing.anatomy is None else preprocessing.landmarks
    steps = standing_in(exam, preprocessing, crop, region[crop], landmarks, rules)
    standing = yield from span(steps, 0, 0.8)
    yield Progress(STAGE, 0.8)
    return EnhancingAreas(standing.background, areas_of(standing, rules), rules)


def block_of(grid: Grid, crop: Crop, rules: FindingRules) -> FramedBlock:
    return FramedBlock(grid, crop, max(rules.vessel_reach_mm, rules.ball_mm))


def standing_in(
    exam: Exam,
    preprocessing: Preprocessing,
    crop: Crop,
    mask: Mask,
    background: Background | Landmarks,
    rules: FindingRules,
) -> Steps[Standing]:
    """What stands out in a `mask` that is shaped as the `crop`."""
    block = block_of(exam.grid, crop, rules)
    signal, floor = preprocessing.denoised, preprocessing.floor
    enhancement = relative_enhancement(signal, exam.timing, floor, mask, block, rules)
    return find_standing(enhancement, background, rules)


def areas_of(standing: Standing, rules: FindingRules) -> tuple[Area, ...]:
    wholes = list(grouped(standing, find_pieces(standing, rules), rules))
    wholes = [whole for whole in wholes if whole.volume_mm3 >= rules.least_mm3]
    wholes = [_pruned(standing, whole, rules) for whole in wholes]
    areas = [_area(standing, whole, rules) for whole in _without_hot_spots(standing, wholes, rules)]
    for piece in faint_masses(standing, rules) if rules.faint_height < 1 else ():
        faint = _area(standing, piece, rules)
        taken = sum(area.body.shared_voxels(faint.body) for area in areas if area.listed)
        if taken < faint.body.voxels / 4:
            evidence = rules.least_evidence * piece.volume_mm3 / rules.faint_mm3
            areas.append(replace(faint, kind="mass", evidence=evidence, listed=True, late=True))
    return tuple(sorted(areas, key=lambda area: -area.evidence))


def body_of(block: FramedBlock, places: Array) -> Lesion:
    voxels = block.voxels(places)
    z, y, x = voxels.min(axis=0).tolist()
    mask = np.zeros(np.ptp(voxels, axis=0) + 1, np.bool_)
    mask[*(voxels - (z, y, x)).T] = True
    return Lesion("", (z, y, x), mask)


def _pruned(standing: Standing, whole: Piece, rules: FindingRules) -> Piece:
    """If most of it is thick, what is thin and reaches far from that is a vessel that feeds it."""
    block, spacing_mm = standing.block, standing.block.grid.spacing_mm
    if whole.volume_mm3 < rules.wide_mm3:
        return whole
    indices = block.indices(whole.places)
    indices -= indices.min(axis=0) - 1
    mask = np.zeros(indices.max(axis=0) + 2, np.bool_)
    mask[*indices.T] = True
    radius_mm = rules.ball_mm
    centres = distance_to_mm(~mask, spacing_mm, radius_mm) > radius_mm
    apart_mm = distance_to_mm(centres, spacing_mm, radius_mm + rules.spicule_mm)[*indices.T]
    if np.mean(apart_mm <= radius_mm + min(spacing_mm)) < rules.body_share:
        return whole
    kept = apart_mm <= radius_mm + rules.spicule_mm
    return as_piece(block, whole.places[kept], whole.values[kept])


def _is_wide(piece: Piece, rules: FindingRules) -> bool:
    """Whether it is large, dense and strong enough to be non-mass enhancement."""
    sizeable = piece.volume_mm3 >= rules.wide_mm3 and piece.axes_mm[0] > 2 * rules.ball_mm
    return sizeable and piece.fill >= rules.wide_fill and piece.core >= rules.wide_height


def _without_hot_spots(standing: Standing, wholes: list[Piece], rules: FindingRules) -> list[Piece]:
    """A wide area takes in the stronger ones that lie amid it, with their skirts."""
    block, places, values = standing.block, standing.places, standing.values
    kept, left = [], sorted(wholes, key=lambda whole: -whole.volume_mm3)
    while left:
        wide = left.pop(0)
        spots = (
            [each for each in left if _is_amid(each, wide, rules)] if _is_wide(wide, rules) else []
        )
        if spots:
            left = [piece for piece in left if piece not in spots]
            offsets_mm, skirts = block.offsets_mm(places), np.zeros(len(places), np.bool_)
            for spot in spots:
                apart_mm = np.linalg.norm(offsets_mm - spot.centre_mm, axis=1)
                skirts |= apart_mm < spot.axes_mm[2] / 2 + rules.gap_mm
            taken = np.isin(places, np.concatenate([each.places for each in (wide, *spots)]))
            taken |= skirts & (values > wide.core / 2)
            wide = as_piece(block, places[taken], values[taken])
        kept.append(wide)
    return kept


def _is_amid(spot: Piece, wide: Piece, rules: FindingRules) -> bool:
    offset_mm = spot.centre_mm - wide.centre_mm
    radius = float(np.sqrt(offset_mm @ np.linalg.solve(5 * wide.moments, offset_mm)))
    stronger = wide.core < spot.core < rules.hot_spot_ratio * wide.core
    return stronger and radius <= rules.hot_spot_radius and 2 * spot.volume_mm3 <= wide.volume_mm3


def _is_blood(standing: Standing, whole: Piece, rules: FindingRules) -> bool:
    """Whether it is thin and washes out as only blood does: vessels too broken to form runs."""
    course = standing.course(whole.places)
    if course >= min(rules.only_blood_course, rules.blood_course * standing.blood_course):
        return False
    some, least = whole.places[:: 1 + len(whole.places) // 200], whole.core / 2
    thick = opened(standing.block, standing.heights, some, rules.ball_mm, least) > 0
    return bool(thick.mean() < rules.body_share / 2)


def _area(standing: Standing, whole: Piece, rules: FindingRules) -> Area:
    block, (early, late) = standing.block, standing.rises(whole.places)
    rise = min(max(early, late / 2), 1.0)
    shortest, middle, longest = whole.axes_mm
    wide = _is_wide(whole, rules)
    excess = max(whole.core, 1) - rules.evidence_from
    fill = min(max(whole.fill, rules.wide_credit * wide), 1)
    evidence = excess * whole.volume_mm3 * fill**rules.fill_power * rise**rules.rise_power
    if not wide:
        evidence *= np.clip((rules.slender_aspect * middle / longest) ** 2, rules.slender_weight, 1)
    kind: Kind = "non-mass"
    if longest <= rules.focus_mm:
        kind = "focus"
    elif whole.fill >= rules.kind_fill and longest <= rules.kind_aspect * shortest:
        kind = "mass"
    listed = evidence >= rules.least_evidence or wide
    return Area(
        body_of(block, whole.places),
        kind,
        block.grid.point(whole.centre_mm / block.grid.spacing_mm + block.corner),
        whole.volume_mm3,
        whole.core,
        standing.course(whole.places),
        whole.fill,
        evidence,
        listed=listed and not (kind == "non-mass" and _is_blood(standing, whole, rules)),
        late=standing.is_late(whole.places),
    )
