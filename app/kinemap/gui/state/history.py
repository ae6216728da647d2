"""Undo and redo, as stacks of earlier cases."""

from kinemap.imaging.case.case import Case

MOST_STEPS = 200
MOST_BYTES = 1_500_000_000
"""Steps share their volumes, but each retraining or correction holds new ones."""


class History:
    def __init__(self) -> None:
        self.past: list[tuple[str, Case]] = []
        self.future: list[tuple[str, Case]] = []

    def record(self, label: str, before: Case) -> None:
        self.future.clear()
        self.past.append((label, before))
        while len(self.past) > MOST_STEPS or (len(self.past) > 1 and self._bytes() > MOST_BYTES):
            del self.past[0]

    def clear(self) -> None:
        self.past.clear()
        self.future.clear()

    def step(self, current: Case, back: bool) -> Case:
        """The case one step back or forward, or `current` if there is none."""
        source, target = (self.past, self.future) if back else (self.future, self.past)
        if not source:
            return current
        label, case = source.pop()
        target.append((label, current))
        return case

    def _bytes(self) -> int:
        sizes = {}
        for _, case in self.past:
            labels = [case.labels] if case.training else []
            signals = case.exam.signal, case.preprocessing.denoised
            for volume in (*signals, case.enhancing, case.region.mask, *labels):
                sizes[id(volume)] = volume.nbytes
        return sum(sizes.values())
