"""A system's bundle: the frozen program, its compiled kernels and its notices, in one folder."""

import json
import os
import re
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import licences
from pythons import PINS, install_python, python_folder
from shell import BUILD, ON_WINDOWS, PACKAGING, ROOT, RUNTIME, digest, files_below, run, stage
from wine import fresh_wine, windows_path

NOTICES = "third-party-notices.txt"
_RESOURCES = f"{RUNTIME}/kinemap/resources"


def bundle_folder(system):
    return BUILD / system / "kinemap"


def current_build_id():
    """Changes with anything that could change a kernel."""
    return digest([*sorted((ROOT / "app").rglob("*.py")), *files_below(PINS)])


def is_current(system):
    resources = bundle_folder(system) / _RESOURCES
    finished = (resources / "kernels").exists()
    return finished and (resources / "build-id.txt").read_text() == current_build_id()


def make_bundle(system):
    install_python(system)
    folder = bundle_folder(system)
    resources = folder / _RESOURCES
    program = folder / ("kinemap.exe" if system == "windows" else "kinemap")
    build_id = current_build_id()
    with _runner(system) as (start, native):
        with stage(f"Freezing for {system}"):
            freeze(system, PACKAGING / "kinemap.spec", start=start, native=native)
            (resources / "build-id.txt").write_text(build_id)
        with stage("Checking licences and writing the notices"):
            text = licences.notices(licences.components(system, _sources(system)))
            for path in (folder / NOTICES, resources / NOTICES):
                path.write_text(text, "utf-8")
            if refused := licences.gpl_files(path.as_posix() for path in _listing(folder)):
                sys.exit(f"These files are under the GPL alone: {refused}")

        def self_test(caches):
            """Gives the folder of the kernels that it had to compile."""
            start(program, "self-test", env={"NUMBA_CACHE_DIR": native(caches)})
            return caches / "kernels"

        with stage("Compiling the kernels, by a self-test"):
            kernels = self_test(BUILD / system / "caches")
        _require_every_kernel(kernels)
        shutil.copytree(kernels, resources / "kernels")
        with stage("Self-test of the finished bundle"), tempfile.TemporaryDirectory() as caches:
            if compiled := [path.stem for path in self_test(Path(caches)).glob("*.nbc")]:
                sys.exit(f"It still compiled these kernels: {compiled}")


def freeze(system, *arguments, start=run, native=str):
    """Run the pinned Python's PyInstaller."""
    home, work = python_folder(system), BUILD / system
    python = home / ("python.exe" if system == "windows" else "bin/python3.11")
    settings = {"PYTHONNOUSERSITE": 1, "PYTHONPATH": "", "PYTHONHASHSEED": 0, "PYTHONUTF8": 1}
    settings["PYTHONDONTWRITEBYTECODE"] = ""  # PyInstaller imports the same packages many times.
    # Where conda keeps its libraries. PyInstaller silently leaves out those it does not find.
    if system == "linux":
        settings["LD_LIBRARY_PATH"] = home / "lib"
    elif ON_WINDOWS:
        settings["PATH"] = f"{home};{home / 'Library/bin'};{os.environ['SYSTEMROOT']}\\System32"
    else:
        settings["WINEPATH"] = native(home / "Library/bin")
    places = f"--distpath={native(work)}", f"--workpath={native(work / 'work')}"
    words = (native(word) if isinstance(word, Path) else word for word in arguments)
    start(python, "-m", "PyInstaller", "--noconfirm", *places, *words, env=settings, cwd=work)


@contextmanager
def _runner(system):
    """How to start the system's programs here, and how to spell a path for them."""
    if system == "windows" and not ON_WINDOWS:
        with fresh_wine(BUILD / "windows/prefix") as wine:
            yield wine, windows_path
    else:
        yield run, str


def _listing(folder):
    return [path.relative_to(folder.parent) for path in files_below(folder)]


def _sources(system):
    """The files of the pinned Python that went into the bundle."""
    listed = json.loads((BUILD / system / "work/kinemap/sources.json").read_text())
    parts = (source.replace("\\", "/").partition(f"/build/{system}/python/") for source in listed)
    return [below for _, found, below in parts if found]


def _require_every_kernel(kernels):
    shipped = {path.name.partition("-")[0] for path in kernels.iterdir()}
    declared = {
        f"{path.stem}.{name}"
        for path in (ROOT / "app").rglob("*.py")
        for options, name in re.findall(r"@kernel\((.*)\)\ndef (\w+)", path.read_text("utf-8"))
        if 'inline="always"' not in options
    }
    if unused := sorted(declared - shipped):
        sys.exit(f"The self-test runs none of these kernels, so they cannot ship: {unused}")
