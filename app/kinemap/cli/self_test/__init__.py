"""`kinemap self-test`: every feature at work on synthetic exams, to accept an installation.

The installers' kernels are those that a run of this compiles. So a feature that has kernels, or
imports a library late, needs its line in `checks`.
"""

import os
import platform
import sys
import tempfile
import time
import traceback
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kinemap import __version__
from kinemap.cli.terminal import show_result

Check = Callable[[Path], object]
"""Works in an empty folder, and raises if something is wrong."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the outcome as JSON")


def checks() -> dict[str, Check]:
    from kinemap.cli.self_test import analysis, exchange, reading, tables, window

    # The window comes first: a drawing would make an application that can have no widgets.
    return {
        "The window: the demo, both maps, a click on a tile": window.main_job,
        "Every dock and view, figures, and the manual": window.docks_and_views,
        "The projection of all curves": window.projection_view,
        "DICOM, plain and in each compression": reading.dicom,
        "NIfTI, Analyze and NRRD": reading.volumes,
        "Zip and tar archives": reading.archives,
        "Both maps, and a saved scale": analysis.maps,
        "Every colour mapping": analysis.mappings,
        "Lesions, candidates and tumour volume": analysis.lesions,
        "Motion correction": analysis.motion,
        "Follow-up": analysis.follow_up,
        "Workspaces": analysis.workspaces,
        "Tables: text, Excel, projections and discovery": tables.projections,
        "The table window": window.table_window,
        "The PDF report": exchange.report,
        "DICOM export": exchange.dicom_export,
        "A PACS echo, within this machine": exchange.pacs_echo,
        "A cohort in worker processes": exchange.cohort,
        "A study with a comparison": exchange.study,
    }


def run(arguments: Namespace) -> int:
    from kinemap.jit import recorded_compilations

    out = sys.stderr if arguments.json else sys.stdout
    print(f"Kinemap {__version__} on {platform.platform()}", file=out, flush=True)
    passed = {}
    with _scratch_home() as scratch, recorded_compilations() as compilations:
        for title, check in checks().items():
            start = time.perf_counter()
            passed[title] = _passes(check, Path(tempfile.mkdtemp(dir=scratch)))
            verdict, taken_s = "ok" if passed[title] else "FAILED", time.perf_counter() - start
            print(f"{verdict:<7}{title} ({taken_s:.1f} s)", file=out, flush=True)
    failed, compiled = list(passed.values()).count(False), bool(compilations)
    if arguments.json:
        result = {"version": __version__, "passed": not failed, "compiled_kernels": compiled}
        show_result({**result, "checks": passed}, as_json=True)
    else:
        print("Kernels were compiled for this processor." if compiled else "No kernel compiled.")
        print(f"{failed} of {len(passed)} checks failed." if failed else "All checks passed.")
    return int(failed > 0)


def _passes(check: Check, folder: Path) -> bool:
    try:
        check(folder)
    except Exception:
        traceback.print_exc()  # It can name no patient, as every exam here is synthetic.
        return False
    return True


@contextmanager
def _scratch_home() -> Iterator[str]:
    """The user's own settings, autosaves and recent exams are neither read nor changed."""
    before = os.environ.get("KINEMAP_HOME", "")
    with tempfile.TemporaryDirectory(prefix="kinemap-", ignore_cleanup_errors=True) as scratch:
        os.environ["KINEMAP_HOME"] = scratch
        try:
            yield scratch
        finally:
            os.environ["KINEMAP_HOME"] = before
