"""The installer and the portable archive for Windows."""

import os
import shutil
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

from bundle import bundle_folder
from shell import (
    BUILD,
    ON_WINDOWS,
    PACKAGING,
    RUNTIME,
    VERSION,
    WINDOWS_ARCHIVE,
    WINDOWS_INSTALLER,
    files_below,
    need_debian_packages,
    run,
)

SIGN = os.environ.get("KINEMAP_SIGN", "")


def pack():
    if not ON_WINDOWS:
        need_debian_packages("nsis")
    if SIGN:
        for program in bundle_folder("windows").glob("*.exe"):
            subprocess.run(f'{SIGN} "{program}"', shell=True, check=True)
    with ThreadPoolExecutor() as threads:
        return list(threads.map(lambda make: make(), (_installer, _portable_archive)))


def _installer():
    bundle = bundle_folder("windows")
    values = {
        "VERSION": VERSION,
        "BUNDLE": bundle,
        "RUNTIME": RUNTIME,
        "SIZE_KB": sum(path.stat().st_size for path in files_below(bundle)) // 1024,
        "ICON": BUILD / "windows/work/kinemap/kinemap.ico",
        "OUT": WINDOWS_INSTALLER,
        # NSIS for Windows comes with 32-bit stubs alone, and a 64-bit Wine can run none of those.
        "TARGET": "x86-unicode" if ON_WINDOWS else "amd64-unicode",
        **({"SIGN": SIGN} if SIGN else {}),
    }
    compiler = shutil.which("makensis") or os.path.expandvars(r"%ProgramFiles(x86)%\NSIS\makensis")
    defined = (f"-D{name}={value}" for name, value in values.items())
    run(compiler, "-WX", "-V2", *defined, PACKAGING / "kinemap.nsi")
    return WINDOWS_INSTALLER


def _portable_archive():
    bundle = bundle_folder("windows")
    with zipfile.ZipFile(
        WINDOWS_ARCHIVE, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
    ) as out:
        for path in files_below(bundle):
            out.write(path, f"kinemap-{VERSION}/{path.relative_to(bundle).as_posix()}")
    return WINDOWS_ARCHIVE
