"""A Wine prefix that can stand in for Windows 10, to build and check on Linux."""

import re
import shutil
from contextlib import contextmanager

from pythons import PINS, install_conda_packages, site_packages
from screen import virtual_screen
from shell import BUILD, digest, emptied, need_debian_packages, run


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    """Called like `run`, for Windows programs."""

    def __init__(self, prefix, screen):
        self.screen, self.drive = screen, prefix / "drive_c"
        self.settings = {
            "DISPLAY": screen.display,
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": prefix,
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "winedbg.exe,winemenubuilder.exe,mscoree,mshtml=d;ucrtbase=n,b",
        }

    def __call__(self, *command, env=None, **options):
        return run("wine", *command, env=self.settings | (env or {}), **options)

    def wait(self):
        """Until every program in this prefix has ended."""
        run("wineserver", "--wait", env=self.settings)


@contextmanager
def fresh_wine(prefix):
    need_debian_packages("wine", "wine64", "binutils-mingw-w64-x86-64", "fonts-liberation")
    with virtual_screen() as screen:
        wine = Wine(emptied(prefix), screen)
        try:
            wine("winecfg", "-v", "win10")
            wine.wait()
            for library in _missing_libraries():
                shutil.copy(library, wine.drive / "windows/system32")
            yield wine
        finally:
            run("sh", "-c", "wineserver --kill; wineserver --wait", env=wine.settings)


def _missing_libraries():
    """NumPy needs Microsoft's C runtime, Qt the ICU of Windows, and Rust code `ProcessPrng`."""
    pins = PINS / "wine.txt"
    folder = BUILD / "windows" / f"wine-{digest([pins])}"
    if not (folder / "ucrtbase.dll").exists():
        install_conda_packages(pins, folder, "win-64")
    # conda-forge's ICU has its version in every name.
    major = re.search(r"icu=(\d+)", pins.read_text())[1]
    qt = run("x86_64-w64-mingw32-objdump", "-p", site_packages("windows") / "PySide6/Qt6Core.dll")
    icu = {name: f"icuuc{major}.{name}_{major}" for name in re.findall(r"\b(?:ucnv|UCNV)_\w+", qt)}
    return [
        folder / "ucrtbase.dll",
        *(folder / f"Library/bin/{name}{major}.dll" for name in ("icuuc", "icudt")),
        _forwarder(folder / "icuuc.dll", icu),
        _forwarder(folder / "bcryptprimitives.dll", {"ProcessPrng": "advapi32.SystemFunction036"}),
    ]


def _forwarder(library, targets):
    """A library with no code, whose functions are those of others."""
    exports = "".join(f"{name} = {target}\n" for name, target in targets.items())
    definition = library.with_suffix(".def")
    definition.write_text(f"LIBRARY {library.name}\nEXPORTS\n{exports}")
    run("x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", library, definition)
    return library
