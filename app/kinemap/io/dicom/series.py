"""What the frames of a series share: whose they are, how they were acquired, how they lie."""

import math
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from kinemap.arrays import Doubles
from kinemap.imaging.exam import Acquisition, Identity
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.dicom.elements import Values, text
from kinemap.io.reading import image_kinds as kinds
from kinemap.io.reading.found_exams import key_of

_READ = """
    SpecificCharacterSet PatientName PatientID StudyInstanceUID StudyDate SeriesInstanceUID
    SeriesNumber SeriesDescription FrameOfReferenceUID ImageType FrameType ComplexImageComponent
    GeComponent DiffusionBValue EchoNumbers EchoTime EffectiveEchoTime RepetitionTime FlipAngle
    MagneticFieldStrength ScanOptions SpectrallySelectedSuppression ScanningSequence PatientAge
"""
_PLANE = "Rows Columns PixelSpacing ImageOrientationPatient SliceThickness SpacingBetweenSlices"
ATTRIBUTES = (_READ + _PLANE).split()
"""All that `series_of` reads."""
_T2_FROM_MS = 55.0
_FAT_SUPPRESSION = frozenset(("FS", "SFS", "WE"))
"""Scan options. The last two are Siemens' SPAIR and water excitation."""


@dataclass(frozen=True, eq=False)
class PlaneLayout:
    """The rows and columns of a slice. `right` and `down` are unit vectors (LPS) along them."""

    rows: int
    columns: int
    spacing_mm: tuple[float, float]
    """Between rows, then between columns."""
    right: Doubles
    down: Doubles
    thickness_mm: float
    oriented: bool
    sized: bool = True

    @cached_property
    def normal(self) -> Doubles:
        normal: Doubles = np.cross(self.right, self.down)
        return normal / np.linalg.norm(normal)

    @property
    def sagittal(self) -> bool:
        return bool(abs(self.normal[0]) > math.sqrt(0.5))

    @property
    def centre_mm(self) -> Doubles:
        """From the first pixel."""
        centre: Doubles = np.reshape(self._edges_mm, (2, 3)).sum(0) / 2
        return centre

    @cached_property
    def _edges_mm(self) -> list[float]:
        down_mm, right_mm = self.rows * self.spacing_mm[0], self.columns * self.spacing_mm[1]
        return [*(self.down * down_mm).tolist(), *(self.right * right_mm).tolist()]

    def grid(self, positions_mm: Doubles) -> Grid:
        """The grid of evenly spaced slices, from the positions (z, 3) of their first pixels."""
        step = (positions_mm[-1] - positions_mm[0]) / max(1, len(positions_mm) - 1)
        if abs(step @ self.normal) < 1e-3:
            step = self.normal * self.thickness_mm
        down, right = self.down * self.spacing_mm[0], self.right * self.spacing_mm[1]
        affine = np.eye(4)
        affine[:3] = np.transpose([step, down, right, positions_mm[0]])
        return Grid((len(positions_mm), self.rows, self.columns), affine, self.oriented, self.sized)

    def matches(self, other: "PlaneLayout") -> bool:
        """Whether both put every pixel within a quarter of a pixel of the same place."""
        same_size = (self.rows, self.columns) == (other.rows, other.columns)
        return same_size and math.dist(self._edges_mm, other._edges_mm) < min(self.spacing_mm) / 4


@dataclass(frozen=True, eq=False)
class Series:
    """Numbers that the header lacks are NaN."""

    visit: str
    identity: Identity
    uid: str
    number: int | None
    kind: str
    image_type: tuple[str, ...]
    signature: tuple[object, ...]
    """What tells images that were acquired together apart: their type and their echo."""
    derived: bool
    echo_planar: bool
    suppression: tuple[bool, bool]
    repetition_ms: float
    echo_ms: float
    flip_deg: float
    field_t: float
    layout: PlaneLayout


def number(values: Values, *names: str) -> float:
    """The first value of the first of these attributes that holds a number, else NaN."""
    for name in names:
        value = values.get(name)
        if value is not None:
            try:
                found = float(
                    value.partition(b"\\")[0].rstrip(b"\0") if isinstance(value, bytes) else value
                )
            except ValueError:
                continue
            if abs(found) < 1e30:
                return found
    return math.nan


def numbers(values: Values, name: str, count: int) -> tuple[float, ...] | None:
    """A decimal string's values, or None if it is absent. Raises ValueError if it is malformed."""
    if name not in values:
        return None
    found = tuple(map(float, text(values, name).split("\\")))
    if len(found) != count or not all(abs(value) < 1e6 for value in found):
        raise ValueError(f"{name} is malformed")
    return found


def series_of(values: Values) -> Series:
    identity = _identity(values)
    words = [*_codes(values, "FrameType" if "FrameType" in values else "ImageType"), ""]
    words += [text(values, "ComplexImageComponent")]
    words += [kinds.GE_COMPONENTS.get(number(values, "GeComponent"), "")]
    echo_ms = number(values, "EffectiveEchoTime", "EchoTime")
    kind = kinds.kind_of(words, identity.description)
    if number(values, "DiffusionBValue") > 0:
        kind = "diffusion"
    elif kind == kinds.PLAIN and echo_ms >= _T2_FROM_MS:
        kind = "T2-weighted"
    series_number = number(values, "SeriesNumber")
    name = re.sub(r"\W", "", identity.patient_name.casefold())
    options = _codes(values, "ScanOptions")
    suppressed = not _FAT_SUPPRESSION.isdisjoint(options)
    suppressed |= text(values, "SpectrallySelectedSuppression") == "FAT"
    flip_deg, field = number(values, "FlipAngle"), number(values, "MagneticFieldStrength")
    return Series(
        visit=key_of(name, identity.patient_id, identity.study_uid or identity.date),
        identity=identity,
        uid=text(values, "SeriesInstanceUID"),
        number=None if math.isnan(series_number) else int(series_number),
        kind=kind,
        image_type=tuple(words),
        signature=(*words, text(values, "EchoNumbers"), f"{echo_ms:.1f}", f"{flip_deg:.0f}"),
        # Dixon and motion-corrected images are called derived, but are the exam itself.
        derived=words[0] == "DERIVED" and kind == kinds.PLAIN and "MOCO" not in words,
        echo_planar="EP" in _codes(values, "ScanningSequence"),
        suppression=(suppressed, kinds.says_unsuppressed(identity.description)),
        repetition_ms=number(values, "RepetitionTime"),
        echo_ms=echo_ms,
        flip_deg=flip_deg,
        field_t=Acquisition.tesla(field),
        layout=_layout(*((name, values[name]) for name in _PLANE.split() if name in values)),
    )


def _codes(values: Values, name: str) -> list[str]:
    return [code.strip() for code in text(values, name).upper().split("\\")]


@lru_cache(maxsize=16)
def _layout(*attributes: tuple[str, bytes | float]) -> PlaneLayout:
    values = dict(attributes)
    cosines = numbers(values, "ImageOrientationPatient", 6)
    right, down = np.array(cosines or (1.0, 0, 0, 0, 1, 0)).reshape(2, 3)
    between_rows, between_columns = numbers(values, "PixelSpacing", 2) or (1.0, 1.0)
    rows, columns = number(values, "Rows"), number(values, "Columns")
    square = np.allclose([right @ right, down @ down, right @ down], [1, 1, 0], atol=0.02)
    if not (square and min(between_rows, between_columns) > 1e-4 and rows >= 1 and columns >= 1):
        raise ValueError("the image plane is malformed")
    steps = (abs(number(values, name)) for name in ("SpacingBetweenSlices", "SliceThickness"))
    return PlaneLayout(
        int(rows),
        int(columns),
        (between_rows, between_columns),
        right / np.linalg.norm(right),
        down / np.linalg.norm(down),
        next((step for step in steps if 1e-4 < step < 1e4), 1.0),
        oriented=cosines is not None,
        sized="PixelSpacing" in values,
    )


def _identity(values: Values) -> Identity:
    day = re.fullmatch(r"([0-9]{4})\.?([0-9]{2})\.?([0-9]{2})", text(values, "StudyDate"))
    age = re.fullmatch(r"([0-9]{1,3})Y", text(values, "PatientAge"))
    return Identity(
        _decoded(values, "PatientName").rstrip("^ "),
        _decoded(values, "PatientID"),
        "-".join(day.groups()) if day else "",
        _decoded(values, "SeriesDescription"),
        text(values, "StudyInstanceUID"),
        text(values, "FrameOfReferenceUID"),
        int(age[1]) or None if age else None,
    )


def _decoded(values: Values, name: str) -> str:
    """Text in the file's character set. Only text beyond ASCII is worth the import of pydicom."""
    plain = text(values, name)
    if plain.isascii() and "\x1b" not in plain:
        return plain
    from pydicom import charset

    terms = _codes(values, "SpecificCharacterSet")
    encodings = [charset.python_encoding.get(term, "latin-1") for term in terms]
    if "\x1b" not in plain:
        return plain.encode("latin-1").decode(encodings[0], "replace")
    return charset.decode_bytes(plain.encode("latin-1"), encodings, {ord("^"), ord("=")})
