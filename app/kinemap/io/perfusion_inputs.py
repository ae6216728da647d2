"""The files that a Tofts fit can take: a T1 map, and an arterial input function."""

import re
from pathlib import Path

import numpy as np

from kinemap.arrays import Array
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings.inputs import InputFunction, T1Map
from kinemap.imaging.mappings.tofts_inputs import artery_curve
from kinemap.io.masks.reading import read_mask
from kinemap.io.tables.table import Table
from kinemap.io.volumes.formats import read_volumes, suffix_of
from kinemap.progress import finish

_SECONDS_BELOW = 20
"""No tissue has a T1 over 20 s or under 20 ms, so a map's median tells its unit."""
_PEAK_MM = (0.05, 100)
_TIME = re.compile(r"(?<![a-z])(time|t|s|sec(ond)?s?|min(ute)?s?)(?![a-z])", re.I)
_IN_MINUTES = re.compile(r"(?<![a-z])min(ute)?s?(?![a-z])", re.I)
_CONCENTRATION = re.compile(r"(?<![a-z])(mm(ol)?|aif|blood)(?![a-z])|conc", re.I)


def read_t1_map(path: Path) -> T1Map:
    """One NIfTI, Analyze or NRRD volume, in milliseconds or seconds."""
    if not path.is_file():
        raise InputError(f"There is no T1 map {path}.")
    volumes, grid = read_volumes(path)
    if len(volumes) != 1:
        raise InputError(f"“{path.name}” holds {len(volumes)} volumes, and a T1 map is one.")
    t1 = np.nan_to_num(volumes[0].astype(np.float32), posinf=0, neginf=0)
    if not (t1 > 0).any():
        raise InputError(f"The T1 map “{path.name}” is empty.")
    in_seconds = np.median(t1[t1 > 0]) < _SECONDS_BELOW
    return T1Map(1000 * t1.clip(0, 1e6) if in_seconds else t1, grid.affine, grid.oriented)


def read_input_function(path: Path, exam: Exam | None = None) -> InputFunction:
    """A mask of an artery in `exam`, or a table of seconds and whole-blood concentration in mM."""
    from pydicom.misc import is_dicom

    if not path.is_file():
        raise InputError(f"There is no input function {path}.")
    if not (suffix_of(path) or is_dicom(path)):
        return _read_curve(path)
    if exam is None:
        raise InputError(
            "A mask of an artery belongs to one exam. For several, give a table of seconds and mM."
        )
    return artery_curve(exam, read_mask(path, exam))


def _read_curve(path: Path) -> InputFunction:
    from kinemap.io.tables.reader import read_table

    table = finish(read_table(path))
    rows = np.flatnonzero(np.isfinite(table.numbers).any(axis=1))
    columns = _curve_columns(table, rows)
    values = table.numbers[rows][:, columns]
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        place = f"{table.row_name(rows[row])}, {table.column_name(columns[column])}"
        raise InputError(f"“{path.name}” has no number in {place}.")
    times_s, blood_mm = np.array(values.T)
    times_s *= 60 if _IN_MINUTES.search(table.names[columns[0]]) else 1
    for row in rows[1:][np.diff(times_s) <= 0][:1]:
        raise InputError(f"The times of “{path.name}” do not rise in {table.row_name(row)}.")
    if not _PEAK_MM[0] <= blood_mm.max() <= _PEAK_MM[1]:
        raise InputError(
            f"The input function “{path.name}” peaks at {blood_mm.max():g}. "
            "Its concentrations must be in mM, where a bolus peaks at about 5."
        )
    return InputFunction(times_s, blood_mm, in_mm=True)


def _curve_columns(table: Table, rows: Array) -> list[int]:
    """The columns of times and of concentrations: by their headings, or else in that order."""
    numeric = np.flatnonzero(table.numeric).tolist()
    amounts = [at for at in numeric if _CONCENTRATION.search(table.names[at])]
    times = [at for at in numeric if _TIME.search(table.names[at]) and at not in amounts]
    if len(rows) >= 3 and len(times) == len(amounts) == 1:
        return [*times, *amounts]
    if len(rows) >= 3 and len(numeric) == 2:
        return numeric[::-1] if times == numeric[1:] or amounts == numeric[:1] else numeric
    raise InputError(
        f"“{table.path.name}” must have two full columns of numbers, seconds and mM, in three rows "
        'or more. Among further columns, head those two "seconds" and "mM".'
    )
