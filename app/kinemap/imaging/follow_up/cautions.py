"""What the reader must know before trusting a comparison."""

import re

from kinemap.imaging.exam import Exam, Identity
from kinemap.imaging.follow_up.common_times import Times, same_times, times_of
from kinemap.imaging.registration.motion_correction import is_registered
from kinemap.imaging.timing.phase_times import minutes_and_seconds
from kinemap.imaging.timing.protocols import covers, span_label

_MOST_LISTED = 6
_PLACEHOLDER = re.compile(r"|0+|anon(ym\w*)?|unknown|none|n/?a", re.IGNORECASE)
"""IDs that anonymisers give to everybody."""


def same_patient(first: Identity, second: Identity) -> bool:
    """Whether the files prove it: by one ID, and by one name unless either has none."""
    names = [re.findall(r"\w+", who.patient_name.casefold()) for who in (first, second)]
    own_id = first.patient_id.strip()
    same_id = own_id == second.patient_id.strip() and not _PLACEHOLDER.fullmatch(own_id)
    return same_id and (names[0] == names[1] or not all(names))


def patient_doubt(first: Identity, second: Identity) -> str:
    """A sentence on why two exams may not be one patient's, or nothing if the files prove it."""
    if same_patient(first, second):
        return ""
    named = [(who.patient_id, who.patient_name) for who in (first, second)]
    if all(map(any, named)) and named[0] != named[1]:
        return "These exams seem to be of different patients."
    return "The files do not say whether these exams are of one patient."


def cautions(current: Exam, prior: Exam, aligned: bool) -> tuple[str, ...]:
    found = []
    if current.source.digest and current.source.digest == prior.source.digest:
        found.append("The prior exam is the current one.")
    if current.identity.date and prior.identity.date > current.identity.date:
        found.append("The prior exam is the later one, so changes read backwards in time.")
    if not aligned:
        found.append(
            "The exams could not be aligned: they may show different sides or body parts. "
            "Positions do not correspond, and lesions are paired only where you point."
        )
    now_s, before_s = times_of(current.timing), times_of(prior.timing)
    if not same_times(now_s, before_s):
        found.append(
            f"The phase times differ: {_listed(before_s)} before, {_listed(now_s)} now. "
            "Figures that this changes are also given at common times. "
            "Kinetic shares, colours and tiles are interpolated, and so approximate."
        )
    if not covers(before_s, now_s):
        found.append("The prior exam spans less time, so do not compare the slices by colour.")
    if is_registered(current) != is_registered(prior):
        which = "current" if is_registered(current) else "prior"
        found.append(f"Only the {which} exam is motion corrected.")
    differing = [
        name
        for name, part in (
            ("field strength", "field_strength_t"),
            ("flip angle", "flip_angle_deg"),
            ("repetition time", "repetition_time_ms"),
        )
        if _differ(getattr(current.acquisition, part), getattr(prior.acquisition, part))
    ]
    if differing:
        found.append(f"The scans differ in {' and '.join(differing)}, which changes enhancement.")
    return (*found, *(f"Prior: {caution}" for caution in prior.cautions))


def _differ(first: float | None, second: float | None) -> bool:
    return bool(first and second and abs(first - second) > 0.15 * max(first, second))


def _listed(times_s: Times) -> str:
    if len(times_s) > _MOST_LISTED:
        return f"{len(times_s)} phases from {span_label(times_s)}"
    return f"{', '.join(map(minutes_and_seconds, times_s))} min"
