"""Kills each kind of export at random moments, and looks at what is left.

`kill_each` forks, so it must run in a process of its own that has no threads: see `in_own_process`.
"""

import multiprocessing
import os
import random
import shutil
import signal
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from kinemap.drawing.lattice.fingerprint_figure import fingerprint_figure
from kinemap.drawing.primitives.figure import save_figure
from kinemap.imaging.case.case import MapSettings
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.lesions.measurements import measured
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.csv_output import write_csv
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from kinemap.io.exams.opening import read_exam
from kinemap.io.filesystem.drafts import PREFIX, clear_leftovers
from kinemap.io.formats.scale_file import write_scale
from kinemap.io.nifti_output import write_exam
from kinemap.progress import finish
from kinemap.workflow import dicom_export
from kinemap.workflow.analysis import analyse_exam
from kinemap.workflow.cohort import outputs as cohort_outputs
from kinemap.workflow.cohort.tasks import CohortSettings, analyse_one
from kinemap.workflow.export import analysis_files, lesion_files
from kinemap.workflow.export.service import export_file
from kinemap.workflow.report import write_report
from kinemap.workflow.saving.saved_case import saved_case
from kinemap.workflow.saving.workspace import Workspace, write_workspace
from kinemap.workflow.scales import scale_of
from kinemap.workflow.tables import outputs as table_outputs
from kinemap.workflow.tables.request import Request, fulfil


def in_own_process(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1, _without_threads) as pool:
        return pool.apply(function, arguments)


def _without_threads():
    os.environ |= {"KINEMAP_THREADS": "1", "QT_NO_GUI_THREADPOOL": "1"}


def exports_of(patient, folder):
    """Each kind of export of one patient's exam, as a function of the folder to write into."""
    phantom = make_phantom(phantom_grid((12, 40, 56)), seed=patient, cancer_scale=1 + patient / 4)
    write_dicom_exam(phantom.exam, source := folder / f"exam-{patient}")
    case = finish(analyse_exam(finish(read_exam([source])), MapSettings(rows=4, cols=4)))
    case = replace(case, lesions=(lesion := Lesion.from_mask("Index", phantom.cancer),))
    exam, found = case.exam, measured(case, lesion)
    objects = finish(dicom_export.dicom_objects(case, [dicom_export.Part.OVERLAY]))
    rows = np.random.default_rng(patient).normal(size=(40, 3)).tolist()
    write_csv(table := folder / f"table-{patient}.csv", list("pqr"), rows)
    projected = finish(fulfil(Request(table)))
    work = analyse_one(settings := CohortSettings(), None, [source])

    def file(name, write):
        return lambda out: finish(export_file(out / name, write, inputs=[source]))

    def cohort(out):
        finish(
            cohort_outputs.write_outputs(out, lambda: iter([("exam-001", work)]), settings, None)
        )

    return {
        "analysis": lambda out: finish(analysis_files.write_outputs(case, out)),
        "measurement": lambda out: finish(
            lesion_files.write_all(out, exam, case.preprocessing, lesion, found)
        ),
        "table projection": lambda out: finish(table_outputs.write_outputs(projected, out, [])),
        "cohort": cohort,
        "converted exam": file("exam.nii.gz", lambda to: write_exam(to, exam)),
        "DICOM": lambda out: finish(dicom_export.write_objects(objects, out, f"dicom-{patient}")),
        "report": lambda out: finish(write_report(out / "report.pdf", case)),
        "figure": file("figure.png", partial(save_figure, fingerprint_figure(case, [lesion]))),
        "mask": file("mask.nii.gz", lambda to: lesion_files.write_mask(to, exam, [lesion])),
        "scale": file("site.kscale", lambda to: write_scale(to, scale_of(case))),
        "workspace": lambda out: write_workspace(
            out / "work.kinemap", Workspace(saved_case(case, out))
        ),
    }


def visible(folder):
    """The content of each file that is no draft. Of a PDF or zip, times are left out."""
    from kinemap.workflow.saving.workspace import read_workspace

    def content(path):
        if path.suffix == ".kinemap":
            return read_workspace(path).case.exam.digest
        whole = path.read_bytes()
        return (len(whole) // 200, whole.rstrip()[-5:]) if path.suffix == ".pdf" else whole

    paths = [path for path in folder.rglob("*") if path.is_file() and PREFIX not in str(path)]
    return {str(path.relative_to(folder)): content(path) for path in paths}


def run_in_child(export, out, kill_after_s=None):
    started = time.perf_counter()
    if not (child := os.fork()):
        try:
            export(out)
        finally:
            os._exit(0)
    if kill_after_s is not None:
        time.sleep(kill_after_s)
        os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return time.perf_counter() - started


def kill_each(folder, kills):
    """By kind, how often each state was found: straight after the kill, and after the next run."""
    folder, chance, tally = Path(folder), random.Random(0), {}
    first, second = (exports_of(patient, folder) for patient in (0, 1))
    for kind in first:
        (start := folder / "start").mkdir()
        (start / "notes.txt").write_text("mine")
        first[kind](start)
        out = shutil.copytree(start, folder / "out")
        old, whole_s = visible(out), run_in_child(second[kind], out)
        new, tally[kind] = visible(out), Counter()
        assert old != new, kind
        for _ in range(kills):
            shutil.rmtree(out)
            shutil.copytree(start, out)
            run_in_child(second[kind], out, chance.uniform(0, 1.1 * whole_s))
            tally[kind]["mid-way"] += any(out.glob(f"{PREFIX}*"))
            tally[kind]["whole at once"] += visible(out) in (old, new)
            clear_leftovers()
            clean = not any(out.rglob(".*"))
            tally[kind]["whole and clean"] += clean and visible(out) in (old, new)
        shutil.rmtree(out)
        shutil.rmtree(start)
    return tally
