"""The vector kernels, compiled for other processors than this one."""

import os
import subprocess
import sys

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features

from tests.learning.nearest.test_nearest import assert_nearest, curves
from tests.learning.som.test_som import plain_som

PHASES = (3, 5, 7, 9, 15)
JOB = """
import numpy as np
from kinemap.learning.nearest.search import nearest
from kinemap.learning.som.training import train_som
from kinemap.progress import finish

for name, rows in np.load("rows.npz").items():
    weights = finish(train_som(rows, 13, 11, steps=100)).weights
    np.savez(name, weights=weights, labels=nearest(rows, weights))
"""


@pytest.mark.parametrize("processor", ["generic", "x86-64-v3"])
def test_training_and_search_are_right(processor, tmp_path):
    if processor != "generic" and not get_host_cpu_features().get("avx2"):
        pytest.skip("This processor has no AVX2.")
    tables = {f"phases_{phases}": curves(5000, phases) for phases in PHASES}
    # Long curves would be trained along their principal axes, which the reference does not do.
    tables["noise"] = np.random.default_rng(0).normal(0, 30, (5000, 25)).astype(np.float32)
    np.savez(tmp_path / "rows.npz", **tables)
    target = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": "cache"}
    subprocess.run([sys.executable, "-c", JOB], cwd=tmp_path, env=os.environ | target, check=True)
    for name, rows in tables.items():
        with np.load(tmp_path / f"{name}.npz") as found:
            np.testing.assert_allclose(found["weights"], plain_som(rows, 13, 11, 100, 0), atol=1e-3)
            assert_nearest(found["labels"], rows, found["weights"])
