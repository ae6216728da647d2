"""From a function's options to the settings that the workflows take."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from kinemap.errors import InputError
from kinemap.imaging.case.case import MapSettings
from kinemap.imaging.case.scale import Scale
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings import MAPPINGS, PARAMETERS
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.mappings.tofts_inputs import T1
from kinemap.io.formats.scale_file import read_scale

Options = Mapping[str, Any]
_COLOUR_FIELDS = {
    "mapping": "name",
    "early": "early_s",
    "late": "late_s",
    "gate": "gate_percent",
    "colour_organs": "colour_organs",
    "colour_blind": "colour_blind",
}


def picked(options: Options, *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def input_files(options: Options, *names: str) -> list[Path]:
    """Those of some options that are files, which no result may replace."""
    given = picked(options, *names).values()
    return [Path(each) for each in given if isinstance(each, str | PathLike)]


def map_settings(options: Options) -> MapSettings:
    model = options.get("model", "gcs" if "cells" in options else "som")
    if ("size" if model == "gcs" else "cells") in options:
        raise InputError("--size is for a SOM, and --cells for a GCS.")
    rows, cols = options.get("size", (MapSettings.rows, MapSettings.cols))
    others = picked(options, "cells", "sampling", "seed", "habitats")
    return MapSettings(model, rows, cols, **others)


def saved_scale(options: Options) -> Scale | None:
    given = options.get("scale")
    return given if given is None or isinstance(given, Scale) else read_scale(Path(given))


def colour_settings(
    options: Options, exam: Exam | None = None, base: ColourSettings | None = None
) -> ColourSettings:
    """`base`, changed by the options. Only with the `exam` can an artery be a mask."""
    changes = {field: options[name] for name, field in _COLOUR_FIELDS.items() if name in options}
    if isinstance(changes.get("name"), ColourSettings):
        base = changes.pop("name")
    settings = replace(base or ColourSettings(), **changes)
    settings = replace(
        settings,
        gated=not options.get("no_gate", not settings.gated),
        parameters=settings.parameters | dict(options.get("set", ())),
    )
    early_s, late_s = settings.early_s, settings.late_s
    if early_s is not None and late_s is not None and late_s <= early_s:
        raise InputError("--late must come after --early.")
    settings = _with_tofts_inputs(settings, options, exam)
    if "classifier" in options:
        from kinemap.io.formats.classifier_file import read_classifier

        taught = read_classifier(options["classifier"])
        settings = replace(settings, classifier=taught, name=changes.get("name", "classifier"))
    for name in settings.parameters:
        PARAMETERS[name].value(settings)
    return settings


def _with_tofts_inputs(
    settings: ColourSettings, options: Options, exam: Exam | None
) -> ColourSettings:
    t1, artery = options.get("t1"), options.get("input_function", "parker")
    if t1 is None and str(artery) == "parker":
        return settings
    if settings.name is None or T1 not in MAPPINGS[settings.name].parameters:
        raise InputError("--t1 and --input-function go with --mapping tofts or extended-tofts.")
    from kinemap.io.perfusion_inputs import read_input_function, read_t1_map

    if str(artery) != "parker":
        settings = replace(settings, input_function=read_input_function(artery, exam))
    if t1 is None:
        return settings
    try:
        return replace(settings, parameters=settings.parameters | {T1.name: float(t1)})
    except (TypeError, ValueError):
        return replace(settings, t1_map=read_t1_map(Path(t1)))
