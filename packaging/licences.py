"""Whose files are in a bundle: the notices, and the check that none is under the GPL alone."""

import json
import re
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path, PurePosixPath

from contents import QT_LIBRARIES, qt_library
from pythons import python_folder, site_packages
from shell import PACKAGING, VERSION, files_below

_LICENCE_FILE = re.compile(r"(?i)(licen[cs]e|copying|notice)(?!.*\.(py|rtf|docx)$)")
_GPL_FILES = re.compile(
    r"(?i)readline|libhistory|gdbm|virtualkeyboard|wayland-?compositor|pylibjpeg|/_?libjpeg\.[\w-]+"
    r"\.(so|pyd)|x26[45]|fftw|libgsl|jbig|imagequant|poppler|lzo2|pyqt[56]/|/qml/|/qmltooling/"
)
_READ_FROM_TEXT = {
    "llvmlite": "BSD-2-Clause AND Apache-2.0 WITH LLVM-exception",
    "pyinstaller": "GPL-2.0-or-later WITH Bootloader-exception, and Apache-2.0",
    "pyinstaller-hooks-contrib": "Apache-2.0",
}
"""llvmlite's Windows wheel names none. The tools' are those of what they put into a bundle."""


@dataclass(frozen=True)
class Component:
    name: str
    version: str
    licence: str
    home: str
    texts: tuple[Path, ...]

    @property
    def gpl_alone(self):
        choices = self.licence.split(" OR ")
        return all(re.search(r"(?<!L)GPL(?!.*exception)", choice) for choice in choices)


def components(system, sources):
    """The packages that own these files, which are given by their path in the pinned Python."""
    # On Windows, a library is named as the one that needs it spells it.
    sources = [source.lower() for source in sources]
    owners = {name.lower(): owner for name, owner in (*_conda_files(system), *_wheel_files(system))}
    if strays := [source for source in sources if source not in owners]:
        raise SystemExit(f"No package owns these files, so their licence is unknown: {strays}")
    found = sorted({owners[source] for source in sources}, key=lambda each: each.name.lower())
    if refused := [each.name for each in found if each.gpl_alone or not each.licence]:
        raise SystemExit(f"These are under the GPL alone, or name no licence: {refused}")
    return found


def gpl_files(names):
    """Wheels carry libraries that their own licence does not speak of, so names are checked too."""
    return [
        name
        for name in names
        if _GPL_FILES.search(name)
        or (qt_library(PurePosixPath(name).name) or "Core") not in QT_LIBRARIES
    ]


def notices(found):
    rule = f"\n\n{'=' * 80}\n"
    qt = next(each.version for each in found if each.name.lower().startswith("pyside6"))
    head = (PACKAGING / "licences/preface.txt").read_text("utf-8").format(version=VERSION, qt=qt)
    parts = [head + "".join(f"\n  {each.name} {each.version}: {each.licence}" for each in found)]
    for each in found:
        texts = (path.read_text("utf-8", "replace").strip() for path in each.texts)
        title = f"{each.name} {each.version}\n{each.licence}\n{each.home}".strip()
        parts.append("\n\n".join([title, *dict.fromkeys(texts)]))
    parts += [path.read_text("utf-8") for path in sorted(PACKAGING.glob("licences/*GPL*"))]
    return rule.join(parts)


def _conda_files(system):
    for record in python_folder(system).glob("conda-meta/*.json"):
        package = json.loads(record.read_text("utf-8"))
        about = Path(package["extracted_package_dir"], "info")
        home = json.loads((about / "about.json").read_text("utf-8")).get("home", "")
        texts = tuple(p for p in files_below(about / "licenses") if _LICENCE_FILE.match(p.name))
        owner = Component(package["name"], package["version"], package["license"], home, texts)
        yield from ((Path(name).as_posix(), owner) for name in package["files"])


def _wheel_files(system):
    below = site_packages(system).relative_to(python_folder(system))
    for wheel in distributions(path=[str(site_packages(system))]):
        about, files = wheel.metadata, wheel.files or ()
        links = [link.partition(", ")[2] for link in about.get_all("Project-URL", ())]
        home = about.get("Home-page") or next(iter(links), "")
        texts = tuple(Path(file.locate()) for file in files if _LICENCE_FILE.match(file.name))
        owner = Component(wheel.name, wheel.version, _declared_licence(about), home, texts)
        yield from (((below / file).as_posix(), owner) for file in files)


def _declared_licence(about):
    """The field `License` holds a name in some wheels, and a whole text in others."""
    named = about.get("License-Expression") or about.get("License", "")
    classes = [line for line in about.get_all("Classifier", ()) if line.startswith("License ::")]
    if not named or "\n" in named:
        named = " AND ".join(line.rpartition(" :: ")[2] for line in classes)
    return _READ_FROM_TEXT.get(about["Name"].replace("_", "-"), named)
