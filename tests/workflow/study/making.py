"""A small synthetic study: the phantom's cancer in some patients, its benign mass in others."""

import numpy as np

from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.csv_output import write_csv
from kinemap.io.nifti_output import write_exam, write_volume

PROTOCOLS = ((-45, 90, 180, 270, 360), (-60, 100, 400), (-30, 70, 150, 230, 310, 390))


def make_study(folder, patients=12):
    rows = []
    for number in range(patients):
        phantom = make_phantom(
            phantom_grid((20, 64, 88)),
            times_s=PROTOCOLS[number % 3],
            seed=number,
            cancer_scale=1 + number / 40,
        )
        place = folder / f"Zzyzx {number}"
        place.mkdir(parents=True)
        write_exam(place / "exam.nii", phantom.exam)
        labels = (phantom.benign + 2 * phantom.cancer).astype(np.uint8)
        write_volume(place / "mask.nii", labels, phantom.exam.grid)
        kind = ("benign", "malignant")[number % 2]
        files = f"{place.name}/exam.nii", f"{place.name}/mask.nii"
        rows.append([f"P{number:02d}", *files, 1 + number % 2, kind, number - 3])
    write_csv(folder / "study.csv", ["id", "exam", "mask", "segment", "kind", "side"], rows)
    return folder / "study.csv"
