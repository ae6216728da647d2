"""The work on an exam, held against the phantom's truth."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from kinemap.api.exams import open_exam
from kinemap.api.maps import analyse
from kinemap.cli.self_test.material import (
    SMALL,
    cases,
    command,
    exam_file,
    in_each_type,
    phantom,
    require,
)
from kinemap.imaging.case.measuring import measured
from kinemap.imaging.findings.listing import find_findings
from kinemap.imaging.findings.outlines import grow_lesion
from kinemap.imaging.mappings import MAPPINGS
from kinemap.imaging.mappings.inputs import Lesson
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.imaging.registration.motion_correction import correct_motion
from kinemap.progress import finish
from kinemap.workflow.colour_inputs import teach_and_recolour
from kinemap.workflow.follow_up import visits as comparing
from kinemap.workflow.saving.saved_case import saved_case
from kinemap.workflow.saving.workspace import Workspace, open_workspace, write_workspace


def maps(folder: Path) -> None:
    exam, scale = exam_file(folder), folder / "site.kscale"
    command("scale", exam, "--out", scale, "--size", "5x5", "--json")
    for tiles, *options in (
        (400, "--size", "20x20", "--region", "tissue", "--sampling", "uniform"),
        (40, "--cells", 40),
        (25, "--scale", scale),
    ):
        command("analyse", exam, "--out", folder / str(tiles), "--json", *options)
        rows = (folder / str(tiles) / "prototypes.csv").read_text("utf-8").splitlines()
        require(len(rows) == 1 + tiles, f"a map of {tiles} tiles is written")
    for case in cases():
        voxels = np.flatnonzero(phantom().cancer)
        distances = np.linalg.norm(case.curves(voxels)[:, None] - case.map.weights, axis=2)
        chosen = distances[np.arange(len(voxels)), case.labels.take(voxels) - 1]
        require(np.allclose(chosen, distances.min(1), atol=0.01), "curves have their nearest tile")


def mappings(_: Path) -> None:
    fast = make_phantom(phantom_grid(SMALL), times_s=range(-30, 400, 20))  # As Tofts needs.
    case = analyse(fast.exam)
    cancer, benign = np.flatnonzero(fast.cancer), np.flatnonzero(fast.benign)
    lessons = Lesson("malignant", cancer), Lesson("benign", benign)
    case = finish(teach_and_recolour(case, replace(case.colour_settings, lessons=lessons)))
    for name in MAPPINGS:
        coloured = finish(teach_and_recolour(case, replace(case.colour_settings, name=name)))
        one, other = (coloured.colours(voxels).mean(axis=0) for voxels in (cancer, benign))
        require(one[3] > 128, f"{name} colours the cancer")
        require(np.abs(one - other)[:3].max() > 2, f"{name} tells it from the benign mass")


def lesions(folder: Path) -> None:
    truth = phantom().cancer
    for case in cases():
        grown = grow_lesion(case.exam, case.preprocessing, phantom().cancer_mm, "Cancer")
        mask = grown.full_mask(SMALL)
        require((mask & truth).sum() > 0.6 * (mask | truth).sum(), "a click outlines the cancer")
        found = measured(case, grown)
        require(found.location.side == "right", "the cancer is on the right")
        require(found.ftv and found.ftv.volume_cc > 0, "it has a functional tumour volume")
        leading = finish(find_findings(case.exam, case.preprocessing))[:3]
        require(any(truth[one.full_mask(SMALL)].any() for one in leading), "it is a candidate")
    box = ",".join(str(at + reach) for reach in (-20, 20) for at in phantom().cancer_mm)
    found = command("measure", exam_file(folder), f"--box={box}", "--out", folder, "--json")
    require(found["ftv_cc"] > 0, "a box around it has a functional tumour volume")


def motion(_: Path) -> None:
    still = phantom().exam
    signal = still.signal.copy()
    signal[2] = make_phantom(still.grid, shift_mm=(3, -2, 0)).exam.signal[2]
    for moved in in_each_type(replace(still, signal=signal)):
        before, after = (
            np.abs(exam.signal[2] - still.signal[2].astype(np.float32))[phantom().breast].mean()
            for exam in (moved, finish(correct_motion(moved)).exam)
        )
        require(after < 0.8 * before, "a moved phase is brought back")


def follow_up(_: Path) -> None:
    earlier = make_phantom(phantom_grid(SMALL), seed=1, cancer_scale=1.25, shift_mm=(6, -5, 8))
    for case, prior in zip(cases(), in_each_type(earlier.exam), strict=True):
        (change,) = finish(comparing.follow_up(case, prior)).changes
        then, now = change.prior, change.current
        require(then and now and then.volume_cc > 1.3 * now.volume_cc, "the cancer has shrunk")


def workspaces(folder: Path) -> None:
    case = replace(analyse(open_exam(exam_file(folder))), lesions=cases()[0].lesions)
    for _ in range(2):  # The second replaces the first.
        write_workspace(folder / "work.kinemap", Workspace(saved_case(case, folder)))
        again = finish(open_workspace(folder / "work.kinemap"))
    require(np.array_equal(again.labels, case.labels), "the map comes back")
    require(again.lesions[0].voxels == case.lesions[0].voxels, "the lesion comes back")
