"""From a lesion at one visit to its change."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinemap.arrays import Doubles
from kinemap.errors import InputError
from kinemap.imaging.case.case import Case
from kinemap.imaging.findings.edges import LEVEL_PERCENT
from kinemap.imaging.findings.outlines import grow_lesion
from kinemap.imaging.follow_up.alignment import Alignment
from kinemap.imaging.follow_up.changes import Change, VisitLesion, is_regrown, measure_visit
from kinemap.imaging.follow_up.common_times import Times, common_times, times_of
from kinemap.imaging.follow_up.counterpart import counterpart
from kinemap.imaging.geometry.grid import Grid, Point
from kinemap.imaging.lesions.lesion import Lesion

MOST_PLACES = 3000
LEAST_SEEN = 0.5
"""The share of a lesion's site that the other exam must hold."""
WEAKEST_SHARE = 0.6
"""A lesion that barely passes the colour gate is looked for down to this share of its own rise."""


class Site(NamedTuple):
    """A lesion of the current exam, a point that the user chose in the prior one, or both."""

    name: str
    lesion: Lesion | None
    pick_mm: Point | None

    @property
    def lesion_id(self) -> str | None:
        return self.lesion.id if self.lesion else None


def compare(current: Case, prior: Case, alignment: Alignment, site: Site) -> Change:
    times_s = common_times(times_of(current.exam.timing), times_of(prior.exam.timing))

    def measured(case: Case, lesion: Lesion | None) -> VisitLesion | None:
        return measure_visit(case, lesion, times_s, current) if lesion else None

    now, before = measured(current, site.lesion), measured(prior, _picked(prior, site))
    seen = True
    if now is not None and site.pick_mm is None:
        places_mm = alignment.to_prior(_places_mm(now.lesion, current.exam.grid))
        if seen := alignment.found and _holds(prior.exam.grid, places_mm):
            before = measured(prior, _found(prior, places_mm, now, times_s))
    elif now is None and before is not None:
        places_mm = alignment.to_current(_places_mm(before.lesion, prior.exam.grid))
        if seen := alignment.found and _holds(current.exam.grid, places_mm):
            now = measured(current, _found(current, places_mm, before, times_s))

    notes = []
    if not seen:
        notes.append(f"Its place in the {'prior' if now else 'current'} exam is not known.")
    elif not (now and before):
        notes.append(f"Nothing enhances there in the {'prior' if now else 'current'} exam.")
    elif not is_regrown(now.lesion):
        notes.append("The current outline is yours and the prior one was grown: check both.")
    for name, finding, case in (("prior", before, prior), ("current", now, current)):
        if finding and _at_edge(finding.lesion, case.exam.grid):
            notes.append(f"It reaches the edge of the {name} exam, and may be cut off.")
    return Change(site.name, before, now, seen, " ".join(notes), site.lesion_id)


def _picked(prior: Case, site: Site) -> Lesion | None:
    if site.pick_mm is None:
        return None
    level_percent = (site.lesion and site.lesion.level_percent) or LEVEL_PERCENT
    try:
        grown = grow_lesion(prior.exam, prior.preprocessing, site.pick_mm, site.name, level_percent)
    except InputError:
        return None
    return replace(grown, ftv=site.lesion.ftv) if site.lesion else grown


def _found(case: Case, places_mm: Doubles, known: VisitLesion, times_s: Times) -> Lesion | None:
    least_percent = WEAKEST_SHARE * known.kinetics.mean.early_percent
    least_percent = min(case.colour_settings.gate_percent, least_percent)
    return counterpart(case, places_mm, known.lesion, times_s, least_percent)


def _places_mm(lesion: Lesion, grid: Grid) -> Doubles:
    return grid.to_mm(lesion.indices()[:: 1 + lesion.voxels // MOST_PLACES])


def _holds(grid: Grid, places_mm: Doubles) -> bool:
    from_middle = np.abs(grid.to_index(places_mm) - (np.array(grid.shape) - 1) / 2)
    return bool((from_middle <= np.array(grid.shape) / 2).all(axis=1).mean() >= LEAST_SEEN)


def _at_edge(lesion: Lesion, grid: Grid) -> bool:
    pairs = zip(lesion.crop, grid.shape, strict=True)
    return any(size > 1 and (part.start == 0 or part.stop == size) for part, size in pairs)
