"""What a Tofts fit needs besides the curves: the sequence, T1 and the arterial input."""

from typing import TYPE_CHECKING

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings.base import ColourSettings, MappingInput, Parameter
from kinemap.imaging.mappings.fitting import enhancing_examples
from kinemap.imaging.perfusion.concentration import GradientEcho
from kinemap.imaging.perfusion.parker import parker_mm
from kinemap.imaging.timing.phase_times import minutes_and_seconds

if TYPE_CHECKING:
    from kinemap.imaging.perfusion.tofts import Bolus, Model

T1 = Parameter("t1_ms", "Tissue T1", 1400, 50, 10_000, "ms")
TR = Parameter("tr_ms", "Repetition time", 0, 0, 500, "ms", "from the files")
FLIP = Parameter("flip_deg", "Flip angle", 0, 0, 90, "°", "from the files")
RELAXIVITY = Parameter("relaxivity", "Relaxivity r1", 4.5, 0.5, 30, "/mM/s")
HAEMATOCRIT = Parameter("haematocrit", "Haematocrit", 0.42, 0, 0.8)
BLOOD_T1 = Parameter("blood_t1_ms", "Blood T1", 1600, 500, 5000, "ms")
ARRIVAL = Parameter("arrival_s", "Bolus arrives at", 0, 0, 600, "s", "fitted")
PARAMETERS = (T1, TR, FLIP, RELAXIVITY, HAEMATOCRIT, BLOOD_T1, ARRIVAL)

_ARRIVAL_WITHIN_S = 30.0
_ONSET_SHARE = 0.1


def sequence(exam: Exam, settings: ColourSettings) -> GradientEcho | None:
    tr_ms = TR.value(settings) or exam.acquisition.repetition_time_ms
    flip_deg = FLIP.value(settings) or exam.acquisition.flip_angle_deg
    return GradientEcho(tr_ms, flip_deg, RELAXIVITY.value(settings)) if tr_ms and flip_deg else None


def check_t1_map(exam: Exam, settings: ColourSettings) -> None:
    if settings.t1_map is None:
        return
    grids = exam.grid, settings.t1_map.grid
    if grids[0].oriented != grids[1].oriented:
        raise InputError("The T1 map cannot be placed: it or the exam has no orientation.")
    middles = [grid.point((np.array(grid.shape) - 1) / 2) for grid in grids]
    if grids[0].voxel_at(middles[1]) is None and grids[1].voxel_at(middles[0]) is None:
        raise InputError("The T1 map lies outside this exam. Is it of the same visit?")


def t1_ms(exam: Exam, settings: ColourSettings, voxels: Array | None) -> float | Floats:
    """The stated T1, or (n, 1) from the map: NaN where it has none, so that the fit fails there."""
    if settings.t1_map is None or voxels is None:
        return T1.value(settings)
    volume = settings.t1_map.t1_ms
    points_mm = exam.grid.to_mm(np.column_stack(np.unravel_index(voxels, exam.grid.shape)))
    index = np.rint(settings.t1_map.grid.to_index(points_mm)).astype(np.intp)
    found = volume.take(np.ravel_multi_index(tuple(index.T), volume.shape, mode="clip"))
    inside = ((index >= 0) & (index < volume.shape)).all(axis=1)
    sound = inside & (found >= T1.minimum) & (found <= T1.maximum)
    return np.where(sound, found, np.nan).astype(np.float32)[:, None]


def arterial_model(given: MappingInput, echo: GradientEcho) -> tuple["Model", str]:
    """The model at the exam's frames, and words for where its input comes from."""
    from kinemap.imaging.perfusion.tofts import Bolus

    timing, settings, artery = given.exam.timing, given.settings, given.settings.input_function
    # A baseline frame from long before is still 0 when moved up, and costs no table.
    frames_s = timing.axis_s
    duration_s = frames_s[-1] - frames_s[timing.baseline_frames]
    if artery is None:
        source = "Parker's population curve"
        times_s = np.arange(0, duration_s + 3 * _ARRIVAL_WITHIN_S, 0.25)
        blood_mm = parker_mm(times_s)
    elif artery.in_mm:
        source, times_s, blood_mm = "curve from a file", artery.times_s, artery.values
    else:
        if len(artery.values) != timing.phases:
            raise InputError("The artery was chosen in a series with other phases. Choose it anew.")
        source, times_s = "selected voxels", frames_s
        blood_mm = echo.concentration_mm(artery.values, BLOOD_T1.value(settings))
        if not np.isfinite(blood_mm).all():
            raise InputError(
                "The artery's signal is higher than this sequence can give. "
                "Check the repetition time, flip angle and blood T1, or select other voxels."
            )
    if blood_mm.max() <= 0:
        raise InputError("The input function does not enhance.")
    onset_s = float(times_s[np.argmax(blood_mm >= _ONSET_SHARE * blood_mm.max())])
    if times_s[-1] - onset_s < 0.9 * duration_s - _ARRIVAL_WITHIN_S:
        raise InputError(
            f"The input function lasts {times_s[-1] - onset_s:.0f} s after the bolus arrives, and "
            f"the exam {duration_s:.0f} s. Its times must be in seconds and cover the exam."
        )
    bolus = Bolus(times_s, blood_mm / (1 - HAEMATOCRIT.value(settings)))
    if stated_s := ARRIVAL.value(settings):
        delay_s = stated_s - onset_s
    elif artery is not None and not artery.in_mm:
        delay_s = 0.0
    else:
        delay_s = _fitted_delay_s(given, echo, bolus, onset_s)
    return bolus.model(
        frames_s - delay_s
    ), f"{source}, arriving at {minutes_and_seconds(onset_s + delay_s)} min"


def _fitted_delay_s(
    given: MappingInput, echo: GradientEcho, bolus: "Bolus", onset_s: float
) -> float:
    """The one delay of the bolus that best fits the exam's enhancing curves."""
    timing = given.exam.timing
    curves = echo.concentration_mm(enhancing_examples(given, 128), T1.value(given.settings))
    curves = curves[np.isfinite(curves).all(axis=1)]
    sizes = np.maximum(np.square(curves).sum(axis=1), 1e-12)

    def best(delays_s: Doubles) -> float:
        # Extended, or blood in the tissue would pass for an earlier bolus.
        fits = (bolus.model(timing.axis_s - delay).fit(curves, True) for delay in delays_s)
        return float(delays_s[np.argmin([np.sum(fit.residual / sizes) for fit in fits])])

    expected_s = round(timing.axis_s[timing.baseline_frames] - onset_s)
    rough_s = best(expected_s + np.arange(-_ARRIVAL_WITHIN_S, _ARRIVAL_WITHIN_S + 1, 3))
    return best(rough_s + np.arange(-2, 2.1, 0.5))
