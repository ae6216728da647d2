"""Names for array types. Shapes are stated in docstrings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

# NumPy keeps one `finfo` for types that are equal, as double and long double are on Windows. If
# nibabel asked first, every library would be handed long doubles.
np.finfo(np.float64)
