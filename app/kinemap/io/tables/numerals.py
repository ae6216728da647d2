"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Doubles

UNKNOWN = frozenset(("", "na", "n/a", "n.a.", "nan", "?", "#n/a", "<na>"))
_NO_NUMBER = UNKNOWN | {"null", "none", "nd", "n.d.", "missing", ".", "-", "--", "–", "—"}
_SPREADSHEET_ERROR = re.compile(r"#[^ ]+[!?]")
_GROUPED = r"[1-9]\d{0,2}(?:[%s '’]\d{3})+"
_MAGNITUDE = rf"(?:\d+[.,]?\d*|[.,]\d+|{_GROUPED % '.,'}(?:[.,]\d*)?)(?:e[+-]?\d+)?"
_NUMBER_LIKE = re.compile(rf"[(<>≤≥~$€£+-]{{0,2}} ?(?:{_MAGNITUDE}|inf|infinity) ?[)%€-]?", re.I)
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_LAST_MARK = re.compile(r".*([.,])\d*(?:e[+-]?\d+)?%?", re.I)
_WITH_GROUPS = {
    ".": re.compile(rf"[+-]?{_GROUPED % ','}(?:\.\d*)?"),
    ",": re.compile(rf"[+-]?{_GROUPED % '.'}(?:,\d*)?"),
}
_LONGEST = 400


def tidy(cell: str) -> str:
    """Without padding, and with one spelling for each letter, digit and sign."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return cell.strip(" \t\r\n\0")


def is_missing(cell: str) -> bool:
    cell = tidy(cell).lower()
    return cell in _NO_NUMBER or bool(_SPREADSHEET_ERROR.fullmatch(cell))


def looks_like_number(cell: str) -> bool:
    """Whether it was meant as a number, even one that cannot be read for certain."""
    return len(cell) < _LONGEST and bool(_NUMBER_LIKE.fullmatch(tidy(cell)))


@dataclass(frozen=True)
class Numerals:
    """The decimal mark, and whether the file shows it. If not, 1,234 cannot be read."""

    mark: str = "."
    certain: bool = True

    @staticmethod
    def of(cells: Iterable[str], separator: str) -> "Numerals":
        """By the numbers that can be read in only one way, such as 0,5 and 1,234.5."""
        votes = {".": 0, ",": 0}
        commas = False
        for cell in map(tidy, cells):
            if looks_like_number(cell) and (found := _LAST_MARK.fullmatch(cell)):
                commas |= found[1] == ","
                votes[found[1]] += not _EITHER_WAY.fullmatch(cell) and cell.count(found[1]) == 1
        if votes["."] == votes[","]:
            # Spreadsheets take semicolons where the comma is the decimal mark.
            return Numerals(",") if commas and separator == ";" else Numerals(certain=False)
        return Numerals("." if votes["."] > votes[","] else ",")

    def read(self, cell: str) -> float:
        """NaN unless the cell is a finite number."""
        cell = tidy(cell)
        share = 0.01 if cell.endswith("%") else 1
        cell = cell.removesuffix("%").rstrip()
        other = "," if self.mark == "." else "."
        if self.certain and _WITH_GROUPS[self.mark].fullmatch(cell):
            cell = re.sub(f"[{other} '’]", "", cell)
        if other in cell or "_" in cell:
            return math.nan
        try:
            value = float(cell.replace(",", ".")) * share
        except ValueError:
            return math.nan
        return value if math.isfinite(value) else math.nan

    def read_plain(self, cells: Sequence[str]) -> Doubles | None:
        """All the cells at once, if Python's `float` reads each as `read` would."""
        joined = "\0".join(cells)
        if "_" in joined or (self.mark == "," and "." in joined):
            return None
        plain = joined.replace(",", ".").split("\0") if self.mark == "," else cells
        try:
            values = np.fromiter(map(float, plain), np.float64, len(plain))
        except ValueError:
            return None
        return values if len(values) == len(cells) and np.isfinite(values).all() else None
