"""Pixel mappings: rules that give a curve a colour, be it a voxel's or a prototype's.

To add one, write a module with a `Mapping` and list it in MAPPINGS. The menu, the settings,
the options and the saved files all follow from that.
"""

from dataclasses import replace

from kinemap.arrays import Array, Bytes, Floats
from kinemap.errors import InputError, Missing
from kinemap.imaging.exam import Exam
from kinemap.imaging.kinetics.classes import ROUNDING_PERCENT, enhancement_at
from kinemap.imaging.mappings import (
    birads,
    classifier,
    components,
    habitats,
    scalars,
    ser,
    three_time_points,
    tofts,
)
from kinemap.imaging.mappings.base import (
    Colouring,
    ColourSettings,
    LabelledMap,
    Mapping,
    MappingInput,
    Parameter,
)

MAPPINGS: dict[str, Mapping] = {
    mapping.name: mapping
    for mapping in (
        three_time_points.MAPPING,
        birads.MAPPING,
        ser.MAPPING,
        habitats.HABITATS,
        habitats.PLACES,
        scalars.PEAK,
        scalars.TIME_TO_PEAK,
        scalars.SLOPE,
        scalars.AREA,
        classifier.MAPPING,
        components.LINEAR,
        components.KERNEL,
        tofts.STANDARD,
        tofts.EXTENDED,
    )
}
PARAMETERS = {each.name: each for mapping in MAPPINGS.values() for each in mapping.parameters}


def named_mapping(exam: Exam, settings: ColourSettings) -> Mapping:
    """The mapping that the settings name or imply, whether or not the exam can carry it."""
    if settings.name is None:
        return scalars.PEAK if exam.times_s is None else three_time_points.MAPPING
    if settings.name not in MAPPINGS:
        raise InputError(f"There is no mapping {settings.name!r}. Choose {', '.join(MAPPINGS)}.")
    return MAPPINGS[settings.name]


def chosen_mapping(exam: Exam, settings: ColourSettings) -> Mapping:
    """As `named_mapping`, but raises if the exam cannot carry it."""
    if settings.early_s is not None or settings.late_s is not None:
        exam.timing.seconds("Choosing a time point")
    mapping = named_mapping(exam, settings)
    if obstacle := mapping.obstacle(exam, settings):
        missing = mapping.lacks(exam, settings) or (Missing.TIMES if exam.times_s is None else None)
        raise InputError(f"{mapping.title} cannot be shown. {obstacle}", missing=missing)
    return mapping


def offered_parameters(exam: Exam, settings: ColourSettings) -> set[Parameter]:
    """The numbers that the user can set now."""
    chosen, offered = named_mapping(exam, settings), set[Parameter]()
    for mapping in MAPPINGS.values():
        if mapping.offered is not None:
            offered.update(mapping.offered(exam, settings, mapping is chosen))
        elif mapping is chosen:
            offered.update(mapping.parameters)
    return offered


def exam_facts(settings: ColourSettings) -> dict[str, float]:
    """Those of the user's numbers that describe one patient or acquisition."""
    names = {name for name, parameter in PARAMETERS.items() if parameter.of_exam}
    return {name: value for name, value in settings.parameters.items() if name in names}


def for_another_exam(settings: ColourSettings) -> ColourSettings:
    """The preferences alone, without what was chosen for one patient or protocol."""
    facts = exam_facts(settings)
    return ColourSettings(
        gated=settings.gated,
        gate_percent=settings.gate_percent,
        colour_blind=settings.colour_blind,
        parameters={name: each for name, each in settings.parameters.items() if name not in facts},
    )


def prepare_colouring(given: MappingInput) -> Colouring:
    """The chosen mapping for this exam. Curves below the gate's percentage get no colour."""
    prepared = chosen_mapping(given.exam, given.settings).prepare(given)
    if (by_tile := prepared.on_map) is None:
        return _gated(prepared, given)

    def on_map(tiles: LabelledMap | None) -> Colouring:
        return replace(_gated(by_tile(tiles), given), on_map=on_map, tiles=tiles)

    return on_map(None)


def _gated(colouring: Colouring, given: MappingInput) -> Colouring:
    exam, settings = given.exam, given.settings
    early = settings.points(exam).early

    def gated(curves: Floats, voxels: Array | None) -> Bytes:
        colours = colouring.colours(curves, voxels)
        colours[enhancement_at(curves, early) < settings.gate_percent - ROUNDING_PERCENT] = 0
        return colours

    notes = [colouring.legend.note]
    if settings.name is None and exam.times_s is None:
        notes.append("Wash-out needs the times of the phases, which the files do not give.")
    if settings.gated:
        gate = f"{settings.gate_percent:g}% at {exam.timing.label(early)}"
        notes.append(f"No colour: under {gate}, or noise. It does not mean benign.")
    else:
        notes.append("Gate off: noise is coloured too.")
    return replace(
        colouring,
        legend=replace(colouring.legend, note=" ".join(filter(None, notes))),
        colours=gated if settings.gated else colouring.colours,
    )
