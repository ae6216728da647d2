"""Each command's options, which are also the keywords of its function."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from kinemap.api.exam_options import CorrectedOptions, FilePath, MotionOptions, ProtocolOptions
from kinemap.api.options import (
    Option,
    amount,
    as_given,
    coordinates,
    file,
    number,
    one_of,
    rows_and_columns,
    whole,
)
from kinemap.imaging.lesions.lesion import FtvRule
from kinemap.imaging.mappings import MAPPINGS, PARAMETERS
from kinemap.imaging.mappings.base import ColourSettings

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from kinemap.imaging.case.scale import Scale
    from kinemap.io.masks.reading import MaskSource

_BOX, _POINT = "X0,Y0,Z0,X1,Y1,Z1", "X,Y,Z"
_map, _colour = partial(Option, group="map"), partial(Option, group="colours")
_ftv = partial(Option, group="functional tumour volume (FTV)")
_table = partial(Option, group="the table (a COLUMN is a name, or a number from 1)")
_preparation = partial(Option, group="preparation, in this order")
_projection = partial(Option, group="projection")


def _choice(make: "partial[Option]", words: str, *choices: str) -> Option:
    return make(words, "|".join(choices), one_of(*choices))


def _mapping(value: Any) -> Any:
    return value if isinstance(value, ColourSettings) else one_of(*MAPPINGS)(value)


def _assignment(value: Any) -> tuple[str, float]:
    name, given = value.partition("=")[::2] if isinstance(value, str) else value
    return one_of(*PARAMETERS)(name), amount(given)


def _yes_or_no(value: Any) -> bool:
    return value if isinstance(value, bool) else bool(one_of("yes", "no")(value) == "yes")


class MapOptions(TypedDict, total=False):
    model: Annotated[
        Literal["som", "gcs"], _choice(_map, "default som, or gcs if cells is given", "som", "gcs")
    ]
    size: Annotated[
        tuple[int, int] | str, _map("of a SOM (default 10x10)", "ROWSxCOLS", rows_and_columns)
    ]
    cells: Annotated[int, _map("of a GCS (default 100)", "N", whole)]
    sampling: Annotated[
        Literal["balanced", "uniform"],
        _choice(
            _map,
            "balanced, the default, draws strongly enhancing curves more often",
            *("balanced", "uniform"),
        ),
    ]
    habitats: Annotated[int, _map("how many kinds of tissue (default 6)", "N", whole)]
    seed: Annotated[int, _map("the same seed gives the same map", "N", whole)]


class ColourOptions(TypedDict, total=False):
    mapping: Annotated[
        str | ColourSettings | None,
        _colour(f"{', '.join(MAPPINGS)} (default 3tp)", "NAME", _mapping),
    ]
    early: Annotated[float, _colour("early point, in s from injection (default 90)", "S", amount)]
    late: Annotated[float, _colour("late point (default: the last phase)", "S", amount)]
    gate: Annotated[
        float,
        _colour(
            f"least early enhancement that gets a colour (default {ColourSettings.gate_percent:g})",
            "PERCENT",
            amount,
        ),
    ]
    no_gate: Annotated[bool, _colour("colour all tissue, noise included")]
    colour_organs: Annotated[bool, _colour("colour heart, great vessels and liver too")]
    colour_blind: Annotated[bool, _colour("colours safe for red-green colour blindness")]
    t1: Annotated[
        float | FilePath,
        _colour("for Tofts: the tissue's T1 (default 1400), or a T1 map", "MS|FILE", as_given),
    ]
    input_function: Annotated[
        FilePath,
        _colour(
            "for Tofts: Parker's population curve (the default), a mask of an artery, or a table "
            "of seconds and mM",
            "parker|FILE",
            file,
        ),
    ]
    classifier: Annotated[FilePath, _colour("colour by a saved classifier", "FILE", file)]
    set: Annotated[
        Mapping[str, float],
        _colour(
            f"change a threshold, by name: {', '.join(PARAMETERS)}",
            "NAME=NUMBER",
            _assignment,
            repeats=True,
        ),
    ]


class AnalyseOptions(CorrectedOptions, MapOptions, ColourOptions, total=False):
    out: Annotated[FilePath | None, Option("the folder for the results", "DIR", file)]
    region: Annotated[
        "MaskSource", Option("what the map is trained on", "auto|tissue|FILE", as_given)
    ]
    magnify: Annotated["MaskSource", Option("draw this mask's curves more often", "FILE", as_given)]
    segment: Annotated[
        str | int | None, Option("one segment of those masks, or its number", "NAME", str)
    ]
    scale: Annotated[
        "FilePath | Scale | None",
        Option("apply a saved scale in place of training", "FILE", as_given),
    ]


class ScaleOptions(CorrectedOptions, MapOptions, total=False):
    out: Annotated[FilePath | None, Option("the scale, such as site.kscale", "FILE", file)]


class FindOptions(CorrectedOptions, total=False):
    out: Annotated[
        FilePath | None, Option("also write the findings' mask and their table", "DIR", file)
    ]


class MeasureOptions(CorrectedOptions, ColourOptions, total=False):
    box: Annotated["ArrayLike", Option("count the FTV in this box (LPS mm)", _BOX, coordinates)]
    at: Annotated[
        "ArrayLike", Option("grow the lesion from this point (LPS mm)", _POINT, coordinates)
    ]
    mask: Annotated["MaskSource", Option("the lesion as a mask", "FILE", as_given)]
    segment: Annotated[
        str | int | None, Option("one segment of the mask, or its number", "NAME", str)
    ]
    scale: Annotated[
        "FilePath | Scale | None",
        Option("add the shares of a saved scale's habitats", "FILE", as_given),
    ]
    nipple: Annotated["ArrayLike", Option("the nipple (default: estimated)", _POINT, coordinates)]
    out: Annotated[
        FilePath | None, Option("also write the mask, and the results as CSV", "DIR", file)
    ]
    omit: Annotated[
        "Sequence[ArrayLike]", _ftv("leave this box out", _BOX, coordinates, repeats=True)
    ]
    neighbours: Annotated[
        int,
        _ftv(f"how many of 26 neighbours must pass (default {FtvRule.neighbours})", "N", whole),
    ]
    enhancement: Annotated[
        float,
        _ftv(
            f"least early enhancement (default {FtvRule.enhancement_percent:g})", "PERCENT", number
        ),
    ]
    background: Annotated[
        float,
        _ftv(
            f"least baseline, of the box's (default {FtvRule.background_percent:g})",
            "PERCENT",
            number,
        ),
    ]
    ser: Annotated[
        float,
        _ftv(f"least signal enhancement ratio (default {FtvRule.minimum_ser:g})", "RATIO", number),
    ]


class ReportOptions(CorrectedOptions, total=False):
    out: Annotated[FilePath, Option("the report: a PDF, or text if it ends in .txt", "FILE", file)]
    workspace: Annotated[
        FilePath | None, Option("report its lesions, map and corrections", "FILE", file)
    ]
    prior: Annotated[
        Sequence[FilePath],
        Option(
            "an earlier exam or its workspace, to compare with; up to 3", "PATH", file, repeats=True
        ),
    ]
    same_patient: Annotated[
        bool, Option("compare exams whose files do not prove them one patient's")
    ]
    anonymous: Annotated[bool, Option("leave out identity, dates and all that the reader typed")]


class CohortOptions(ProtocolOptions, MotionOptions, MapOptions, ColourOptions, total=False):
    out: Annotated[FilePath, Option("the folder for the results; run again to resume", "DIR", file)]
    compare: Annotated[
        str | None, Option("compare the groups in this column of the manifest", "COLUMN", str)
    ]
    habitats_only: Annotated[
        bool, Option("for a manifest: only volumes and habitat features, which is far quicker")
    ]
    key: Annotated[
        FilePath | None, Option("for a folder: write which exam has which name", "FILE", file)
    ]
    train_scale: Annotated[
        bool, Option("train one scale for all the exams, as a manifest always does")
    ]
    scale: Annotated[
        "FilePath | Scale | None", Option("use a saved scale for all the exams", "FILE", as_given)
    ]
    workers: Annotated[
        int | None,
        Option("processes (default: one a core up to 4; in Python, none)", "N", whole),
    ]
    scheduler: Annotated[str | None, Option("of a Dask cluster to work on", "ADDRESS", str)]


class ProjectOptions(TypedDict, total=False):
    out: Annotated[FilePath | None, Option("the folder for the results", "DIR", file)]
    label: Annotated[
        str | int, _table('the classes (default: by its name or look; "" for none)', "COLUMN", str)
    ]
    labels: Annotated[
        FilePath,
        _table("the classes, in a list or a clinical sheet; label picks its column", "FILE", file),
    ]
    group: Annotated[
        str | int,
        _table(
            'IDs whose rows are held out together (default: one that repeats; "" for none)',
            "COLUMN",
            str,
        ),
    ]
    ignore: Annotated[
        Sequence[str | int],
        _table("not a feature; * and ? are wildcards", "COLUMN", str, repeats=True),
    ]
    transpose: Annotated[bool, _table("the samples are in columns")]
    header: Annotated[
        bool | Literal["yes", "no"],
        _table("whether there is one (default: by its look)", "yes|no", _yes_or_no),
    ]
    normalise: Annotated[bool, _preparation("to the total ion current")]
    transform: Annotated[
        Literal["none", "sqrt", "log"], _choice(_preparation, "default none", "none", "sqrt", "log")
    ]
    scaling: Annotated[
        Literal["standard", "pareto", "range", "none"],
        _choice(_preparation, "default standard", "standard", "pareto", "range", "none"),
    ]
    method: Annotated[
        Literal["gcs", "centroid", "random", "pca"],
        _choice(_projection, "default gcs", "gcs", "centroid", "random", "pca"),
    ]
    dims: Annotated[int, _projection("default 2", "N", whole)]
    cells: Annotated[int, _projection("in each mesh (default 100)", "N", whole)]
    centre_rows: Annotated[bool, _projection("ignore each row's overall level")]
    discover: Annotated[
        int, _projection("search for the N features that part the classes", "N", whole)
    ]
    seed: Annotated[
        int, _projection("the same seed gives the same picture (default 0)", "N", whole)
    ]
    test: Annotated[
        FilePath, _projection("blind rows to lay on the same projection", "TABLE", file)
    ]
    test_labels: Annotated[
        FilePath, _projection("their classes, in a file of their own", "FILE", file)
    ]
    save: Annotated[FilePath, _projection("save the projection and its preparation", "FILE", file)]
    apply: Annotated[
        FilePath, _projection("use a saved projection, with no training", "FILE", file)
    ]
