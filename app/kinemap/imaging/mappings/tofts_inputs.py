"""What a Tofts fit needs besides the curves: the sequence, T1 and the arterial input."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kinemap.arrays import Array, Floats, Mask
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.resampling import values_at
from kinemap.imaging.mappings.base import ColourSettings, MappingInput, Parameter
from kinemap.imaging.mappings.fitting import enhancing_examples, evenly
from kinemap.imaging.mappings.inputs import InputFunction
from kinemap.imaging.perfusion.concentration import GradientEcho
from kinemap.imaging.perfusion.input_function import (
    baseline_ratio,
    fitted_delay_s,
    frames_before_bolus,
    onset,
)
from kinemap.imaging.perfusion.parker import parker_mm
from kinemap.imaging.timing.phase_times import minutes_and_seconds

if TYPE_CHECKING:
    from kinemap.imaging.perfusion.tofts import Bolus, Model

T1 = Parameter("t1_ms", "Tissue T1", 1400, 50, 10_000, "ms")
TR = Parameter("tr_ms", "Repetition time", 0, 0, 500, "ms", "from the files", of_exam=True)
FLIP = Parameter("flip_deg", "Flip angle", 0, 0, 90, "°", "from the files", of_exam=True)
RELAXIVITY = Parameter("relaxivity", "Relaxivity r1", 4.5, 0.5, 30, "/mM/s")
HAEMATOCRIT = Parameter("haematocrit", "Haematocrit", 0.42, 0, 0.8, of_exam=True)
BLOOD_T1 = Parameter("blood_t1_ms", "Blood T1", 0, 0, 5000, "ms", "by field strength")
ARRIVAL = Parameter("arrival_s", "Bolus arrives at", 0, 0, 600, "s", "fitted", of_exam=True)
PARAMETERS = (T1, TR, FLIP, RELAXIVITY, HAEMATOCRIT, BLOOD_T1, ARRIVAL)

_BLOOD_T1_MS, _BLOOD_T1_AT_1_5_T_MS = 1600.0, 1440.0
_SLACK_S = 30.0
_MOST_OF_PLASMA_PEAK = 0.2
_MOST_ARTERY_VOXELS = 20_000
_LEAST_ARTERY_PEAK = 1.2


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
    points_mm = exam.grid.to_mm(np.column_stack(np.unravel_index(voxels, exam.grid.shape)))
    found = values_at(settings.t1_map.t1_ms, settings.t1_map.grid, points_mm)
    sound = (found >= T1.minimum) & (found <= T1.maximum)
    return np.where(sound, found, np.nan).astype(np.float32)[:, None]


def blood_t1_ms(exam: Exam, settings: ColourSettings) -> float:
    """The stated T1 of blood, or else the usual one for the field strength."""
    if stated := BLOOD_T1.value(settings):
        return stated
    field_t = exam.acquisition.field_strength_t
    return _BLOOD_T1_AT_1_5_T_MS if field_t and field_t < 2 else _BLOOD_T1_MS


def artery_curve(exam: Exam, mask: Mask) -> InputFunction:
    """The input function of an artery's voxels: the enhancement of their mean, measured signal."""
    times_s = exam.timing.seconds("An input function")
    voxels = evenly(np.flatnonzero(mask), _MOST_ARTERY_VOXELS)
    signal = exam.signal.reshape(len(times_s), -1).take(voxels, axis=1).mean(1, dtype=np.float64)
    baseline = signal[: exam.timing.baseline_frames].mean()
    if not signal.max() > _LEAST_ARTERY_PEAK * baseline > 0:
        raise InputError("The voxels that were chosen as the artery hardly enhance.")
    return InputFunction(times_s, 100 * (signal / baseline - 1), in_mm=False)


@dataclass(frozen=True, eq=False)
class ArterialInput:
    """The Tofts `model` at an exam's frames, and words for the `source` of its input function.

    `baseline_frames` is how many frames come before the bolus, as a measured artery shows it.
    """

    model: "Model"
    source: str
    baseline_frames: int


def arterial_input(given: MappingInput, echo: GradientEcho, extended: bool) -> ArterialInput:
    """The input function on the exam's clock. Its delay is fitted with the model that is used."""
    from kinemap.imaging.perfusion.tofts import Bolus

    timing, settings, artery = given.exam.timing, given.settings, given.settings.input_function
    # A baseline frame from long before is still 0 when moved up, and costs no table.
    frames_s, baseline = timing.axis_s, timing.baseline_frames
    if artery is None:
        source = "Parker's population curve"
        times_s = np.arange(0, np.ptp(frames_s) + 2 * _SLACK_S, 0.25)
        blood_mm = parker_mm(times_s)
    elif artery.in_mm:
        source, times_s, blood_mm = "curve from a file", artery.times_s, artery.values
    else:
        if len(artery.values) != timing.phases:
            raise InputError("The artery was chosen in a series with other phases. Choose it anew.")
        blood_ms, baseline = blood_t1_ms(given.exam, settings), frames_before_bolus(artery.values)
        source, times_s = f"the artery's voxels (blood T1 {blood_ms:g} ms)", frames_s
        enhancement = (100 + artery.values) / baseline_ratio(artery.values, baseline) - 100
        blood_mm = echo.concentration_mm(enhancement, blood_ms)
        if not np.isfinite(blood_mm).all():
            raise InputError(
                "The artery's signal is higher than this sequence can give. "
                "Check the repetition time, flip angle and blood T1, or choose other voxels."
            )
    if blood_mm.max() <= 0:
        raise InputError("The input function does not enhance.")
    onset_s = float(times_s[onset(blood_mm)])
    duration_s = frames_s[-1] - frames_s[timing.baseline_frames]
    if times_s is not frames_s and times_s[-1] - onset_s < 0.9 * duration_s - _SLACK_S:
        raise InputError(
            f"The input function lasts {times_s[-1] - onset_s:.0f} s after the bolus arrives, and "
            f"the exam {duration_s:.0f} s. Its times must be in seconds and cover the exam."
        )
    bolus = Bolus(times_s, blood_mm / (1 - HAEMATOCRIT.value(settings)))
    arrival_s = ARRIVAL.value(settings) or _fitted_arrival_s(
        given, echo, bolus, onset_s, baseline, extended
    )
    source += f", arriving at {minutes_and_seconds(arrival_s)} min"
    return ArterialInput(bolus.model(frames_s - (arrival_s - onset_s)), source, baseline)


def _fitted_arrival_s(
    given: MappingInput,
    echo: GradientEcho,
    bolus: "Bolus",
    onset_s: float,
    baseline: int,
    extended: bool,
) -> float:
    """When the bolus reaches the tissue, as fitted to the exam's enhancing curves."""
    frames_s, examples = given.exam.timing.axis_s, enhancing_examples(given, 128)
    enhancement = (100 + examples) / baseline_ratio(examples, baseline) - 100
    curves = echo.concentration_mm(enhancement, T1.value(given.settings))
    curves = curves[curves.max(axis=1) > 0]  # Which also drops those with NaN.
    if not len(curves):
        return float(frames_s[baseline])
    # Vessels see the bolus before the tissue does.
    tissue = curves.max(axis=1) < _MOST_OF_PLASMA_PEAK * bolus.peak_mm
    curves = curves[tissue] if 4 * tissue.sum() > len(curves) else curves
    guess_s = round(frames_s[onset(np.median(curves, axis=0))] - onset_s)
    delay_s = fitted_delay_s(bolus, frames_s, curves, guess_s, extended)
    if delay_s is None:
        raise InputError(
            "No arrival of the bolus fits this exam's curves. Check the repetition time, flip "
            f"angle and T1, or state the arrival ({ARRIVAL.name})."
        )
    return onset_s + delay_s
