"""Where public data sets keep an exam's phases and its mask.

MAMA-MIA      images/ID/ID_0000.nii.gz              segmentations/expert/ID.nii.gz
nnU-Net       imagesTr/ID_0000.nii.gz               labelsTr/ID.nii.gz
BreastDCEDL   dce/ID_spy2_vis1_dce_aqc_0.nii.gz     mask/ID_spy2_vis1_mask.nii.gz
"""

import re
from pathlib import Path

from kinemap.io.volumes import formats

_CHANNEL = re.compile(r"(?P<id>.+)_\d{4}")
_DCEDL = re.compile(r"(?P<visit>(?P<id>.+)_(spy1|spy2|duke)(_vis\d)?)(_dce)?_a(qc|cq)_?\d+")


class DataSetLayouts:
    """Looks up files by the layouts. It lists each folder once, so keep one for a whole study."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, Path]] = {}
        self._phases: dict[Path, dict[str, list[Path]]] = {}

    def mask_of(self, exam: Path) -> Path | None:
        """The mask that goes with a phase's file, or with MAMA-MIA's folder of phases."""
        if exam.is_dir():
            if exam.parent.name != "images":
                return None
            exam = next((own[0] for own in self._by_id(exam).values()), exam)
        stem, folder = formats.stem_of(exam), exam.parent
        if found := _DCEDL.fullmatch(stem):
            name = f"{found['visit']}_mask"
            places = [folder, *self._folders(folder.parent, ".*mask.*")]
        elif found := _CHANNEL.fullmatch(stem):
            name = found["id"]
            if folder.name.startswith("images"):
                places = [folder.with_name(folder.name.replace("images", "labels", 1))]
            else:
                drawn = folder.parent.parent / "segmentations"
                places = [drawn / "expert", drawn / "automatic"]
        else:
            return None
        masks = (self._listing(place).get(name.casefold()) for place in places)
        return next(filter(None, masks), None)

    def phases_of(self, root: Path, patient: str) -> list[Path]:
        """The files of an exam, by its id in the data set that lies at `root`."""
        own = self._listing(root / "images").get(patient.casefold())
        folders = [own] if own else self._folders(root, "images.*|.*dce")
        return next(filter(None, (self.phases_in(each, patient) for each in folders)), [])

    def phases_in(self, folder: Path, patient: str) -> list[Path]:
        return self._by_id(folder).get(patient.casefold(), [])

    def _by_id(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._phases:
            by_id = self._phases.setdefault(folder, {})
            for stem, path in self._listing(folder).items():
                found = _DCEDL.fullmatch(stem) or _CHANNEL.fullmatch(stem)
                if found and formats.suffix_of(path):
                    by_id.setdefault(found["id"], []).append(path)
        return self._phases[folder]

    def _folders(self, parent: Path, pattern: str) -> list[Path]:
        named = (
            path for name, path in self._listing(parent).items() if re.fullmatch(pattern, name)
        )
        return [path for path in named if path.is_dir()]

    def _listing(self, folder: Path) -> dict[str, Path]:
        """Its volumes and folders, by their names in lower case and without a suffix."""
        if folder not in self._listings:
            paths = sorted(folder.iterdir()) if folder.is_dir() else []
            self._listings[folder] = {
                (formats.stem_of(path) if volume else path.name).casefold(): path
                for path in paths
                if (volume := formats.suffix_of(path)) or path.is_dir()
            }
        return self._listings[folder]
