"""The real exams and reference data, which are kept outside the repository."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

import platformdirs
import pytest

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("KINEMAP_TEST_DATA", ROOT.parent / "shared" / "data"))
BREAST_EXAMS = ("duke-153", "ispy1-1002", "ucsf-br-06")


def missing(what):
    """Skip for want of data or a program; in CI, which must have them all, fail."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not available")


def data_file(name):
    if not (DATA / name).exists():
        missing(f"{name} (set KINEMAP_TEST_DATA to its folder)")
    return DATA / name


def sample(name):
    """The folder that `NAME.tar.bz2` holds, unpacked once into the user's cache."""
    archive = data_file(f"{name}.tar.bz2")
    cache = platformdirs.user_cache_path("kinemap-test-data", ensure_exists=True)
    if not (cache / name).exists():
        draft = Path(tempfile.mkdtemp(dir=cache))
        with tarfile.open(archive) as tar:
            tar.extractall(draft, filter="data")
        try:
            draft.rename(cache / name)
        except OSError:  # Another test process was faster.
            shutil.rmtree(draft)
    (folder,) = (cache / name).iterdir()
    return folder


def program(name):
    """The path of an independent tool, such as dcm2niix. pip puts some beside Python."""
    beside = shutil.which(name, path=sysconfig.get_path("scripts"))
    return beside or shutil.which(name) or missing(f"the program {name}")


def trial(seed=0):
    """The folders of the simulated trial's exams, which are made once in the user's cache."""
    folder = platformdirs.user_cache_path("kinemap-test-data") / f"trial-{seed}"
    words = data_file("../tools/simulate.py"), sample("anatomies"), folder, f"--seed={seed}"
    subprocess.run([sys.executable, *words], check=True, capture_output=True)
    return sorted(folder.iterdir())
