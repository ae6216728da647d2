"""The small files beside volumes: our own JSON, that of dcm2niix and BIDS, and Madym's .xtr."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from kinemap.errors import InputError, Message, private
from kinemap.imaging.corrections import corrected_timing
from kinemap.imaging.exam import Acquisition, Corrections, Exam
from kinemap.imaging.timing.phase_times import Injection, Timing
from kinemap.io.volumes.formats import stem_of

FORMAT = "kinemap-exam"
VERSION = 1
_MOST_BYTES = 2**23
_SCANNER_KEYS = frozenset(
    ("Modality", "ImageType", "SeriesNumber", "AcquisitionTime", "RepetitionTime", "FlipAngle")
) | {"RepetitionTimeExcitation", "FrameTimesStart", "VolumeTiming", "MagneticFieldStrength"}


class ExamJson(msgspec.Struct, frozen=True, kw_only=True):
    """The JSON beside a converted exam. Users write it too, so other keys are let be."""

    format: str = FORMAT
    version: int = VERSION
    phases: int | None = None
    times_s: tuple[float, ...] | None
    time_source: str = "JSON file"
    injection: Injection = Injection.GIVEN
    baseline_frames: int | None = None
    motion_corrected: bool = False
    synthetic: bool = False
    gains: tuple[float, ...] = ()
    """What the phases have already been divided by."""
    repetition_time_ms: float | None = None
    flip_angle_deg: float | None = None
    field_strength_t: float | None = None


@dataclass(frozen=True)
class Sidecar:
    """Either `ours` with the `timing` that it gives, or a `scanner`'s fields by BIDS' names."""

    ours: ExamJson | None = None
    timing: Timing | None = None
    scanner: Mapping[str, Any] = field(default_factory=dict)

    @property
    def acquisition(self) -> Acquisition:
        if self.ours:
            return Acquisition(*(_positive(getattr(self.ours, n)) for n in asdict(Acquisition())))
        get = self.scanner.get
        # Both are in seconds. In a 4-D file, the second may be the time between volumes.
        repetition_ms = _positive(get("RepetitionTimeExcitation", get("RepetitionTime")), 1000)
        field_t = _positive(get("MagneticFieldStrength"))
        return Acquisition(
            repetition_ms if repetition_ms and repetition_ms < 10_000 else None,
            _positive(get("FlipAngle")),
            field_t and Acquisition.tesla(field_t),
        )

    @property
    def start_s(self) -> float:
        """The time of day at which the acquisition began. dcm2niix writes 16:22:2.400000."""
        time = str(self.scanner.get("AcquisitionTime", "nan"))
        if ":" in time:
            parts = zip(time.split(":"), (3600, 60, 1), strict=False)
            return sum(float(part) * seconds for part, seconds in parts)
        minutes, seconds = divmod(float(time), 100)
        return minutes // 100 * 3600 + minutes % 100 * 60 + seconds

    @property
    def frame_starts_s(self) -> list[float]:
        """When each volume of a 4-D file began, if that is said."""
        starts = self.scanner.get("FrameTimesStart", self.scanner.get("VolumeTiming", ()))
        return [float(start) for start in starts]

    def number(self, *names: str) -> float:
        """The first of these scanner's fields that holds a number, else NaN."""
        values = map(self.scanner.get, names)
        return next((float(v) for v in values if isinstance(v, int | float)), math.nan)


def sidecar_path(volume: Path, suffix: str = ".json") -> Path:
    return volume.with_name(stem_of(volume) + suffix)


def write_sidecar(volume: Path, exam: Exam) -> None:
    """What NIfTI cannot hold, and nothing about the patient."""
    timing = exam.timing
    content = ExamJson(
        phases=timing.phases,
        times_s=timing.times_s,
        time_source=timing.source,
        injection=timing.injection,
        baseline_frames=timing.baseline_frames,
        motion_corrected=exam.motion_corrected,
        synthetic=exam.synthetic,
        gains=exam.gains,
        **asdict(exam.acquisition),
    )
    text = json.dumps(msgspec.to_builtins(content), indent=2)
    sidecar_path(volume).write_text(text + "\n", encoding="utf-8")


def is_ours(sidecar: Path) -> bool:
    return sidecar.is_file() and f'"{FORMAT}"'.encode() in sidecar.read_bytes()


def read_sidecar(volume: Path, phases: int) -> Sidecar:
    for suffix, parse in ((".json", _from_json), (".xtr", _from_xtr)):
        path = sidecar_path(volume, suffix)
        if path.is_file():
            try:
                with path.open(encoding="utf-8-sig") as file:
                    sidecar = parse(file.read(_MOST_BYTES), phases)
                _ = sidecar.start_s, sidecar.frame_starts_s, sidecar.acquisition
            except (ValueError, TypeError, OverflowError, RecursionError, InputError) as error:
                cause = error if isinstance(error, InputError) else "It is damaged."
                names = private(path.name, "a side-car"), private(volume.name, "its volume")
                words = "{} does not describe {}. {} Mend or remove it."
                raise InputError(Message.of(words, *names, cause)) from error
            return sidecar
    return Sidecar()


def _from_json(text: str, phases: int) -> Sidecar:
    content = json.loads(text)
    if not isinstance(content, dict):
        return Sidecar()
    if content.get("format") == FORMAT and int(content.get("version", 0)) > VERSION:
        raise InputError("It was written by a newer Kinemap.")
    if "times_s" not in content:
        return Sidecar(scanner=content if _SCANNER_KEYS.intersection(content) else {})
    ours = msgspec.convert(content, ExamJson, strict=False)
    corrections = Corrections(ours.times_s, baseline_frames=ours.baseline_frames)
    timing = corrected_timing(Timing(phases, None), corrections)
    injection = ours.injection if "format" in content else timing.injection
    return Sidecar(ours, replace(timing, source=ours.time_source[:200], injection=injection))


def _from_xtr(text: str, _phases: int) -> Sidecar:
    """Lines such as "FlipAngle 20" or, in the older form, "flip angle: 20"."""
    lines = re.findall(r"^([a-z ]+)\b.*?(\S+)[ \t]*$", text.lower(), re.MULTILINE)
    content = {name.replace(" ", ""): value for name, value in lines}
    fields = {
        "AcquisitionTime": content.get("timestamp", "nan"),
        "RepetitionTime": _positive(content.get("tr"), 1e-3),
        "FlipAngle": _positive(content.get("flipangle")),
    }
    return Sidecar(scanner=fields)


def _positive(value: Any, factor: float = 1.0) -> float | None:
    usable = isinstance(value, int | float | str) and 0 < float(value) < 1e9
    return round(float(value) * factor, 9) if usable else None
