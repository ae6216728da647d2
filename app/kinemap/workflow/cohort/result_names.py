"""The names of a cohort's results, and the check that they replace nothing else."""

import re
from pathlib import Path

from kinemap.errors import InputError
from kinemap.workflow.cohort.exam_search import STATE_FOLDER

TABLE, SUMMARY, SCALE, LESION_SCALE = "cohort.csv", "summary.json", "scale.kscale", "lesions.kscale"
_RESULT = re.compile(
    r"(cohort|features|habitats|comparison(-tiles)?)\.csv|summary\.json|(scale|lesions)\.kscale|"
    r"(contact-sheet(-[0-9]+)?|lattice|comparison-(boxes|lattice))\.png|study\.kstudy"
)


def is_result(path: Path) -> bool:
    return bool(_RESULT.fullmatch(path.name))


def earlier_results(folder: Path) -> list[str]:
    """Those that a new run removes if it has none of that name. A scale may be in use elsewhere."""
    return [path.name for path in folder.iterdir() if is_result(path) and path.suffix != ".kscale"]


def check_folder(out: Path, manifest: Path | None = None) -> None:
    """Refuse, before any work, a folder in which the results would replace another file."""
    first_run = out.is_dir() and not (out / STATE_FOLDER).exists()
    clashes = sorted(filter(is_result, out.iterdir())) if first_run else []
    if manifest and is_result(manifest) and manifest.resolve().parent == out.resolve():
        clashes = [manifest]
    if clashes:
        raise InputError(f"The results would replace {clashes[0]}. Choose another folder.")
