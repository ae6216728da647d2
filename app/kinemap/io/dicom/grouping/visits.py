"""Joining what an anonymiser has parted by giving each series or file a study UID of its own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from kinemap.io.dicom.frames import Frame
from kinemap.io.dicom.series import Series


def with_visits_joined(frames: Sequence[Frame]) -> Sequence[Frame]:
    """The studies of one patient and day are one visit if each is a different series, or an image.

    Two real visits on a day each number their series from 1, and hold several.
    """
    days: dict[tuple[str, ...], list[Series]] = defaultdict(list)
    for series in dict.fromkeys(frame.series for frame in frames):
        who = series.identity
        if who.patient_id or who.patient_name:
            days[who.readable_name, who.patient_id, who.date].append(series)
    joined: dict[Series, Series] = {}
    for own in days.values():
        if len({series.visit for series in own}) > 1 and _are_one_study(own, frames):
            visit = min(series.visit for series in own)
            joined |= {series: replace(series, visit=visit) for series in own}
    if not joined:
        return frames
    return [frame._replace(series=joined.get(frame.series, frame.series)) for frame in frames]


def _are_one_study(own: Sequence[Series], frames: Sequence[Frame]) -> bool:
    parts = {(series.visit, series.number) for series in own}
    visits = {visit for visit, _ in parts}
    # A frame of reference is either kept, or made anew as often as the study.
    references = {series.identity.frame_of_reference for series in own}
    if len(parts) > len(visits) or (len(references) > 1 and len(visits) < 3):
        return False
    if len({number for _, number in parts}) == len(visits):
        return True
    ours = [frame for frame in frames if frame.series.visit in visits]
    images = {(frame.series.number, frame.marks.instance_number) for frame in ours}
    return len(visits) == len(ours) == len(images)
