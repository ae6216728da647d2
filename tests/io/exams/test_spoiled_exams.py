"""An exam that is spoiled at random gives the true figures, a refusal or a withheld value."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np

from kinemap.errors import InputError
from kinemap.imaging.consistency.questions import require_answers
from tests.io.body_phantom import GRID, STARTS_S, TIMES_S, TUMOUR_GAINS, body, scaled
from tests.io.exam_files import hhmmss, opened, save_nifti

NAMES = (
    ("dyn_0", "dyn_1", "dyn_2", "dyn_3", "dyn_4"),
    ("ax_pre", "ax_1st_pass", "ax_2nd_pass", "ax_3rd_pass", "ax_4th_pass"),
    ("t1_pre", "t1_post1", "t1_post2", "t1_post3", "t1_post4"),
)
IDENTITY = np.diag([-1.0, -1, 1, 1])[:, [2, 1, 0, 3]]


def write_spoiled(folder, rng):
    """A file for each phase, with one or two kinds of harm. Gives those kinds."""
    harms = set(rng.choice(["drop", "add", "rescale", "reorder", "rename", "strip"], 2).tolist())
    volumes = body(int(rng.integers(1000)), fat=rng.choice([90, 500]))
    names, phases = list(NAMES[rng.integers(3)]), list(range(5))
    # Nothing but its times can show which of the later phases a renamed file was.
    timed = "rename" in harms or rng.random() < 0.5
    if "rescale" in harms:
        gains, first = np.ones(5), rng.integers(5)
        gains[first : rng.choice([first + 1, 5]) if first else 1] = rng.choice(
            [0.6, 0.85, 1.15, 1.5]
        )
        volumes = scaled(volumes, gains)
    if "strip" in harms:
        volumes = replace(volumes.flipped(2), affine=IDENTITY)
    if "reorder" in harms:
        a, b = rng.choice(5, 2, replace=False)
        names[a], names[b] = names[b], names[a]
    if "rename" in harms:
        names = [f"scan{letter}" for letter in rng.permutation(list("abcde"))]
    if "drop" in harms:
        del phases[rng.integers(5)]
    files = [(names[t], volumes.phases(t), STARTS_S[t], t + 1) for t in phases]
    if "add" in harms:
        difference = volumes.signal[1:2].astype(np.int16) - volumes.signal[:1].astype(np.int16)
        extra = [difference, difference.clip(0), (difference > 150).astype(np.int16)][
            rng.integers(3)
        ]
        name = names[-1][:-1] + "5" if names[-1][-1] == "4" else "other"
        files.append((name, replace(volumes, signal=extra), 500, 6))
    for name, volume, start_s, number in files:
        save_nifti(folder / f"{name}.nii", volume)
        if timed:
            fields = {"AcquisitionTime": hhmmss(36000 + start_s), "AcquisitionNumber": number}
            fields["SeriesDescription"] = "dyn"
            (folder / f"{name}.json").write_text(json.dumps(fields))
    return harms


def assert_true(exam):
    """Whatever it gives of the tumour: its curve, its times and its place."""
    x = 21 if exam.grid.oriented else GRID.shape[2] - 1 - 21
    if exam.grid.oriented:
        assert exam.grid.matches(GRID)
    assert exam.grid.sized == exam.grid.oriented
    stored = exam.grid.reorientation_like(exam.grid.stored).view(exam.signal)
    curve = stored[:, 4:6, 24:27, x - 1 : x + 2].mean((1, 2, 3))
    baseline = exam.timing.baseline_frames
    apart = np.abs((curve / curve[0])[:, None] / TUMOUR_GAINS - 1)
    true_phases = apart.argmin(1)
    assert baseline == 1
    assert apart.min(1).max() < 0.04
    assert np.all(np.diff(true_phases) > 0)
    if exam.times_s:
        assert np.allclose(exam.times_s[1:], np.take(TIMES_S, true_phases[1:]), atol=1)


def test_a_spoiled_exam_never_gives_a_wrong_figure(tmp_path):
    outcomes = Counter()
    for seed in range(120):
        harms = write_spoiled(folder := tmp_path / str(seed), np.random.default_rng(seed))
        try:
            require_answers(exam := opened(folder))
        except InputError:
            outcomes["refused"] += 1
            continue
        try:
            assert_true(exam)
        except AssertionError as error:
            error.add_note(f"Seed {seed}: {harms}, {sorted(p.name for p in folder.iterdir())}")
            raise
        outcomes["true"] += 1
    assert outcomes["true"] > outcomes["refused"] > 10
