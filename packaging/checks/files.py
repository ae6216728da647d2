"""The size of each installer, and the names of the files in it."""

import tarfile
import zipfile

from checks import require
from licences import gpl_files
from shell import DEBIAN_PACKAGE, LINUX_ARCHIVE, WINDOWS_ARCHIVE, WINDOWS_INSTALLER, run

MOST_MB = 200


def check(_):
    for path in (DEBIAN_PACKAGE, LINUX_ARCHIVE, WINDOWS_INSTALLER, WINDOWS_ARCHIVE):
        print(f"{path.name}: {(size_mb := path.stat().st_size / 1e6):.0f} MB")
        require(size_mb <= MOST_MB, f"it is at most {MOST_MB} MB")
    with tarfile.open(LINUX_ARCHIVE) as tar, zipfile.ZipFile(WINDOWS_ARCHIVE) as archive:
        require_licences(tar.getnames())
        require_licences(archive.namelist())
    listing = run("dpkg-deb", "--contents", DEBIAN_PACKAGE).splitlines()
    require_licences([line.split(maxsplit=5)[5].partition(" -> ")[0] for line in listing])


def require_licences(names):
    require(not gpl_files(names), f"nothing is under the GPL alone, unlike {gpl_files(names)}")
    for part in ("Qt6Core.", "Qt6Gui.", "Qt6Widgets.", "shiboken6", "third-party-notices.txt"):
        require(any(part in name for name in names), f"{part} is a file of its own")
    require(not any(name.endswith("/icuuc.dll") for name in names), "Wine's stand-in is not in it")
