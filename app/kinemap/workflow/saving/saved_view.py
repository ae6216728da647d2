"""The view in a workspace: where the window looked, in what style, and what was selected."""

from kinemap.arrays import Array
from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.io.formats.schema import Schema, same_fields
from kinemap.workflow.saving.version_1 import Millimetres, ViewV1


class SavedStyle(Schema, frozen=True):
    phase: int | None = None
    subtraction: bool = False
    level: float = 0.5
    width: float = 1.0
    show_colours: bool = True
    opacity: float = 0.8
    show_distance: bool = False
    show_region: bool = False
    outside_in_full: bool = False
    slab_mm: float = 0.0


class SavedPane(Schema, frozen=True):
    content: str
    plane: str = ""
    side: str = ""


class SavedView(Schema, frozen=True):
    """`switches` names the window's optional views and layers that are on.

    `zoom` counts from a square of `field_mm` or, with None, from the breasts. With no `panes`, the
    `layout` has its usual ones.
    """

    cursor_mm: Millimetres | None = None
    zoom: float = 1.0
    centre_mm: Millimetres | None = None
    style: SavedStyle = SavedStyle()
    selected_tiles: frozenset[int] = frozenset()
    selected_mask: Array | None = None
    switches: tuple[str, ...] = ()
    field_mm: float | None = None
    layout: str = ""
    panes: tuple[SavedPane, ...] = ()


def save_style(style: SliceStyle) -> SavedStyle:
    return same_fields(SavedStyle, style)


def restore_style(saved: SavedStyle) -> SliceStyle:
    return same_fields(SliceStyle, saved)


def view_from_version_1(old: ViewV1) -> SavedView:
    """Version 1 zoomed from the whole slice, and had a switch for the three planes."""
    three_planes = "three_planes" in old.switches
    others = [SavedPane("exam", "second"), SavedPane("exam", "third"), SavedPane("mip", "coronal")]
    series = [SavedPane(key) for key in old.other_series]
    return SavedView(
        cursor_mm=old.cursor_mm,
        zoom=old.zoom,
        centre_mm=old.centre_mm,
        style=same_fields(SavedStyle, old.style, slab_mm=0.0),
        selected_tiles=old.selected_tiles,
        selected_mask=old.selected_mask,
        switches=tuple(name for name in old.switches if name != "three_planes"),
        field_mm=10_000.0 if old.centre_mm else None,
        layout="three planes" if three_planes else "explore",
        panes=(SavedPane("exam"), *others * three_planes, *series),
    )
