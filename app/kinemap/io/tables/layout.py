"""Where a table begins among a sheet's first rows, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from kinemap.io.tables.numerals import Numerals, is_missing, looks_like_number, tidy
from kinemap.io.tables.table import spelt

LABEL_NAME = re.compile(
    r"class(es|[ _.-]?(label|name)s?)?|labels?|diagnosis|target|outcome|category|species", re.I
)
_NUMBERED = r"[ _.-]?(id|no\.?|nr\.?|num|number|name|ref|code([ _.-]?number)?)?"
SUBJECT_NAME = re.compile(
    rf"(patient|pat(?=.)|subject|subj|participant|person|donor|mouse){_NUMBERED}|pt?id|mrn", re.I
)
SAMPLE_NAME = re.compile(
    rf"{SUBJECT_NAME.pattern}|"
    rf"(sample|specimen|case|exam|study|record|row|replicate|batch|accession|id){_NUMBERED}",
    re.I,
)
ID_NAME = re.compile(
    rf"{SAMPLE_NAME.pattern}|(.*[ _.-])?(id|date)|.*(?-i:[a-z]I[dD])|date[ _]of[ _].*|"
    r"index|name|n[or]\.?|obs|#|unnamed: 0(\.\d+)?|\.\.\.1",
    re.I,
)
"""Some of these can also be features, such as the texture measure "glcm_Id"."""
RUN_DETAIL = re.compile(r"(diagnostics|general_info)_.*", re.I)
"""PyRadiomics' columns about its own run, such as versions and the whole image's mean."""
_COLUMNS_JUDGED = 200
_EMPTY, _NUMBER, _TEXT = 0, 1, 2


@dataclass(frozen=True)
class TableLayout:
    """The indices of the `header` and of the `first` row of data, and the columns' names."""

    header: int | None
    first: int
    names: list[str]


def filled_width(row: list[str]) -> int:
    return next((at for at in range(len(row), 0, -1) if tidy(row[at - 1])), 0)


def find_layout(rows: list[list[str]], numerals: Numerals, has_header: bool | None) -> TableLayout:
    """Find the layout of the first `rows` that are not empty. `has_header` None guesses it."""
    width = Counter(map(len, rows[::-1])).most_common(1)[0][0]
    judged = np.unique(np.linspace(0, width - 1, _COLUMNS_JUDGED).astype(int)).tolist()
    kinds = np.array([[_kind(row, column) for column in judged] for row in rows])
    body = kinds[len(rows) // 2 :] if (kinds[len(rows) // 2 :] == _NUMBER).any() else kinds[1:]
    numeric = (body == _NUMBER).sum(axis=0) > (body == _TEXT).sum(axis=0)
    numbers = (kinds[:, numeric] == _NUMBER).sum(axis=1)
    texts = (kinds[:, numeric] == _TEXT).sum(axis=1)
    filled = (kinds != _EMPTY).sum(axis=1)
    typical = np.percentile(numbers, 90)
    solid = (numbers > texts) & (2 * numbers > typical) & (2 * filled > np.median(filled))
    solid &= np.array([len(row) >= width - 1 for row in rows])
    first = int(solid.argmax()) if solid.any() else min(1, len(rows) - 1)

    # Titles are short, and group names and units repeat themselves. The header says most.
    worded = [at for at in range(first) if 2 * texts[at] >= numeric.sum()]
    header = max(worded, key=lambda at: len(set(rows[at]) - {""}), default=None)
    if has_header is False:
        header = None
    elif header is None and (has_header or _names_in_numbers(rows[first:], numerals)):
        header = first
    if header is not None:
        first = header + 1
        while first < len(rows) and texts[first] and not numbers[first] and not solid[:first].any():
            first += 1
    else:
        while first and len(rows[first - 1]) == width and not texts[first - 1]:
            if (kinds[first - 1, numeric == 0] == _EMPTY).any() or filled[first - 1] < 3:
                break
            first -= 1  # A row of data with gaps, not a title.
    names = [] if header is None else [tidy(cell) for cell in rows[header]]
    if 2 * len(_values(names, numerals)) > len(names):
        # So that m/z values match, however another file spells them.
        read = map(numerals.read, names)
        names = [spelt(value) or name for name, value in zip(names, read, strict=True)]
    if header is not None and len(names) == width - 1 and filled_width(rows[-1]) == width:
        names.insert(0, "")  # R leaves out the name of its column of row names.
    used = max(filled_width(row) for row in [names, *rows[first:]] if len(row) <= width)
    used = max(used, filled_width(names))
    return TableLayout(header, first, (names + [""] * used)[:used])


def _kind(row: list[str], column: int) -> int:
    if column >= len(row) or is_missing(row[column]):
        return _EMPTY
    return _NUMBER if looks_like_number(row[column]) else _TEXT


def _names_in_numbers(rows: list[list[str]], numerals: Numerals) -> bool:
    """Whether a first row of numbers is a header, such as one of m/z values."""
    first, *others = rows
    words = [(at, tidy(cell)) for at, cell in enumerate(first) if not looks_like_number(cell)]
    below = [{tidy(row[at]) for row in others if at < len(row)} for at, _ in words]
    for (_, word), seen in zip(words, below, strict=True):
        if word not in seen and (LABEL_NAME.fullmatch(word) or ID_NAME.fullmatch(word)):
            return True
    values = _values(first, numerals)
    if len(values) < 3 or not others or not _runs_one_way(values):
        return False
    for (_, word), seen in zip(words, below, strict=True):
        over_numbers = not is_missing(word) and all(map(looks_like_number, seen))
        if over_numbers or (not word and "" not in seen):
            return True
    counts_up = values[0] in (0, 1) and values == [values[0] + at for at in range(len(values))]
    alike = [_runs_one_way(_values(row, numerals)) for row in others[:12]]
    unlikely = counts_up or len(values) >= 8 or _stands_apart(first, others, numerals)
    return unlikely and 2 * sum(alike) < len(alike)


def _stands_apart(first: list[str], others: list[list[str]], numerals: Numerals) -> bool:
    """Whether each number of a row lies farther from the rest of its column than that is wide."""
    for at, value in enumerate(map(numerals.read, first)):
        if np.isfinite(value):
            below = _values([row[at] for row in others if at < len(row)], numerals)
            if len(below) < 5 or max(min(below) - value, value - max(below)) <= np.ptp(below):
                return False
    return True


def _values(row: list[str], numerals: Numerals) -> list[float]:
    return [value for value in map(numerals.read, row) if np.isfinite(value)]


def _runs_one_way(values: list[float]) -> bool:
    """Rounding can make neighbouring m/z values equal."""
    steps = np.diff(values)
    steady = bool((steps >= 0).all() or (steps <= 0).all())
    return steady and int(np.count_nonzero(steps)) >= 0.9 * len(steps)
