"""Random actions, and exam after exam in one window."""

import gc
import tempfile
from pathlib import Path

import psutil

from tests.benchmarks.harness import Row
from tests.gui.driver import open_window
from tests.gui.monkey import Monkey
from tests.samples import BREAST_EXAMS, sample

ACTIONS, EXAMS = 5000, 30


def in_a_row():
    driver, process, after = open_window(), psutil.Process(), []
    for number in range(EXAMS):
        driver.features.files.open_paths([sample(BREAST_EXAMS[number % 3])])
        driver.settle()
        driver.click_tile(0)
        gc.collect()
        after.append((process.memory_info().rss / 1e6, process.num_threads()))
    driver.close()
    # The same exam is open both times, and by the sixth all code is loaded.
    (early_mb, early_threads), (late_mb, late_threads) = after[5], after[-1]
    yield Row(
        f"Memory after exam {EXAMS}",
        f"{late_mb:,.0f} MB",
        f"{early_mb:,.0f} MB after exam 6",
        "within 10%",
        late_mb <= 1.1 * early_mb,
    )
    against = f"{early_threads} after exam 6"
    yield Row("Threads", str(late_threads), against, "no more", late_threads <= early_threads)


def run():
    yield from in_a_row()
    driver = open_window()
    with tempfile.TemporaryDirectory() as folder:
        monkey = Monkey(driver, Path(folder), seed=2027)
        monkey.run(ACTIONS)
        driver.close()
    work = f"{ACTIONS:,} random actions, {monkey.during_jobs:,} of them during jobs"
    yield Row(work, f"{len(monkey.faults)} faults", "", "none", not monkey.faults)
    counts = ", ".join(f"{number} {what}" for what, number in sorted(monkey.model.counts.items()))
    yield Row("Matched against a model of the work", counts, "", "", None)
