"""The population arterial input function of Parker and others (2006), for 0.1 mmol/kg."""

import numpy as np

from kinemap.arrays import Doubles

# Area in mM min, then centre and width in min, of the first and the second pass.
_PASSES = ((0.809, 0.17046, 0.0563), (0.330, 0.365, 0.132))


def parker_mm(times_s: Doubles) -> Doubles:
    """Whole-blood concentration at times from the bolus's arrival; 0 before it."""
    minutes = np.maximum(times_s, 0) / 60
    blood = 1.050 * np.exp(-0.1685 * minutes) / (1 + np.exp(-38.078 * (minutes - 0.483)))
    for area, centre, width in _PASSES:
        blood += (
            area / (width * np.sqrt(2 * np.pi)) * np.exp(-(((minutes - centre) / width) ** 2) / 2)
        )
    return np.where(times_s < 0, 0, blood)
