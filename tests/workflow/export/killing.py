"""Kills each kind of export at random moments, and looks at what is left.

A command runs once, up to where its export begins. From there it is forked again and again, and
each child is killed. So this must run in a process with no compute threads: see `in_own_process`.
"""

import io
import multiprocessing
import os
import random
import shutil
import signal
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from kinemap import analyse
from kinemap.cli import main
from kinemap.drawing.figures.fingerprint_figure import fingerprint_figure
from kinemap.drawing.primitives.figure import save_figure
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.csv_output import write_csv
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from kinemap.io.filesystem.drafts import PREFIX, clear_leftovers, draft_in
from kinemap.io.nifti_output import write_volume
from kinemap.progress import finish
from kinemap.workflow.dicom_export import Part, dicom_objects, write_objects
from kinemap.workflow.export import service
from kinemap.workflow.saving.saved_case import saved_case
from kinemap.workflow.saving.workspace import Workspace, read_workspace, write_workspace


def in_own_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _without_threads) as process:
        return process.submit(function, *arguments).result()


def _without_threads():
    os.environ |= {"KINEMAP_THREADS": "1", "QT_NO_GUI_THREADPOOL": "1"}


def exports_of(patient, folder, out):
    """Each kind of export of one patient's exam into the folder `out`."""
    phantom = make_phantom(phantom_grid((12, 40, 56)), seed=patient, cancer_scale=1 + patient / 4)
    write_dicom_exam(phantom.exam, exam := folder / f"cohort-{patient}" / "exam")
    write_volume(mask := folder / f"mask-{patient}.nii", phantom.cancer, phantom.exam.grid)
    rows = np.random.default_rng(patient).normal(size=(40, 3)).tolist()
    write_csv(table := folder / f"table-{patient}.csv", list("pqr"), rows)
    case = replace(analyse(exam), lesions=(Lesion.from_mask("Index", phantom.cancer),))
    objects = finish(dicom_objects(case, [Part.OVERLAY]))

    def command(*words):
        def run():
            with redirect_stdout(io.StringIO()):
                assert main(list(map(str, words))) == 0

        return run

    def figure(path):
        save_figure(fingerprint_figure(case, case.lesions), path)

    return {
        "analyse": command("analyse", exam, "--out", out),
        "measure": command("measure", exam, "--mask", mask, "--out", out),
        "find": command("find", exam, "--out", out),
        "project": command("project", table, "--out", out),
        "cohort": command("cohort", exam.parent, "--out", out, "--workers", 1),
        "convert": command("convert", exam, out / "exam.nii.gz"),
        "report": command("report", exam, "--out", out / "report.pdf"),
        "scale": command("scale", exam, "--out", out / "site.kscale"),
        "DICOM": lambda: finish(write_objects(objects, out, f"dicom-{patient}")),
        "figure": lambda: finish(service.export_file(out / "figure.png", figure, inputs=())),
        "workspace": lambda: write_workspace(out / "w.kinemap", Workspace(saved_case(case, out))),
    }


def visible(folder):
    """The content of each file that is no draft. A PDF or zip also holds the time of writing."""

    def content(path):
        if path.suffix == ".kinemap":
            return read_workspace(path).case.exam.digest
        whole = path.read_bytes()
        return (len(whole), whole.rstrip()[-5:]) if path.suffix == ".pdf" else whole

    paths = [path for path in folder.rglob("*") if path.is_file() and PREFIX not in str(path)]
    return {str(path.relative_to(folder)): content(path) for path in paths}


class _Finished(Exception):
    pass


def kill_often(export, out, kills, chance):
    """How often each state was found: straight after a kill, and after the next run."""
    counts, start = Counter(), out.with_name("start")

    @contextmanager
    def forking(home, **options):
        shutil.copytree(out, start)
        old, new, whole_s = visible(out), None, None
        for _ in range(1 + kills):
            shutil.rmtree(out)
            shutil.copytree(start, out)
            began = time.perf_counter()
            if not (child := os.fork()):
                try:
                    with draft_in(home, **options) as draft:
                        yield draft
                finally:
                    os._exit(0)
            if whole_s is None:
                os.waitpid(child, 0)
                whole_s, new = time.perf_counter() - began, visible(out)
                assert new != old
                continue
            time.sleep(chance.uniform(0, 1.1 * whole_s))
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            counts["mid-way"] += any(out.glob(f"{PREFIX}*"))
            counts["whole at once"] += visible(out) in (old, new)
            clear_leftovers()
            clean = not any(out.rglob(f"{PREFIX}*"))
            counts["whole and clean"] += clean and visible(out) in (old, new)
        shutil.rmtree(start)
        raise _Finished

    with mock.patch.object(service, "draft_in", forking), suppress(_Finished):
        export()
    return counts


def kill_each(folder, kills, but=()):
    """The counts of `kill_often` by kind, as the second patient's results replace the first's."""
    out, chance, tally = Path(folder, "out"), random.Random(0), {}
    first, second = (exports_of(patient, Path(folder), out) for patient in (0, 1))
    for kind in (kind for kind in first if kind not in but):
        out.mkdir()
        (out / "notes.txt").write_text("mine")
        first[kind]()
        tally[kind] = kill_often(second[kind], out, kills, chance)
        shutil.rmtree(out)
    return tally
