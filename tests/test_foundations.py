import subprocess
import sys
import threading

import pytest

from kinemap import system_libraries
from kinemap.errors import InputError
from kinemap.io.filesystem.atomic import replacing
from kinemap.parallel import in_parallel
from kinemap.progress import Progress, finish, span


@pytest.mark.parametrize(
    "code",
    [
        "import kinemap",
        "from kinemap.cli import main\ntry: main(['--help'])\nexcept SystemExit: pass",
    ],
)
def test_importing_and_help_load_nothing_heavy(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "kinemap" in loaded
    assert not {"PySide6", "numba", "sklearn", "numpy"} & set(loaded)


def test_the_first_screen_needs_no_numpy():
    script = "import sys, kinemap.gui.application; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_parallel_work_keeps_its_order_and_may_nest():
    def outer(start, stop):
        return in_parallel(lambda first, last: (start, first, last), 5, 2)

    expected = [[(start, 0, 2), (start, 2, 4), (start, 4, 5)] for start in range(20)]
    assert in_parallel(outer, 20) == expected


def test_a_failure_in_any_chunk_is_raised_after_all_have_stopped():
    running = []

    def work(start, stop):
        running.append(start)
        threading.Event().wait(0.002)
        running.remove(start)
        if start == 3:
            raise ValueError

    with pytest.raises(ValueError):
        in_parallel(work, 50)
    assert not running


def test_cancelling_a_job_lets_its_parts_clean_up():
    events = []

    def part():
        try:
            yield Progress("part", 0.5)
            events.append("went on")
        finally:
            events.append("cleaned")

    def cancel(progress):
        events.append(progress.fraction)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        finish(span(part(), 0.5, 1), cancel)
    assert events == [0.75, "cleaned"]


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "file.txt"
    path.write_text("old")
    with pytest.raises(InputError, match="No space"), replacing(path) as draft:
        draft.write_text("ne")
        raise OSError(28, "No space left on device")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("file.txt", "old")]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks them")
def test_a_missing_system_library_is_named_by_its_package(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setitem(system_libraries._FOR_X11, "libabsent.so.0", "libabsent0")
    with pytest.raises(InputError, match=r"apt-get install .*libabsent0"):
        system_libraries.check_window_libraries()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such modes")
def test_a_private_file_stays_private_when_replaced(tmp_path):
    path = tmp_path / "file.txt"
    path.touch(0o600)
    with replacing(path) as draft:
        draft.write_text("new")
    assert path.stat().st_mode & 0o777 == 0o600
