"""The one-folder bundle, for Linux and Windows. `make.py` runs this in the pinned Python."""

import json
import sys
from pathlib import Path

sys.path.insert(0, SPECPATH)
from contents import EXCLUDED_MODULES, hidden_imports, is_shipped
from shell import ON_WINDOWS, ROOT, RUNTIME, VERSION


def windows_icon():
    from PIL import Image
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(256, 256, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ROOT / "resources/icon.svg")).render(painter)
    path = Path(workpath, "kinemap.ico")
    Image.frombytes("RGBA", (256, 256), bytes(image.constBits())).save(path)
    return str(path)


def windows_version():
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")), 0)
    words = {"FileDescription": "Kinemap", "ProductName": "Kinemap", "ProductVersion": VERSION}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in words.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])
    return info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language]
    )


found = Analysis(
    [str(ROOT / "app/kinemap/frozen/launch.py")],
    pathex=[str(ROOT / "app")],
    hiddenimports=hidden_imports(),
    excludes=EXCLUDED_MODULES,
    datas=[
        (str(ROOT / "resources"), "kinemap/resources"),
        *(
            (str(path), f"highdicom/{path.parent.name}")
            for path in Path(HOMEPATH, "highdicom").glob("_*/*")
            if path.suffix in (".json", ".icc")
        ),
    ],
)
files = [entry for entry in found.binaries + found.datas if is_shipped(*entry)]
names = {Path(name) for name, _, _ in files}
files = [
    (name, to, kind)
    for name, to, kind in files
    if kind != "SYMLINK" or Path(to) in names or Path(name).parent / to in names
]
sources = [source for _, source, kind in files + found.pure + found.scripts if kind != "SYMLINK"]
Path(workpath, "sources.json").write_text(json.dumps(sources))

# A Windows program has a console or has none, so the shortcuts get one of their own.
consoles = {"kinemap": True, "kinemap-window": False} if ON_WINDOWS else {"kinemap": True}
looks = {"icon": windows_icon(), "version": windows_version()} if ON_WINDOWS else {}
modules = PYZ(found.pure)
programs = [
    EXE(
        modules,
        found.scripts,
        [("X utf8", None, "OPTION")],
        name=name,
        console=console,
        exclude_binaries=True,
        contents_directory=RUNTIME,
        **looks,
    )
    for name, console in consoles.items()
]
COLLECT(*programs, files, name="kinemap")
