"""The small files beside volumes: our own JSON, that of dcm2niix, and Madym's .xtr."""

import json
import math
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from kinemap.errors import InputError
from kinemap.imaging.exam import Acquisition, Corrections, Exam
from kinemap.imaging.timing.corrections import corrected_timing
from kinemap.imaging.timing.phase_times import Timing
from kinemap.io.filesystem.atomic import replacing
from kinemap.io.volumes.formats import stem_of

FORMAT = "kinemap-exam"
VERSION = 1
_MOST_BYTES = 2**23


@dataclass(frozen=True)
class Sidecar:
    """`start_s` is the time of day at which the volume's acquisition began."""

    start_s: float = math.nan
    acquisition: Acquisition = field(default_factory=Acquisition)
    timing: Timing | None = None
    motion_corrected: bool = False
    synthetic: bool = False


def sidecar_path(volume: Path, suffix: str = ".json") -> Path:
    return volume.with_name(stem_of(volume) + suffix)


def write_sidecar(volume: Path, exam: Exam) -> None:
    """What NIfTI cannot hold, and nothing about the patient."""
    content = {
        "format": FORMAT,
        "version": VERSION,
        "phases": exam.timing.phases,
        "times_s": exam.times_s,
        "time_source": exam.timing.source,
        "baseline_frames": exam.timing.baseline_frames,
        "motion_corrected": exam.motion_corrected,
        "synthetic": exam.synthetic,
        **asdict(exam.acquisition),
    }
    with replacing(sidecar_path(volume)) as draft:
        draft.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def is_ours(sidecar: Path) -> bool:
    return sidecar.is_file() and f'"{FORMAT}"'.encode() in sidecar.read_bytes()


def read_sidecar(volume: Path, phases: int) -> Sidecar:
    for suffix, parse in ((".json", _from_json), (".xtr", _from_xtr)):
        path = sidecar_path(volume, suffix)
        if path.is_file():
            try:
                with path.open(encoding="utf-8-sig") as file:
                    return parse(file.read(_MOST_BYTES), phases)
            except (ValueError, TypeError, OverflowError, RecursionError, InputError) as error:
                cause = error if isinstance(error, InputError) else "It is damaged."
                raise InputError(
                    f"“{path.name}” does not describe “{volume.name}”. {cause} Mend or remove it."
                ) from error
    return Sidecar()


def _from_json(text: str, phases: int) -> Sidecar:
    content = json.loads(text)
    if not isinstance(content, dict):
        return Sidecar()
    if content.get("format") == FORMAT and int(content.get("version", 0)) > VERSION:
        raise InputError("It was written by a newer Kinemap.")
    if "times_s" not in content:
        # BIDS gives both in seconds; the second is the time between volumes if the first is there.
        repetition_s = content.get("RepetitionTimeExcitation", content.get("RepetitionTime"))
        settings = _positive(repetition_s, 1000), _positive(content.get("FlipAngle"))
        field_t = _positive(content.get("MagneticFieldStrength"))
        start_s = _time_of_day_s(str(content.get("AcquisitionTime", "nan")))
        return Sidecar(start_s, Acquisition(*settings, field_t))
    times, baseline = content["times_s"], content.get("baseline_frames")
    corrections = Corrections(
        None if times is None else tuple(map(float, times)),
        baseline_frames=None if baseline is None else int(baseline),
    )
    timing = corrected_timing(Timing(phases, None), corrections)
    return Sidecar(
        acquisition=Acquisition(*(_positive(content.get(name)) for name in asdict(Acquisition()))),
        timing=replace(timing, source=str(content.get("time_source", "JSON file"))[:200]),
        motion_corrected=content.get("motion_corrected") is True,
        synthetic=content.get("synthetic") is True,
    )


def _from_xtr(text: str, _phases: int) -> Sidecar:
    """Lines such as "FlipAngle 20" or, in the older form, "flip angle: 20"."""
    lines = re.findall(r"^([a-z ]+)\b.*?(\S+)[ \t]*$", text.lower(), re.MULTILINE)
    content = {name.replace(" ", ""): value for name, value in lines}
    settings = _positive(content.get("tr")), _positive(content.get("flipangle"))
    return Sidecar(_time_of_day_s(content.get("timestamp", "nan")), Acquisition(*settings))


def _positive(value: Any, factor: float = 1.0) -> float | None:
    usable = isinstance(value, int | float | str) and 0 < float(value) < 1e9
    return float(value) * factor if usable else None


def _time_of_day_s(time: str) -> float:
    """From hhmmss or h:m:s. dcm2niix pads no seconds: it writes 16:22:2.400000."""
    if ":" in time:
        return sum(float(part) * s for part, s in zip(time.split(":"), (3600, 60, 1), strict=False))
    minutes, seconds = divmod(float(time), 100)
    return minutes // 100 * 3600 + minutes % 100 * 60 + seconds
