"""A case beside a prior exam: aligned, on one lattice and one legend, with each lesion's change."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from kinemap.errors import InputError
from kinemap.imaging.case.case import Case, Training
from kinemap.imaging.case.labelling import label_voxels
from kinemap.imaging.exam import Exam, Source
from kinemap.imaging.follow_up.alignment import Alignment, align_visits
from kinemap.imaging.follow_up.cautions import cautions
from kinemap.imaging.follow_up.changes import Change
from kinemap.imaging.follow_up.common_times import carrying, common_times, times_of
from kinemap.imaging.follow_up.pairing import Site, compare
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.mappings.base import Colouring, ColourSettings
from kinemap.imaging.registration.motion_correction import (
    as_scanned,
    correct_motion,
    is_registered,
)
from kinemap.progress import Progress, Steps, span
from kinemap.workflow.analysis import counted, prepare_case, recolour, train, training_sample

DEMO_PRIOR = "demo prior"
"""Its digest, by which a workspace knows it."""


@dataclass(frozen=True, eq=False)
class FollowUp:
    """`picks_mm` holds the points of the prior exam that the user chose, by a lesion's id.

    An id that no lesion of the current case has is that of a lesion of the prior alone. The changes
    of those come last, in the order of their picks.
    """

    current: Case
    prior: Case
    alignment: Alignment
    picks_mm: Mapping[str, Point]
    changes: tuple[Change, ...]

    @property
    def cautions(self) -> tuple[str, ...]:
        return cautions(self.current.exam, self.prior.exam, self.alignment.found)

    @property
    def dates(self) -> str:
        before, now = self.prior.exam.identity.date, self.current.exam.identity.date
        text = f"Prior: {before or 'date unknown'}  ·  Current: {now or 'date unknown'}"
        with suppress(ValueError):
            days = (date.fromisoformat(now) - date.fromisoformat(before)).days
            way = "later" if days >= 0 else "EARLIER"
            text += f", {abs(days)} day{'s' * (abs(days) != 1)} {way}" if days else ""
        return text


def demo_prior() -> Exam:
    """The demo's patient at an earlier visit: a larger cancer, another position and protocol."""
    from kinemap.imaging.phantom.synthetic_exam import make_phantom

    times_s = (-50, 75, 195, 315, 435)
    exam = make_phantom(times_s=times_s, seed=1, cancer_scale=1.25, shift_mm=(6, -5, 8)).exam
    return replace(exam, source=Source(digest=DEMO_PRIOR))


def follow_up(
    current: Case,
    prior: Exam,
    picks_mm: Mapping[str, Point] | None = None,
    earlier: FollowUp | None = None,
    shared_map: bool = False,
) -> Steps[FollowUp]:
    """Compare a case with a prior exam. What still holds of an `earlier` comparison is reused.

    With `shared_map`, the result's `current` has a map that was trained on both visits, so that the
    curves that the prior alone has get tiles too. A saved scale stays as it is.
    Whether both are one patient's is for the caller to settle; see `same_patient`.
    """
    if prior.times_s is None:
        raise InputError(
            "The prior exam's files give no times for its phases. Open it by itself, enter them "
            "under File > Exam details, save a workspace, and choose that as the prior exam."
        )
    common_times(times_of(current.exam.timing), times_of(prior.timing))
    exam = yield from span(_corrected_alike(prior, current.exam), 0, 0.4)
    if earlier is not None and (earlier.prior.exam, earlier.current.exam) == (exam, current.exam):
        case, alignment, before = earlier.prior, earlier.alignment, earlier.current
        known = dict(zip(_sites(before, earlier.picks_mm), earlier.changes, strict=True))
    else:
        case = yield from span(prepare_case(exam), 0.4, 0.55)
        alignment = yield from span(align_visits(current.exam, exam), 0.55, 0.7)
        before, known = None, {}
    if current.training is not None and shared_map:
        current = yield from span(_trained_on_both(current, case), 0.7, 0.75)
    if before is None or before.colouring is not current.colouring:
        case, known = (yield from span(_coloured_alike(case, current), 0.75, 0.8)), {}
    if before is None or before.training is not current.training:
        case, known = (yield from span(_on_same_tiles(case, current), 0.8, 0.9)), {}

    picks_mm, changes = dict(picks_mm or {}), []
    for site in _sites(current, picks_mm):
        yield Progress("Comparing lesions", 0.9)
        changes.append(known.get(site) or compare(current, case, alignment, site))
    return FollowUp(current, counted(case), alignment, picks_mm, tuple(changes))


def _sites(case: Case, picks_mm: Mapping[str, Point]) -> list[Site]:
    lesions = [lesion for lesion in case.lesions if lesion.voxels]
    ids = {lesion.id for lesion in lesions}
    own = [Site(lesion.name, lesion, picks_mm.get(lesion.id)) for lesion in lesions]
    alone = [at for key, at in picks_mm.items() if key not in ids]
    return [*own, *(Site(f"Prior lesion {n}", None, at) for n, at in enumerate(alone, 1))]


def _corrected_alike(prior: Exam, current: Exam) -> Steps[Exam]:
    if is_registered(current):
        return (yield from correct_motion(prior)).exam
    return as_scanned(prior)


def _trained_on_both(current: Case, prior: Case) -> Steps[Case]:
    training, digest = current.trained, prior.exam.source.digest
    if training.scale is not None or training.prior_digest == digest:
        return current
    curves = training_sample(prior, training.settings)
    curves = curves @ carrying(prior.exam.timing, current.exam.timing)
    both = yield from train(current, training.settings, training.magnification, curves)
    return counted(replace(both, training=replace(both.trained, prior_digest=digest)))


def _coloured_alike(prior: Case, current: Case) -> Steps[Case]:
    """The current case's very colouring, of the prior's curves at the current times."""
    timing, theirs, settings = current.exam.timing, current.colouring, current.colour_settings
    early_s = float(timing.axis_s[settings.points(current.exam).early].mean())
    gate = ColourSettings(early_s=early_s, gated=settings.gated, gate_percent=settings.gate_percent)
    prior = yield from recolour(prior, gate)
    carry = carrying(prior.exam.timing, timing)
    colouring = Colouring(
        theirs.name,
        theirs.legend,
        lambda curves, _: theirs.colours(np.einsum("nt,ts->ns", curves, carry), None),
        lambda curves, _: theirs.values(np.einsum("nt,ts->ns", curves, carry), None),
    )
    return replace(prior, colouring=colouring)


def _on_same_tiles(prior: Case, current: Case) -> Steps[Case]:
    if current.training is None:
        return replace(prior, training=None)
    weights = current.map.weights @ carrying(current.exam.timing, prior.exam.timing)
    labels = yield from label_voxels(prior.exam, prior.preprocessing, weights)
    tiles = replace(current.map, weights=weights)
    return replace(prior, training=Training(tiles, labels, current.training.settings))
