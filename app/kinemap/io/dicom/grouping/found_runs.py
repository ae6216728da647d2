"""A group of runs as a candidate: what its headers say, wherever its pixels are kept."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np

from kinemap.imaging.timing.frame_times import Clock, timing_from
from kinemap.imaging.timing.phase_times import FAST_FROM_PHASES, Timing
from kinemap.io.dicom.grouping import stacks
from kinemap.io.dicom.grouping.phases import Phase
from kinemap.io.dicom.grouping.runs import Run
from kinemap.io.reading.found_exams import Candidate, FoundExam, Rank, key_of
from kinemap.io.reading.lost_phase import names_skip_first, numbers_skip_first

_ROOM_FOR_A_PHASE = 1.8
"""In steps between phases."""


class FoundRuns(FoundExam):
    """`phases` are those of `runs`, with None for each that is known to be missing.

    `other_series` are the numbers of all the series of the visit.
    """

    is_offer = False
    """Whether it joins series of different protocols, which only the user can vouch for."""

    def __init__(self, runs: list[Run], phases: Sequence[Phase | None], rank: Rank) -> None:
        self.runs, self.phases = runs, phases
        self.notes: list[str] = []
        self.other_series: Set[int | None] = set()
        self.reference = stacks.reference_of([phase for phase in phases if phase])
        series = runs[0].series
        layout = self.reference.series.layout
        part = f"set {runs[0].part} of the series" if runs[0].part else ""
        numbers = (run.series.number for run in runs)
        self.candidate = Candidate(
            key=key_of(
                [(run.series.visit, run.series.uid, run.series.signature) for run in runs],
                self.reference.positions_mm[0].round().tolist(),
                (layout.rows, layout.columns, layout.normal.round(2).tolist()),
                *filter(None, [runs[0].part]),
            ),
            identity=replace(series.identity, description=_description(runs)),
            phases=len(phases),
            shape=(len(self.reference.frames), layout.rows, layout.columns),
            rank=rank,
            kind=runs[0].kind or ("derived" if series.derived else part),
            series=tuple(dict.fromkeys(number for number in numbers if number is not None)),
            visit=series.visit,
        )

    def timing(self, clock: Clock | None, kept: Sequence[int], arrival: int | None) -> Timing:
        self.records_order = clock is not None
        lost = len(kept) < FAST_FROM_PHASES and self._lacks_first(clock, kept[(arrival or 1) - 1])
        return timing_from(clock, kept, arrival, lost)

    def _lacks_first(self, clock: Clock | None, last_before: int) -> bool:
        """Whether the series' names or numbers skip the one that followed the baseline."""
        before, *after = phases = [phase for phase in self.phases[last_before:] if phase]
        steps_s = np.diff(clock.starts_s[last_before:]) if clock else np.empty(0)
        if len(steps_s) > 1 and steps_s[0] < _ROOM_FOR_A_PHASE * min(steps_s[1:]):
            return False
        names = [phase.series.identity.description for phase in after]
        if (said := names_skip_first(before.series.identity.description, names)) is not None:
            return said
        acquisitions = [phase.marks.acquisition_number for phase in phases]
        if np.ptp(acquisitions) > 0:
            return numbers_skip_first(acquisitions)
        numbers = [phase.marks.series_number for phase in phases]
        return numbers_skip_first(numbers) and sum(numbers[:2]) / 2 not in self.other_series


def _description(runs: Sequence[Run]) -> str:
    """The words that all the series share, such as "ax dyn"; else the name of the longest."""
    main = max(reversed(runs), key=lambda run: len(run.phases)).series.identity.description
    names = {run.series.identity.description for run in runs}
    others = [set(re.split(r"[ _/]+", name)) for name in names]
    shared = [word for word in re.split(r"[ _/]+", main) if all(word in own for own in others)]
    return main if len(names) == 1 else " ".join(shared).strip() or main
