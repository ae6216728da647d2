"""The files of `kinemap analyse`."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.drawing.figures.case_figures import figure_of, lattice_panel, slice_panel
from kinemap.drawing.lattice.tiles import case_tiles
from kinemap.drawing.primitives.figure import save_figure
from kinemap.drawing.primitives.ink import UNCOLOURED_TILE
from kinemap.drawing.slices.overlay import SliceStyle, legend_of
from kinemap.drawing.slices.viewport import Viewport
from kinemap.errors import InputError
from kinemap.imaging.case.case import Case
from kinemap.imaging.geometry.slice_plane import SlicePlane
from kinemap.io.csv_output import write_csv
from kinemap.io.filesystem.atomic import refuse_to_replace, write_json
from kinemap.io.nifti_output import write_on_exam
from kinemap.parallel import in_parallel
from kinemap.progress import Progress, Steps, span
from kinemap.workflow.export.summary import summary_of
from kinemap.workflow.first_look import most_enhancing_point

_VALUES_PER_CHUNK = 500_000


def write_outputs(
    case: Case, folder: Path, inputs: Sequence[Path] = ()
) -> Steps[dict[str, object]]:
    """Gives the summary. Its file is written last, so a folder that has one is complete.

    Neither the exam's files nor other `inputs` are ever replaced.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    values = yield from span(value_maps(case), 0, 0.4)
    volumes: dict[str, Array] = {
        "labels": case.labels,
        "region": case.region.mask,
        "enhancing": case.enhancing,
        **values,
    }
    _make_way(folder, volumes, [*case.exam.source.paths, *inputs])
    for number, (name, volume) in enumerate(volumes.items()):
        yield Progress("Writing volumes", 0.4 + 0.5 * number / len(volumes))
        write_on_exam(folder / f"{name}.nii.gz", volume, case.exam)
    yield Progress("Drawing", 0.9)
    write_prototypes(case, folder / "prototypes.csv")
    _write_pictures(case, folder)
    summary = summary_of(case) | {"value_maps": list(values)}
    write_json(folder / "summary.json", summary)
    return summary


def value_maps(case: Case) -> Steps[dict[str, Floats]]:
    """The mapping's values for all tissue, from each voxel's own curve; 0 elsewhere."""
    names = case.colouring.values(case.colour_sample[:1], None)
    maps = {name: np.zeros(case.exam.grid.shape, np.float32) for name in names}
    tissue = case.preprocessing.tissue.reshape(-1)
    chunk = max(_VALUES_PER_CHUNK // case.exam.timing.phases, 1)

    def fill(start: int, stop: int) -> None:
        voxels = first + start + np.flatnonzero(tissue[first + start : first + stop])
        if len(voxels):
            for name, found in case.colouring.values(case.curves(voxels), voxels).items():
                maps[name].reshape(-1)[voxels] = found

    for first in range(0, len(tissue), 8 * chunk):
        yield Progress("Computing value maps", first / len(tissue))
        in_parallel(fill, 8 * chunk, chunk)
    return maps


def write_prototypes(case: Case, path: Path) -> None:
    """`voxels` counts all that carry the label, in the region or not."""
    phases = [f"phase_{phase}" for phase in range(case.exam.timing.phases)]
    voxels = case.label_counts.along(0).sum(axis=(0, 2, 3)).tolist()
    rows = []
    for index, (red, green, blue, alpha) in enumerate(case.tile_colours.tolist()):
        colour = f"#{red:02x}{green:02x}{blue:02x}" if alpha else UNCOLOURED_TILE
        place, curve = case.map.positions[index], case.map.weights[index]
        rows.append([index + 1, *place, voxels[index], colour, *curve])
    write_csv(path, ["prototype", "x", "y", "voxels", "colour", *phases], rows)


def _make_way(folder: Path, volumes: Iterable[str], inputs: Sequence[Path]) -> None:
    """Remove an earlier run's summary and value maps, which would pass for this run's."""
    summary, earlier = folder / "summary.json", set[str]()
    with suppress(OSError, ValueError, KeyError, TypeError):
        earlier = set(json.loads(summary.read_bytes())["value_maps"])
    names = {f"{name}.nii.gz" for name in (*volumes, *earlier)}
    doomed = [path for path in folder.iterdir() if path.name in names]
    for path in doomed:
        refuse_to_replace(path, inputs)
    for path in (summary, *doomed):
        path.unlink(missing_ok=True)


def _write_pictures(case: Case, folder: Path) -> None:
    style = SliceStyle()
    viewport = Viewport(SlicePlane.through(case.exam.grid, most_enhancing_point(case)))
    for name, panel, legend in (
        ("lattice", lattice_panel(case_tiles(case)), case.colouring.legend),
        ("overlay", slice_panel(case, viewport, style), legend_of(case, style)),
    ):
        save_figure(figure_of([panel], legend, case), folder / f"{name}.png", scale=2)
