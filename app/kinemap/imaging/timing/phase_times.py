"""When the phases were taken, and which of them are the baseline, early and late."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from kinemap.arrays import Doubles
from kinemap.errors import InputError, Missing

EARLY_S = 90.0
DELAYED_FROM_S = 220.0
"""A late point before this, about four minutes, shows no delayed phase."""
AVERAGE_WITHIN_S = 20.0
"""In a fast series, the frames this near to a time point are averaged."""
FAST_FROM_PHASES = 10
"""With this many phases, some may lie between the injection and the arrival of the contrast."""


class Injection(Enum):
    """How the moment of the injection, from which times count, is known."""

    GIVEN = "given"
    """By the user, or with the times themselves."""
    RECORDED = "recorded"
    ASSUMED = "assumed"
    """As the start of the first post-contrast phase, so it moves with the end of the baseline."""
    UNKNOWN = "unknown"
    """The times are as far apart as they say, but their zero cannot be the injection."""


@dataclass(frozen=True)
class Timing:
    """`times_s` are frame centres from injection, or None; `source` says where they came from.

    The first `baseline_frames` phases were taken before the contrast arrived.
    """

    phases: int
    times_s: tuple[float, ...] | None
    baseline_frames: int = 1
    source: str = "unknown"
    injection: Injection = Injection.GIVEN

    def seconds(self, purpose: str) -> Doubles:
        """The times, for a `purpose` that cannot do without them."""
        if self.times_s is None:
            raise InputError(
                f"{purpose} needs the times of the phases, which the files do not give.",
                missing=Missing.TIMES,
            )
        return np.array(self.times_s)

    @cached_property
    def axis_s(self) -> Doubles:
        """Times for plots and slopes, or phase numbers from 0 when they are unknown.

        Baseline scans taken well before the injection are moved up to it: the wait is no wash-in.
        """
        if self.times_s is None:
            return np.arange(self.phases, dtype=np.float64)
        axis = np.array(self.times_s, np.float64)
        count = self.baseline_frames
        gaps = np.minimum(np.diff(axis[:count]), AVERAGE_WITHIN_S)
        last = axis[count - 1]
        if last < -AVERAGE_WITHIN_S:
            last = min(0.0, axis[count] - 1.0) if count < self.phases else 0.0
        axis[:count] = last - gaps.sum() + np.concatenate([[0.0], np.cumsum(gaps)])
        return axis

    def frames_near(self, time_s: float) -> slice:
        """The post-contrast phase nearest a time and, in a fast series, the frames around it."""
        after = self.seconds("Choosing a time point")[self.baseline_frames :]
        centre = after[np.abs(after - time_s).argmin()]
        near = np.flatnonzero(np.abs(after - centre) <= AVERAGE_WITHIN_S) + self.baseline_frames
        return slice(int(near[0]), int(near[-1]) + 1)

    def early(self, time_s: float | None = None) -> slice:
        """The early frames. With no times, the second fifth of the post-contrast phases."""
        if self.times_s is None:
            fifth = (self.phases - self.baseline_frames) // 5
            first = self.baseline_frames + fifth
            return slice(first, first + max(fifth, 1))
        return self.frames_near(EARLY_S if time_s is None else time_s)

    def late(self, time_s: float | None = None) -> slice:
        """The late frames: by default, the last."""
        if self.times_s is None:
            return slice(self.phases - 1, self.phases)
        return self.frames_near(self.times_s[-1] if time_s is None else time_s)

    def has_delayed(self, early: slice, late: slice) -> bool:
        """Whether wash-out, plateau and persistent can be told apart between these frames."""
        return (
            self.times_s is not None
            and late.start >= early.stop
            and self.times_s[late.stop - 1] >= DELAYED_FROM_S
        )

    def label(self, frames: slice) -> str:
        """Such as "1:30 min", or "phase 2" when times are unknown."""
        if self.times_s is None:
            first, last = frames.start + 1, frames.stop
            return f"phase {first}" if first == last else f"phases {first}–{last}"
        return f"{minutes_and_seconds(float(np.mean(self.times_s[frames])))} min"


def minutes_and_seconds(time_s: float) -> str:
    """Minutes and seconds, such as "1:30" or "−0:05"."""
    minutes, seconds = divmod(round(abs(time_s)), 60)
    return f"{'−' if round(time_s) < 0 else ''}{minutes}:{seconds:02d}"
