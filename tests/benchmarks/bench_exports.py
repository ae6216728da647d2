"""Killing each kind of export, and the voxel table of a very large lesion."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from kinemap.imaging.case.measuring import measured
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.phantom.synthetic_exam import make_phantom
from kinemap.progress import finish
from kinemap.workflow.analysis import analyse_exam
from kinemap.workflow.export.lesion_files import write_voxels
from kinemap.workflow.export.service import export_file
from tests.benchmarks.harness import Row, best_s, versus
from tests.workflow.export.killing import in_own_process, kill_each

KILLS, VOXELS = 100, 1_000_000


def voxel_table(folder):
    """Kinemap works out the places and curves as it writes. pandas is handed the finished table."""
    case = finish(analyse_exam(make_phantom().exam))
    mask = np.zeros(case.exam.grid.shape, bool)
    mask.flat[np.flatnonzero(case.preprocessing.tissue)[:VOXELS]] = True
    lesion = Lesion.from_mask("Lesion 1", mask)
    pairs, settings = [(lesion, measured(case, lesion))], case.colour_settings.kinetics

    def write(path):
        return write_voxels(path, case.exam, case.preprocessing, pairs, settings, case.labels)

    ours_s = best_s(lambda: finish(export_file(folder / "voxels.csv", write, inputs=())), 2)
    table = pd.read_csv(folder / "voxels.csv")
    pandas_s = best_s(lambda: table.to_csv(folder / "pandas.csv", index=False), 1)
    work = f"The table of {len(table):,} voxels"
    return versus(work, ours_s, {"pandas": pandas_s}, 1, len(table) == VOXELS)


def kills(folder):
    for kind, counts in in_own_process(kill_each, folder, KILLS).items():
        yield Row(
            f"{KILLS} kills of an export: {kind}",
            f"{counts['whole and clean']} whole, with nothing else, after the next run",
            f"{counts['mid-way']} left a draft; {counts['whole at once']} were whole at once",
            str(KILLS),
            counts["whole and clean"] == KILLS,
        )


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield voxel_table(Path(folder))
        yield from kills(folder)
