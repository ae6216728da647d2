"""Masks from files, placed on an exam's grid by their geometry."""

from pathlib import Path

import numpy as np

from kinemap.arrays import Mask
from kinemap.imaging.grid import Grid


def read_mask(path: Path, grid: Grid) -> Mask:
    import nibabel
    from scipy import ndimage

    image = nibabel.Nifti1Image.from_filename(path)
    values = np.asarray(image.dataobj).T != 0
    own = Grid.from_ras(values.shape, image.affine)
    return ndimage.affine_transform(
        values, own.inverse @ grid.affine, output_shape=grid.shape, order=0, mode="grid-constant"
    )
