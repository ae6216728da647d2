"""Key images: the views that the reader keeps for the report."""

from dataclasses import dataclass, field

from kinemap.imaging.geometry.grid import Point


@dataclass(frozen=True)
class KeyImage:
    """A pane as the reader saw it, with its outlines and marks, and the cursor at that moment.

    It is a snapshot, so later work does not change it. Neither `png` nor `caption` holds a name,
    a date or anything that the reader typed.
    """

    png: bytes = field(repr=False)
    caption: str
    point_mm: Point
