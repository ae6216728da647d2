"""A cohort's contact sheets, as files."""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from kinemap.drawing.figures.contact_sheet import PER_SHEET, Entry, contact_sheet
from kinemap.drawing.primitives.figure import save_figure
from kinemap.progress import Progress, Steps


def write_sheets(folder: Path, entries: Iterator[Entry], about: str) -> Steps[None]:
    """`about` says, below each sheet, what its pictures show."""
    for number in count(1):
        if not (page := list(islice(entries, PER_SHEET))):
            return
        yield Progress("Drawing contact sheets", 0.0)
        name = f"contact-sheet-{number}.png" if number > 1 else "contact-sheet.png"
        save_figure(contact_sheet(page, about), folder / name, scale=1)
