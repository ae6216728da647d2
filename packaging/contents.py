"""What goes into a bundle, beyond or short of what PyInstaller finds by following imports."""

import re
import sys
from pathlib import Path

from shell import ROOT

CODECS = ("_shared", "_shared_cython", "_imcd", "_jpeg8", "_jpegls", "_jpeg2k")
QT_LIBRARIES = ("Core", "DBus", "Gui", "OpenGL", "OpenGLWidgets", "Svg", "Test", "Widgets")
QT_LIBRARIES += ("WaylandClient", "XcbQpa")
"""All under the LGPL. Several other parts of Qt are under the GPL alone."""
_QT_PLUGINS = (
    "platforms/(qxcb|qwayland|qoffscreen|qwindows)",
    "platforminputcontexts/(compose|ibus)platforminputcontextplugin",
    "platformthemes/qxdgdesktopportal",
    "wayland-decoration-client/(adwaita|bradient)",
    "wayland-shell-integration/xdg-shell",
    "iconengines/qsvgicon",
    "imageformats/(qsvg|qjpeg)",
)
EXCLUDED_MODULES = [
    *("kinemap.estimators", "distributed", "PySide6.QtNetwork"),
    *("readline", "curses", "_curses", "tkinter", "_tkinter", "nis", "crypt"),
    *("pip", "setuptools", "pkg_resources", "distutils", "_distutils_hack", "PyInstaller"),
    *("PIL._avif", "PIL._webp", "PIL._imagingft", "PIL._imagingtk", "jpeg_ls", "_CharLS"),
    *("numba.np.ufunc.omppool", "numba.np.ufunc.tbbpool"),
]
_UNUSED = re.compile(
    r"pydicom/data/(test|charset)_files/|nibabel/.*tests/|sklearn/datasets/(data|descr|images)/"
    r"|pyjpegls|/translations/|opengl32sw|\.(pyi|pxd|pyx|tp|h|c|cpp|lib)$"
)


def hidden_imports():
    """Commands, features and readers are imported by name, so every module of Kinemap is listed."""
    paths = (path.relative_to(ROOT / "app") for path in (ROOT / "app/kinemap").rglob("*.py"))
    names = (".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths)
    own = [name for name in names if not name.startswith(("kinemap.estimators", "kinemap.__"))]
    return sorted(own) + [f"imagecodecs.{codec}" for codec in CODECS]


def qt_library(name):
    """Such as "Core" for libQt6Core.so.6, Qt6Core.dll or QtCore.abi3.so."""
    return (match := re.match(r"(?:lib)?Qt6?(\w+)\.(?:abi3\.)?(?:so|dll|pyd)", name)) and match[1]


def is_shipped(name, source, kind):
    """Nothing of the building machine's own is: its libraries are neither pinned nor licensed."""
    path = Path(name).as_posix()
    if kind != "SYMLINK" and not any(map(Path(source).is_relative_to, (sys.prefix, ROOT))):
        return False
    if library := qt_library(Path(name).name):
        return library in QT_LIBRARIES
    if plugin := re.fullmatch(r"PySide6/(?:Qt/)?plugins/(.+)/(?:lib)?(.+)\.\w+", path):
        return any(re.fullmatch(wanted, "/".join(plugin.groups())) for wanted in _QT_PLUGINS)
    return not _UNUSED.search(path)
