"""Tables as spreadsheets save them.

`sheets` gives a file's cells as text, `layout` finds the header, `numerals` reads the numbers,
`bulk` speeds up large files, and `reader` makes a `Table` of it all. This module loads nothing, as
the window asks it of every file.
"""

from pathlib import Path

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", *WORKBOOK_SUFFIXES)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()
