"""What the checks work on, and with."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from kinemap.api.maps import analyse
from kinemap.cli import main
from kinemap.imaging.case.case import Case
from kinemap.imaging.exam import Exam
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.phantom.synthetic_exam import Phantom, make_phantom, phantom_grid
from kinemap.io.nifti_output import write_exam

SIGNAL_TYPES = (np.int16, np.uint16, np.float32)
SMALL = (36, 112, 160)


def require(holds: object, claim: str) -> None:
    if not holds:
        raise AssertionError(f"Expected that {claim}.")


@cache
def phantom() -> Phantom:
    return make_phantom(phantom_grid(SMALL))


def in_each_type(exam: Exam) -> list[Exam]:
    """Each type of signal has kernels of its own."""
    return [replace(exam, signal=exam.signal.astype(kind)) for kind in SIGNAL_TYPES]


@cache
def cases() -> list[Case]:
    """The phantom in each type, analysed, with its cancer as a lesion."""
    lesions = (Lesion.from_mask("Cancer", phantom().cancer),)
    return [replace(analyse(exam), lesions=lesions) for exam in in_each_type(phantom().exam)]


def exam_file(folder: Path) -> Path:
    write_exam(path := folder / "exam.nii.gz", phantom().exam)
    return path


def command(*words: object) -> Any:
    """Run a `kinemap` command, and give the JSON that it prints, if any."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        status = main([str(word) for word in words])
    require(status == 0, f"kinemap {words[0]} succeeds, but it said: {errors.getvalue().strip()}")
    return json.loads(out.getvalue() or "null")
