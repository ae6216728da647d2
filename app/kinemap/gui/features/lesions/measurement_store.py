"""The measurements that the window has made, kept for as long as they hold."""

from collections.abc import Sequence
from weakref import ref

from kinemap.imaging.case.case import Case
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.lesions.measurements import Measurements

_SPARE = 16


class MeasurementStore:
    """Belongs to the main thread. A new name, note or reading keeps a lesion's measurements."""

    def __init__(self) -> None:
        self._kept: list[tuple[Lesion, object, Measurements]] = []

    def get(self, case: Case, lesion: Lesion) -> Measurements | None:
        conditions = _conditions(case, lesion)
        for known, under, found in reversed(self._kept):
            if known.mask is lesion.mask and under == conditions:
                return found
        return None

    def put(self, case: Case, lesion: Lesion, found: Measurements) -> None:
        self._kept.append((lesion, _conditions(case, lesion), found))

    def keep_only(self, wanted: Sequence[Lesion]) -> None:
        """Forget other outlines than these, but for the latest few, which undo may bring back."""
        masks = {id(lesion.mask) for lesion in wanted}
        latest = {id(entry[0].mask): entry for entry in self._kept[:-_SPARE]}
        self._kept[:-_SPARE] = [entry for key, entry in latest.items() if key in masks]

    def clear(self) -> None:
        self._kept.clear()


def _conditions(case: Case, lesion: Lesion) -> object:
    """The exam is held weakly, so that an old lesion does not keep its signal in memory."""
    settings = case.colour_settings
    rules = settings.early_s, settings.late_s, settings.parameters, case.nipples_mm
    return ref(case.exam), rules, lesion.corner, lesion.ftv, lesion.kind, lesion.calipers
