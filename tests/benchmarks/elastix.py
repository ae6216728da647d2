"""The peer for motion correction: elastix's own B-spline recipe, on 3 levels and a 20 mm grid."""

import itk
import numpy as np


def elastix(fixed, moving, grid):
    """Register and resample one phase. Gives the transform's parameters."""

    def image(volume):
        made = itk.image_from_array(volume.astype(np.float32))
        made.SetSpacing(grid.spacing_mm[::-1])
        return made

    recipe = itk.ParameterObject.New()
    recipe.AddParameterMap(recipe.GetDefaultParameterMap("bspline", 3, 20.0))
    _, found = itk.elastix_registration_method(
        image(fixed), image(moving), parameter_object=recipe, log_to_console=False
    )
    return dict(found.GetParameterMap(0))


def displacement_at(parameters, points_mm):
    """(n, 3) mm along (z, y, x), from the B-spline's coefficients."""
    from scipy.ndimage import map_coordinates

    size, spacing, origin = (
        np.array(parameters[name], float)[::-1]
        for name in ("GridSize", "GridSpacing", "GridOrigin")
    )
    controls = np.array(parameters["TransformParameters"], float).reshape(3, *size.astype(int))
    places = ((points_mm - origin) / spacing).T
    return np.stack([map_coordinates(part, places, prefilter=False) for part in controls[::-1]], 1)
