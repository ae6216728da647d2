"""The Debian package and the portable archive for Linux."""

import shutil

from bundle import NOTICES, bundle_folder
from shell import (
    BUILD,
    DEBIAN_PACKAGE,
    LINUX_ARCHIVE,
    PACKAGING,
    ROOT,
    VERSION,
    emptied,
    files_below,
    run,
)


def pack():
    return [_debian_package(), _portable_archive()]


def _debian_package():
    tree = emptied(BUILD / "linux/debian")
    shutil.copytree(bundle_folder("linux"), tree / "opt/kinemap", symlinks=True)
    for source, place in (
        (PACKAGING / "debian/kinemap.desktop", "usr/share/applications/kinemap.desktop"),
        (ROOT / "resources/icon.svg", "usr/share/icons/hicolor/scalable/apps/kinemap.svg"),
        (bundle_folder("linux") / NOTICES, "usr/share/doc/kinemap/copyright"),
    ):
        (tree / place).parent.mkdir(parents=True)
        shutil.copy(source, tree / place)
    (tree / "usr/bin").mkdir()
    (tree / "usr/bin/kinemap").symlink_to("/opt/kinemap/kinemap")
    size_kb = sum(path.lstat().st_size for path in files_below(tree)) // 1024
    control = (PACKAGING / "debian/control").read_text().format(version=VERSION, size_kb=size_kb)
    (emptied(tree / "DEBIAN") / "control").write_text(control)
    run("chmod", "-R", "u+w,a+rX,go-w", tree)
    run("dpkg-deb", "--build", "--root-owner-group", "-Zxz", "-z2", tree, DEBIAN_PACKAGE)
    return DEBIAN_PACKAGE


def _portable_archive():
    run(
        *("tar", "--create", f"--file={LINUX_ARCHIVE}", "--use-compress-program=xz -2 -T0"),
        *("--owner=0", "--group=0", "--mode=u+w,a+rX,go-w", "--sort=name"),
        f"--transform=s/^kinemap/kinemap-{VERSION}/S",
        *(f"--directory={bundle_folder('linux').parent}", "kinemap"),
    )
    return LINUX_ARCHIVE
