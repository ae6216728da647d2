"""Masks from files, placed on an exam's grid by their geometry. Equal shape proves nothing."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinemap.arrays import Mask
from kinemap.errors import InputError
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.masks.dicom_seg import read_segmentation
from kinemap.io.volumes import formats


def read_mask(path: Path, grid: Grid) -> Mask:
    """The voxels of `grid` whose centres a NIfTI, Analyze, NRRD or DICOM SEG file marks.

    All labels, layers and segments count; a probability counts from one half.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no mask file {path}.")
    mask = np.zeros(grid.shape, np.bool_)
    marked = False
    for part, own in _parts(path):
        marked |= bool(part.any())
        if grid.oriented and own.oriented:
            _place(part, own, mask, grid)
        else:
            mask |= _voxel_for_voxel(part, own, grid, path)
    if not marked:
        raise InputError(f"The mask “{path.name}” is empty.")
    if not mask.any():
        raise InputError(
            f"The mask “{path.name}” marks no voxel of this exam: it lies elsewhere, or between "
            "the slices. Was it drawn on another exam?"
        )
    return mask


def _parts(path: Path) -> Iterator[tuple[Mask, Grid]]:
    if formats.suffix_of(formats.header_path(path)):
        layers, grid = formats.read_volumes(path)
        yield np.logical_or.reduce(layers >= (0.5 if layers.dtype.kind == "f" else 1)), grid
    else:
        yield from read_segmentation(path)


def _voxel_for_voxel(part: Mask, own: Grid, grid: Grid, path: Path) -> Mask:
    """For an exam without geometry, on whose file the mask must have been drawn."""
    if grid.oriented:
        raise InputError(
            f"The mask “{path.name}” does not say where it lies in the patient, so it cannot be "
            "placed. Save it as NIfTI or NRRD with the exam's geometry."
        )
    axial = grid.reorientation("axial")
    if own.shape != axial.grid.shape:
        raise InputError(
            f"The exam does not say how the patient lies, so the mask “{path.name}” must have "
            "exactly its rows, columns and slices."
        )
    return axial.view_back(Grid.unoriented(own.shape, own.spacing_mm).reorientation().view(part))


def _place(part: Mask, own: Grid, mask: Mask, grid: Grid) -> None:
    """Add to `mask` the nearest neighbours in `part`, visiting only the box around its marks."""
    spans = [np.flatnonzero(part.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    if not spans[0].size:
        return
    edges = [(span[0] - 0.5, span[-1] + 0.5) for span in spans]
    corners = grid.to_index(own.to_mm(np.stack(np.meshgrid(*edges), -1).reshape(-1, 3)))
    low = np.clip(np.floor(corners.min(0)), 0, grid.shape).astype(int)
    high = np.clip(np.ceil(corners.max(0)) + 1, 0, grid.shape).astype(int)
    to_own = own.inverse @ grid.affine
    rows, columns = np.ogrid[low[1] : high[1], low[2] : high[2]]
    # The nudge settles ties, as at a grid of half the resolution, the same way everywhere.
    in_plane = [axis[1] * rows + axis[2] * columns + axis[3] + 0.5001 for axis in to_own[:3]]
    padded = np.pad(part, 1)
    for z in range(low[0], high[0]):
        indices = (
            np.clip(offsets + (step * z + 1), 0, size + 1).astype(np.intp)
            for offsets, step, size in zip(in_plane, to_own[:3, 0], own.shape, strict=True)
        )
        mask[z, low[1] : high[1], low[2] : high[2]] |= padded[tuple(indices)]
