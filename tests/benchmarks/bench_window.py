"""The window on `duke-153` at 1920 x 1080: from an event until all that it changed is painted."""

import gc
import itertools
import resource
import statistics
import time

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from kinemap.imaging.case import MapSettings
from tests.benchmarks.harness import Row, within
from tests.gui.driver import LEFT, SHIFT, open_window, wheel
from tests.samples import sample

FRAME_S = 0.016


def typical_s(action, repeats=40):
    """The 90th percentile."""
    times = []
    for number in range(repeats):
        start = time.perf_counter()
        action(number)
        for _ in range(2):  # The plot follows a turn of the event loop later.
            QApplication.processEvents()
        times.append(time.perf_counter() - start)
    return statistics.quantiles(times, n=10)[-1]


def longest_stall_s(driver, start):
    ticks = [time.perf_counter()]
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    start()
    driver.settle()
    timer.stop()
    return max(
        later - earlier for earlier, later in itertools.pairwise([*ticks, time.perf_counter()])
    )


def run():
    driver = open_window((1920, 1080))
    window = driver.window
    gc.freeze()  # As the application does.
    state, view, runner, folder = driver.state, driver.view, window.runner, sample("duke-153")
    driver.settle()

    stall_s = longest_stall_s(driver, lambda: window.features["files"].open_paths([folder]))
    yield within("Longest stall while opening and training", stall_s, 0.1)
    yield within("Longest stall while retraining", longest_stall_s(driver, runner.retrain), 0.1)
    middle, home = view.rect().center(), state.cursor_mm

    def click(number):
        tile = number * 37 % len(state.case.map)
        QTest.mouseClick(driver.lattice, LEFT, pos=driver.tile_place(tile))

    for work, action in (
        ("Click a tile, to the highlight", click),
        ("Point at a voxel", lambda n: QTest.mouseMove(view, middle + QPoint(5 * n - 300, -n))),
        ("Point at a tile", lambda n: QTest.mouseMove(driver.lattice, driver.tile_place(n))),
        ("Step a slice", lambda n: wheel(view, 1 if n < 20 else -1)),
        (
            "Step a phase",
            lambda n: QTest.keyClick(view, (Qt.Key.Key_Left, Qt.Key.Key_Right)[n % 2]),
        ),
    ):
        state.move_cursor(home)
        yield within(work, typical_s(action), FRAME_S)

    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    limit_mb = 3 * state.case.exam.signal.nbytes / 1e6 + 500
    yield Row(
        "Peak memory so far", f"{peak_mb:,.0f} MB", "", f"{limit_mb:,.0f} MB", peak_mb <= limit_mb
    )

    planes = window.features["views"].planes
    stall_s = longest_stall_s(driver, planes.action.trigger)
    yield within("Longest stall while the MIP is made", stall_s, 0.1)
    start = driver.place(home)
    QTest.mousePress(view, LEFT, SHIFT, start)
    moving_s = typical_s(lambda n: QTest.mouseMove(view, start + QPoint(2 * n + 5, 3 * n)))
    QTest.mouseRelease(view, LEFT, SHIFT, start)
    yield within("Move the crosshair, three planes", moving_s, FRAME_S)
    rate = 1 / typical_s(lambda _: planes.mip.turn_by(7))
    yield Row("Turn the MIP", f"{rate:.0f} frames/s", "", "20 frames/s", rate >= 20)
    planes.action.trigger()

    runner.map_settings = MapSettings("som", 40, 40)
    yield within("Longest stall while training 40x40", longest_stall_s(driver, runner.retrain), 0.1)
    yield within("Click a tile of 40x40", typical_s(click), FRAME_S)
    driver.close()
