"""What a killed Kinemap leaves, and what the next run makes of it."""

import itertools
import os
import shutil
import signal
import subprocess
import sys

import pytest

from kinemap.cli import main
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from kinemap.io.filesystem.drafts import clear_leftovers
from kinemap.io.filesystem.user_folders import user_folder
from kinemap.progress import finish
from kinemap.workflow.export.service import export_folder
from tests.workflow.export.killing import in_own_process, kill_each, visible
from tests.workflow.export.test_service import results

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def test_each_kind_of_export_leaves_the_old_result_or_the_new(tmp_path):
    """The benchmark `exports` does this a hundred times, and for a cohort too."""
    tally = in_own_process(kill_each, tmp_path, 2, ["cohort"])
    assert {kind: counts["whole and clean"] for kind, counts in tally.items()} == dict.fromkeys(
        tally, 2
    )


def run_in_child(work, out):
    if not (child := os.fork()):
        try:
            work(out)
        finally:
            os._exit(0)
    os.waitpid(child, 0)


def dying_at(step, work):
    """`work`, in a process that ends just before its `step`th change to the file system."""
    steps = itertools.count()

    def hook(event, _):
        if event in ("open", "os.rename", "os.remove", "os.rmdir", "os.mkdir"):
            step == next(steps) and os._exit(0)

    return lambda out: (sys.addaudithook(hook), work(out))


def die_at_every_step(out):
    def export(text, names):
        return lambda to: finish(
            export_folder(to, results(text, names), inputs=(), earlier=lambda _: ["gone.csv"])
        )

    first, second = export("old", ("a.csv", "gone.csv")), export("new", ("a.csv", "added.csv"))
    states = []
    for write in (first, second):
        write(out)
        states.append(visible(out))
    found = []
    for step, again in zip(range(50), itertools.cycle(range(2, 12))):
        shutil.rmtree(out)
        shutil.rmtree(user_folder("drafts"))
        first(out)
        run_in_child(dying_at(step, second), out)
        now = visible(out)
        assert any(now.items() <= state.items() for state in states), "two sets are mixed"
        assert now in states or "summary.json" not in now
        run_in_child(dying_at(again, lambda _: clear_leftovers()), out)
        clear_leftovers()
        assert sorted(os.listdir(out)) == sorted(visible(out))  # noqa: PTH208
        found.append(states.index(visible(out)))
    return found


def test_a_death_at_any_step_of_replacing_a_set_or_of_mending_it(tmp_path):
    found = in_own_process(die_at_every_step, tmp_path / "out")
    assert (found[0], found[-1]) == (0, 1)
    assert found == sorted(found)


UNPACKING = """
import sys, time
from pathlib import Path
from kinemap.io.exams.opening import read_exam

for step in read_exam([Path(sys.argv[1])]):
    if step.stage == "Unpacking" and step.fraction > 0.05:
        print(flush=True)
        time.sleep(600)
"""


def test_the_next_run_removes_unpacked_images_of_the_dead_and_not_of_the_living(tmp_path):
    write_dicom_exam(make_phantom(phantom_grid((6, 24, 32))).exam, tmp_path / "exam")
    archive = shutil.make_archive(tmp_path / "exam", "zip", tmp_path / "exam")
    (temporary := tmp_path / "temporary").mkdir()
    (kept := user_folder("autosave") / "kept.kinemap").touch()
    command, environment = [sys.executable, "-c", UNPACKING, archive], {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) as child:
        try:
            child.stdout.readline()
            assert main(["info", archive]) == 0
            (folder,) = temporary.iterdir()
            assert any(folder.rglob("*.dcm")) and not folder.stat().st_mode & 0o077
        finally:
            child.send_signal(signal.SIGKILL)
    assert main(["info", str(tmp_path / "exam")]) == 0
    assert (list(temporary.iterdir()), kept.exists()) == ([], True)
