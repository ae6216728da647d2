"""The options that choose a map."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from kinemap.errors import InputError

if TYPE_CHECKING:
    from kinemap.imaging.case.case import MapSettings


def add_map_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("map").add_argument
    add("--model", choices=("som", "gcs"), help="default som, or gcs with --cells")
    add("--size", type=_size, metavar="ROWSxCOLS", help="of a SOM (default 10x10)")
    add("--cells", type=int, metavar="N", help="of a GCS (default 100)")
    add(
        "--sampling",
        choices=("balanced", "uniform"),
        default="balanced",
        help="balanced, the default, draws strongly enhancing curves more often",
    )
    add("--habitats", type=int, metavar="N", help="how many kinds of tissue (default 6)")
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same map")


def map_settings(arguments: Namespace) -> "MapSettings":
    from kinemap.imaging.case.case import MapSettings

    model: Any = arguments.model or ("som" if arguments.cells is None else "gcs")
    if (arguments.size if model == "gcs" else arguments.cells) is not None:
        raise InputError("--size is for a SOM, and --cells for a GCS.")
    rows, cols = arguments.size or (MapSettings.rows, MapSettings.cols)
    cells = MapSettings.cells if arguments.cells is None else arguments.cells
    habitats = MapSettings.habitats if arguments.habitats is None else arguments.habitats
    return MapSettings(model, rows, cols, cells, None, arguments.sampling, arguments.seed, habitats)


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)[x×](\d+)", text.lower())):
        raise ArgumentTypeError(f"{text!r} is not a size such as 10x10")
    return int(match[1]), int(match[2])
