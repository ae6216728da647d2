"""The files of a cohort: its table, summary, contact sheets, scale and key."""

import base64
import codecs
import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path

from kinemap import __version__
from kinemap.drawing.figures.contact_sheet import PER_SHEET, Entry, contact_sheet
from kinemap.drawing.primitives.figure import save_figure
from kinemap.errors import InputError
from kinemap.imaging.case.scale import Scale
from kinemap.imaging.mappings.base import Key, Legend
from kinemap.io.csv_output import write_csv
from kinemap.io.filesystem.atomic import write_json
from kinemap.io.formats.scale_file import SUFFIX, write_scale
from kinemap.progress import Progress, Steps, finish
from kinemap.workflow.cohort.exam_search import STATE_FOLDER, Found
from kinemap.workflow.cohort.tasks import CANDIDATE_COLUMNS, EXAM_COLUMNS, CohortSettings, Work
from kinemap.workflow.cohort.workers import Failure
from kinemap.workflow.export.service import export_file, export_folder

Results = Callable[[], Iterator[tuple[str, Work | Failure]]]

TABLE, SUMMARY, SCALE = "cohort.csv", "summary.json", f"scale{SUFFIX}"
_KEY_COLUMNS = ("exam", "path", "patient_id", "study_uid")
_SHEET = re.compile(r"contact-sheet(-[0-9]+)?\.png")


def check_places(out: Path, key: Path | None) -> None:
    """Neither the results nor the key may replace a file that no cohort wrote."""
    first_run = out.is_dir() and not (out / STATE_FOLDER).exists()
    if first_run and (clash := sorted(filter(_is_result, out.iterdir()))):
        raise InputError(f"The results would replace {clash[0]}. Choose another folder.")
    if key is None:
        return
    if key.resolve().parent == out.resolve() and _is_result(key):
        raise InputError(f"The key cannot be called {key.name}: that is one of the results.")
    if key.is_file():
        with key.open("rb") as file:
            if file.readline(100).removeprefix(codecs.BOM_UTF8).rstrip() not in (
                b"",
                ",".join(_KEY_COLUMNS).encode(),
            ):
                raise InputError(f"{key} exists, and is no earlier key. Name another file.")


def _is_result(path: Path) -> bool:
    return path.name in (TABLE, SUMMARY, SCALE) or bool(_SHEET.fullmatch(path.name))


def write_key(path: Path, exams: Mapping[str, Found]) -> None:
    rows = (
        (name, str(exam.place).encode(errors="replace").decode(), exam.patient_id, exam.study_uid)
        for name, exam in exams.items()
    )
    finish(export_file(path, lambda to: write_csv(to, _KEY_COLUMNS, rows), inputs=(), private=True))


def write_outputs(
    out: Path, results: Results, recipe: CohortSettings, scale: Scale | None
) -> Steps[None]:
    """Replace an earlier run's results, as one set."""

    def earlier(folder: Path) -> list[str]:
        return [path.name for path in folder.iterdir() if _SHEET.fullmatch(path.name)]

    write = partial(_write_results, results=results, recipe=recipe, scale=scale)
    return export_folder(out, write, inputs=(), earlier=earlier)


def _write_results(
    out: Path, results: Results, recipe: CohortSettings, scale: Scale | None
) -> Steps[None]:
    yield from _write_sheets(out, results, recipe.correct_motion)
    if scale is not None:
        write_scale(out / SCALE, scale)
    details, tiles = {}, 0
    for name, result in results():
        if isinstance(result, Failure):
            details[name] = {"status": "failed", "reason": result.reason}
        else:
            details[name] = {"status": "ok", **result["details"]}
            tiles = max(tiles, len(result["shares_percent"]))
    summary = {
        "version": __version__,
        "use": "For research use only.",
        "tiles": SCALE if scale else "each exam's own map, ranked by mean enhancement",
        "settings": json.loads(recipe.as_json()),
        "exams": details,
    }
    write_json(out / SUMMARY, summary)
    header = [
        *("exam", "status", "reason", "caution", *EXAM_COLUMNS),
        *(f"candidate_{column}" for column in CANDIDATE_COLUMNS),
        *(f"{'tile' if scale else 'tile_rank'}_{n:03d}" for n in range(1, tiles + 1)),
    ]
    write_csv(out / TABLE, header, (_row(*result, len(header)) for result in results()))


def _row(name: str, result: Work | Failure, length: int) -> list[object]:
    if isinstance(result, Failure):
        row: list[object] = [name, "failed", result.reason]
    else:
        cells = [*result["cells"], *result["shares_percent"]]
        rounded = (float(f"{cell:.6g}") if isinstance(cell, float) else cell for cell in cells)
        row = [name, "ok", "", result["caution"], *rounded]
    return row + [None] * (length - len(row))


def _write_sheets(out: Path, results: Results, motion_corrected: bool) -> Steps[None]:
    entries = (_entry(*result) for result in results())
    written: set[str] = set()
    while page := list(islice(entries, PER_SHEET)):
        yield Progress("Drawing contact sheets", 0.0)
        name = f"contact-sheet-{len(written) + 1}.png" if written else "contact-sheet.png"
        save_figure(contact_sheet(page, motion_corrected), out / name, scale=1)
        written.add(name)


def _entry(name: str, result: Work | Failure) -> Entry:
    if isinstance(result, Failure):
        return Entry(name, result.reason)
    title, keys = result["legend"]
    legend = Legend(
        title,
        tuple(Key(label, tuple(map(tuple, colours)), tuple(ends)) for label, colours, ends in keys),
        "",
    )
    picture = base64.b64decode(result["picture"])
    return Entry(
        name, result["caption"], picture, tuple(result["sides"]), legend, result["caution"]
    )
