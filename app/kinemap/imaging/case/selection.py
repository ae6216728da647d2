"""What is highlighted: the voxels of some prototypes, or a mask."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.imaging.case.case import Case

FAINT, BRIGHT, SOFT = 1, 2, 3
_SOME = 4000


@dataclass(frozen=True, eq=False)
class Selection:
    """`mask`, which takes the place of `prototypes`, lies on the current exam's grid.

    The tiles in `soft` are lit softly, to show the selected ones' habitat. They are not selected.
    """

    prototypes: frozenset[int] = frozenset()
    mask: Mask | None = None
    soft: frozenset[int] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.prototypes) or self.mask is not None

    @cached_property
    def mask_counts(self) -> Array:
        """The mask's voxels on each acquired slice."""
        return np.array([] if self.mask is None else list(map(np.count_nonzero, self.mask)), int)

    @cached_property
    def some_voxels(self) -> Array:
        """Flat indices of the mask's voxels; of a large mask, a few thousand from all over it."""
        if self.mask is None:
            return np.empty(0, np.intp)
        # A prime step falls on every column in turn.
        step = 101 if self.mask_counts.sum() > 50 * _SOME else 1
        voxels = step * np.flatnonzero(self.mask.reshape(-1)[::step])
        return voxels[:: len(voxels) // _SOME + 1]


@dataclass(frozen=True)
class Counts:
    """Selected voxels: drawn bright, faint for failing the gate, and faint outside the region."""

    bright: int
    gated_out: int
    outside: int


def selection_at(case: Case, voxel: int) -> Selection:
    """What a click on a voxel selects: if it enhances, its tile, with its habitat lit softly."""
    if case.training is None or not (case.enhancing.flat[voxel] and case.labels.flat[voxel]):
        return Selection()
    return in_habitat(case, int(case.labels.flat[voxel]) - 1)


def in_habitat(case: Case, tile: int) -> Selection:
    """A tile, with the rest of its habitat lit softly."""
    return Selection(frozenset({tile}), soft=case.habitats.tiles(case.habitats.of_tile[tile]))


def strengths(case: Case, selection: Selection, outside_in_full: bool = False) -> Array:
    """0, FAINT, BRIGHT or SOFT as [label, in the region?, passes the gate?].

    Only a coloured tile's voxels are held to the gate: noise would drown its lesion. Outside the
    region, those that fail it stay dark, as the heart does.
    """
    table = np.zeros((len(case.map) + 1, 2, 2), np.uint8)
    chosen, soft = (np.fromiter(tiles, np.intp) for tiles in (selection.prototypes, selection.soft))
    table[soft + 1, int(not outside_in_full) :, 1] = SOFT
    table[chosen + 1] = BRIGHT
    if not outside_in_full:
        table[chosen + 1, 0] = FAINT
    if case.colour_settings.gated:
        table[chosen[case.tile_colours[chosen, 3] > 0] + 1, :, 0] = 0, FAINT
    return table


def per_slice(case: Case, selection: Selection, axis: int, outside_in_full: bool = False) -> Array:
    """The selected voxels on each slice along an axis, as [slice, (faint, bright)]."""
    if selection.mask is not None:
        bright = _mask_across(selection.mask, axis) if axis else selection.mask_counts
        return np.column_stack([np.zeros_like(bright), bright])
    chosen = sorted(selection.prototypes)
    table = strengths(case, selection, outside_in_full)[1:][chosen]
    counts = case.label_counts.along(axis)[:, chosen]
    return np.column_stack([counts[:, table == level].sum(axis=1) for level in (FAINT, BRIGHT)])


def count_selected(case: Case, selection: Selection, outside_in_full: bool = False) -> Counts:
    faint, bright = per_slice(case, selection, 0, outside_in_full).sum(axis=0).tolist()
    outside = 0
    if selection.mask is None and not outside_in_full:
        chosen = sorted(selection.prototypes)
        lit = strengths(case, selection)[1:][chosen, 0] > 0
        outside = int(case.label_counts.along(0)[:, chosen, 0][:, lit].sum())
    return Counts(bright, faint - outside, outside)


def selected_voxels(case: Case, selection: Selection, outside_in_full: bool = False) -> Mask:
    """The voxels that are drawn bright or, if there are none, the faint ones."""
    if selection.mask is not None:
        return selection.mask
    table = strengths(case, selection, outside_in_full)
    level = BRIGHT if count_selected(case, selection, outside_in_full).bright else FAINT
    mask = np.empty(case.labels.shape, np.bool_)
    for z, labels in enumerate(case.labels):
        mask[z] = strength_of(table, labels, case.region.mask[z], case.enhancing[z]) == level
    return mask


def strength_of(table: Array, labels: Array, region: Mask, enhancing: Mask) -> Array:
    """Look voxels up in a table of `strengths`."""
    places = 4 * labels + 2 * region.view(np.uint8) + enhancing.view(np.uint8)
    return np.asarray(np.take(table, places))


def _mask_across(mask: Mask, axis: int) -> Array:
    return np.asarray(mask.sum(axis=0, dtype=np.uint16).sum(axis=2 - axis, dtype=np.int64))
