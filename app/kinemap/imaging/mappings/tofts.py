"""Ktrans from the standard and extended Tofts models, for series fast enough to carry them."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from kinemap.arrays import Array, Bytes, Floats
from kinemap.errors import Missing
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings import palette
from kinemap.imaging.mappings import tofts_inputs as inputs
from kinemap.imaging.mappings.base import (
    Colouring,
    ColourSettings,
    Key,
    Legend,
    Mapping,
    MappingInput,
    Parameter,
    needs_times,
)
from kinemap.imaging.perfusion.input_function import baseline_ratio

if TYPE_CHECKING:
    from kinemap.imaging.perfusion.tofts import Fit

KTRANS_TOP = Parameter("ktrans_top", "Top of the scale", 0.5, 0.01, 10, "/min")
FEWEST_FRAMES = 10
LONGEST_STEP_S = 30.0


def too_slow(exam: Exam, settings: ColourSettings) -> str | None:
    """Why the series' times cannot carry a fit, or None."""
    if obstacle := needs_times(exam, settings):
        return obstacle
    steps_s = np.diff(exam.timing.axis_s[exam.timing.baseline_frames - 1 :])
    if np.count_nonzero(steps_s <= LONGEST_STEP_S) >= FEWEST_FRAMES - 1:
        return None
    return (
        f"It needs {FEWEST_FRAMES} phases after the injection, at most {LONGEST_STEP_S:g} s "
        f"apart. This exam has {len(steps_s)}, about {np.median(steps_s):.0f} s apart."
    )


def _obstacle(exam: Exam, settings: ColourSettings) -> str | None:
    if obstacle := too_slow(exam, settings):
        return obstacle
    if inputs.sequence(exam, settings) is None:
        return (
            "It needs the repetition time and flip angle, which the files do not give. Enter "
            "them under Colour settings."
        )
    return None


def _prepare(given: MappingInput, extended: bool) -> Colouring:
    exam, settings = given.exam, given.settings
    mapping = EXTENDED if extended else STANDARD
    sequence = inputs.sequence(exam, settings)
    assert sequence is not None
    inputs.check_t1_map(exam, settings)
    artery = inputs.arterial_input(given, sequence, extended)
    model = artery.model
    top = KTRANS_TOP.value(settings)
    rgba = np.vstack([palette.AMOUNT_TABLE[:-1], palette.table([palette.NEUTRAL])])

    def fit(curves: Floats, voxels: Array | None) -> "Fit":
        t1_ms = inputs.t1_ms(exam, settings, voxels)
        enhancement = (100 + curves) / baseline_ratio(curves, artery.baseline_frames) - 100
        return model.fit(sequence.concentration_mm(enhancement, t1_ms), extended)

    def colours(curves: Floats, voxels: Array | None) -> Bytes:
        found = fit(curves, voxels)
        index = np.where(found.failed, palette.LEVELS, palette.levels(found.ktrans, 0, top))
        return palette.look_up(rgba, index, curves.max(axis=1) > 0)

    def values(curves: Floats, voxels: Array | None) -> dict[str, Floats]:
        found = fit(curves, voxels)
        maps = {"ktrans": found.ktrans, "ve": found.ve} | ({"vp": found.vp} if extended else {})
        sound = {name: np.where(found.failed, np.nan, each) for name, each in maps.items()}
        return sound | {"r_squared": found.r_squared, "fit_failed": found.failed.astype(np.float32)}

    def concern(curves: Floats) -> Array:
        found = fit(curves, None)
        return np.where(found.failed, -1, palette.thirds(palette.levels(found.ktrans, 0, top)))

    def fitted(curves: Floats, voxels: Array | None) -> Floats:
        t1_ms = inputs.t1_ms(exam, settings, voxels)
        curves_mm = model.curves_mm(fit(curves, voxels))
        signal = 100 + sequence.enhancement_percent(curves_mm, t1_ms)
        return np.asarray(signal * baseline_ratio(curves, artery.baseline_frames) - 100, np.float32)

    t1 = f"{inputs.T1.value(settings):g} ms"
    t1 = f"T1 {t1} assumed" if settings.t1_map is None else f"T1 from the map (tiles: {t1})"
    legend = Legend(
        mapping.title,
        (
            Key("Ktrans", palette.AMOUNT, ("0", f"{top:g}/min")),
            Key("fit failed", (palette.NEUTRAL,)),
        ),
        f"Input: {artery.source}. {t1}, TR {sequence.tr_ms:g} ms, flip {sequence.flip_deg:g}°, "
        f"r1 {sequence.relaxivity:g}/mM/s, haematocrit {inputs.HAEMATOCRIT.value(settings):g}",
    )
    return Colouring(mapping.name, legend, colours, values, concern, fitted)


def _lacks(exam: Exam, settings: ColourSettings) -> Missing | None:
    return None if too_slow(exam, settings) else Missing.SEQUENCE


def _offered(exam: Exam, settings: ColourSettings, chosen: bool) -> set[Parameter]:
    offered = {KTRANS_TOP, *inputs.PARAMETERS} if chosen else set()
    # The model cannot be chosen until these are known, so they must show without it.
    known = exam.acquisition.repetition_time_ms and exam.acquisition.flip_angle_deg
    if not (known or too_slow(exam, settings)):
        offered |= {inputs.TR, inputs.FLIP}
    if settings.input_function is None or settings.input_function.in_mm:
        offered.discard(inputs.BLOOD_T1)
    return offered


def _mapping(name: str, title: str, extended: bool) -> Mapping:
    prepare = partial(_prepare, extended=extended)
    parameters = KTRANS_TOP, *inputs.PARAMETERS
    return Mapping(name, title, prepare, _obstacle, parameters, False, _lacks, _offered)


STANDARD = _mapping("tofts", "Tofts model", extended=False)
EXTENDED = _mapping("extended-tofts", "Extended Tofts model", extended=True)
