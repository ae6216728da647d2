"""The outlines of a DICOM RT Structure Set (PS3.3 C.8.8.6), filled by the even-odd rule."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from kinemap.arrays import Doubles, Mask
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.masks.labels import DrawnSegment
from kinemap.io.reading.limits import check_voxels

_SAME_PLANE_MM = 0.1
_PARALLEL = 0.9999


def structure_segments(dataset: Any, grid: Grid) -> Iterator[DrawnSegment]:
    """A segment for each structure that has closed contours, sampled finely enough for `grid`."""
    names = {
        int(roi.ROINumber): str(roi.get("ROIName", ""))
        for roi in dataset.get("StructureSetROISequence", [])
    }
    for roi in dataset.get("ROIContourSequence", []):
        contours = [
            np.array(contour.ContourData, np.float64).reshape(-1, 3)
            for contour in roi.get("ContourSequence", [])
            if contour.ContourGeometricType in ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR")
        ]
        if not all(np.all(np.abs(points) < 1e4) for points in contours):
            raise ValueError("a contour is malformed")
        if contours := [points for points in contours if _area_vector(points).any()]:
            label = int(roi.ReferencedROINumber)
            yield DrawnSegment(label, names.get(label, ""), list(_slices(contours, grid)))


def _area_vector(points: Doubles) -> Doubles:
    """Along the polygon's normal, and as long as twice its area (Newell's method)."""
    centred = points - points[:1]
    area: Doubles = np.cross(centred, np.roll(centred, 1, axis=0)).sum(0)
    return area


def _slices(contours: Sequence[Doubles], grid: Grid) -> Iterator[tuple[Mask, Grid]]:
    """Each plane's contours as a slice that reaches half way to the next plane."""
    normal = max(map(_area_vector, contours), key=lambda area: float(area @ area))
    normal = normal / np.linalg.norm(normal)
    depths = np.array([points.mean(0) @ normal for points in contours])
    order = depths.argsort()
    gaps = np.diff(depths[order])
    slice_mm = np.abs(normal @ grid.affine[:3, :3]).max()
    apart = gaps[gaps > _SAME_PLANE_MM]
    # A single wide gap is more likely one between two parts than the thickness of a slice.
    lone_gap = apart.size == 1 and apart[0] > 3.5 * slice_mm
    thickness_mm = apart.min() if apart.size and not lone_gap else slice_mm
    affine = grid.affine.copy()
    affine[:3, :3] = np.transpose([normal * thickness_mm, *_in_plane_steps(normal, grid)])
    for plane in np.split(order, np.flatnonzero(gaps > _SAME_PLANE_MM) + 1):
        affine[:3, 3] += normal * (depths[plane[0]] - affine[:3, 3] @ normal)
        whole = Grid((1, 1, 1), affine.copy())
        outlines = [whole.to_index(contours[index])[:, 1:] for index in plane]
        low = np.floor(np.concatenate(outlines).min(0)).astype(int)
        rows, columns = np.ceil(np.concatenate(outlines).max(0)).astype(int) - low + 1
        check_voxels(1, (rows, columns))
        inside = np.logical_xor.reduce([_filled(o - low, rows, columns) for o in outlines])
        yield inside[np.newaxis], whole.block((0, *low), (1, rows, columns))


def _in_plane_steps(normal: Doubles, grid: Grid) -> list[Doubles]:
    """The grid's own two steps that lie in the plane, or else two of half its finest spacing."""
    steps = list(grid.affine[:3, :3].T)
    for across in range(3):
        others = steps[:across] + steps[across + 1 :]
        facing = np.cross(*others)
        if abs(facing @ normal) > _PARALLEL * np.linalg.norm(facing):
            return others
    return list(np.linalg.svd(normal[np.newaxis])[2][1:] * min(grid.spacing_mm) / 2)


def _filled(outline: Doubles, rows: int, columns: int) -> Mask:
    """The pixels whose centres lie inside a polygon of (row, column) points."""
    (y0, x0), (y1, x1) = outline.T, np.roll(outline, 1, axis=0).T
    line = np.arange(rows)[:, np.newaxis]
    row, edge = np.nonzero((y0 <= line) != (y1 <= line))
    x = x0[edge] + (row - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    crossings = np.zeros((rows, columns + 1), np.intp)
    np.add.at(crossings, (row, np.ceil(x).astype(np.intp)), 1)
    inside: Mask = crossings.cumsum(1)[:, :-1] % 2 == 1
    return inside
