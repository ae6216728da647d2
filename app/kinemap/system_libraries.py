"""Naming the system packages that Qt lacks on Linux. Qt itself would only abort."""

import ctypes
import os
import sys

from kinemap.errors import InputError

# Each library, and its package on Debian and Ubuntu.
_TO_DRAW = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
}
_FOR_X11 = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def check_drawing_libraries() -> None:
    _check(_TO_DRAW)


def check_window_libraries() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    wayland = not platform and os.environ.get("WAYLAND_DISPLAY")
    x11 = sys.platform == "linux" and platform in ("", "xcb") and not wayland
    _check(_TO_DRAW | _FOR_X11 if x11 else _TO_DRAW)
    if x11 and not os.environ.get("DISPLAY"):
        raise InputError("There is no display for the window. The commands work without one.")


def _check(libraries: dict[str, str]) -> None:
    if sys.platform != "linux":
        return
    if missing := [package for name, package in libraries.items() if not _loads(name)]:
        raise InputError(
            "Qt needs system libraries that are missing. On Debian or Ubuntu, run:\n"
            f"  sudo apt-get install {' '.join(missing)}"
        )


def _loads(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True
