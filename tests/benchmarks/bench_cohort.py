"""Cohorts: throughput on one core and on two, and memory against the number of exams."""

import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.benchmarks.harness import Row, duration
from tests.samples import BREAST_EXAMS, sample
from tests.workflow.cohort.making import command, make_exam

SHAPE = (60, 192, 256)
DISTINCT = 6


def run():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        made = [make_exam(scratch / "made", n, SHAPE, "dicom") for n in range(DISTINCT)]
        generated = [made[number % DISTINCT] for number in range(30)]
        cohort = linked(scratch / "cohort", [*map(sample, BREAST_EXAMS), *generated])
        few = linked(scratch / "few", made)
        measure(few, cores=2)  # Compiles, if need be.
        one_s, two_s = (min(measure(cohort, cores)[0] for _ in range(2)) for cores in (1, 2))
        yield Row(
            "Cohort of 33 exams, whole command, two cores",
            duration(two_s),
            f"{one_s / two_s:.2f}x one core ({duration(one_s)})",
            "1.7x",
            one_s / two_s >= 1.7,
        )
        small_mb, large_mb = (
            measure(linked(scratch / str(times), made * times), 2, watch=True)[1]
            for times in (2, 12)
        )
        yield Row(
            f"Peak memory of all processes, {12 * DISTINCT} exams",
            f"{large_mb:.0f} MB",
            f"{large_mb / small_mb:.2f}x that of {2 * DISTINCT} exams",
            "1.1x at most",
            large_mb <= 1.1 * small_mb,
        )


def linked(folder, exams):
    folder.mkdir()
    for number, exam in enumerate(exams):
        (folder / str(number)).symlink_to(exam)
    return folder


def measure(folder, cores, watch=False):
    """Seconds from launch to exit and, if watched, the sum of each process's peak megabytes."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    peaks = {}
    with tempfile.TemporaryDirectory() as out:
        pinned = ["taskset", "-c", ",".join(map(str, allowed)), *command(folder, out)]
        start = time.perf_counter()
        with psutil.Popen(pinned, stdout=subprocess.DEVNULL) as process:
            while watch and process.poll() is None:
                with suppress(psutil.Error):
                    for one in (process, *process.children()):
                        peaks[one.pid] = max(peaks.get(one.pid, 0), one.memory_info().rss)
                time.sleep(0.02)
        assert process.returncode == 0
        return time.perf_counter() - start, sum(peaks.values()) / 1e6
