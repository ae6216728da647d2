"""The Linux bundle against a bare frozen window, and against this source install.

If build/ has no bundle of the present source, one is built first, which takes some minutes.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.harness import Row, duration
from tests.samples import ROOT, sample

sys.path.insert(0, str(ROOT / "packaging"))
from bundle import bundle_folder, freeze, is_current, make_bundle
from screen import virtual_screen
from shell import BUILD

BARE_WINDOW = """
from PySide6.QtWidgets import QApplication, QMainWindow
application = QApplication([])
window = QMainWindow()
window.resize(window.screen().availableSize() * 0.9)
window.show()
application.exec()
"""


def bare_window():
    script = BUILD / "linux" / "bare.py"
    script.write_text(BARE_WINDOW)
    freeze("linux", script)
    return BUILD / "linux" / "bare" / "bare"


def until_painted_s(pruning, program):
    """In a new home, as at a first start."""

    def painted():
        return any(map(any, pruning.row(300)))

    while painted():
        time.sleep(0.01)
    with tempfile.TemporaryDirectory() as home:
        settings = {"DISPLAY": pruning.display, "HOME": home, "LANG": "C.UTF-8"}
        start = time.perf_counter()
        with subprocess.Popen([program], env=settings) as window:
            while not painted():
                assert window.poll() is None
                time.sleep(0.004)
            taken_s = time.perf_counter() - start
            window.kill()
    return taken_s


def analysis_s(command, exam, caches):
    """The source install gets its bytecode cached, even where that is switched off."""
    settings = {"XDG_CACHE_HOME": caches, "PYTHONPYCACHEPREFIX": caches}
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        subprocess.run(
            [*command, "analyse", exam, "--out", out],
            env=os.environ | settings | {"PYTHONDONTWRITEBYTECODE": ""},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return time.perf_counter() - start


def compared(work, pairs_s, other, most):
    """The runs alternate, so that both meet the same load."""
    ours_s, theirs_s = map(min, zip(*pairs_s, strict=True))
    against = f"{ours_s / theirs_s:.2f} of {other} ({duration(theirs_s)})"
    return Row(work, duration(ours_s), against, f"at most {most:g}", ours_s <= most * theirs_s)


def run():
    if not is_current("linux"):
        make_bundle("linux")
    frozen, bare = bundle_folder("linux") / "kinemap", bare_window()
    with virtual_screen() as pruning:
        pairs_s = [[until_painted_s(pruning, each) for each in (frozen, bare)] for _ in range(7)]
    yield compared("First start, until the window is painted", pairs_s, "a bare Qt window", 2)
    commands = [frozen], [sys.executable, "-m", "kinemap"]
    with tempfile.TemporaryDirectory() as caches:
        for name in ("ispy1-1002", "duke-153"):
            pairs_s = [
                [analysis_s(each, sample(name), caches) for each in commands] for _ in range(4)
            ]
            yield compared(f"`kinemap analyse`, {name}", pairs_s, "the source install", 1.1)
        compiled = len(list(Path(caches).rglob("*.nbc")))
    yield Row("Kernels that the frozen program compiled", str(compiled), "", "0", not compiled)
