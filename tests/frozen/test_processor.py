import os

import pytest

from kinemap.frozen import processor


@pytest.mark.parametrize("lacking", [None, "avx2", "fma", "movbe"])
def test_shipped_kernels_are_chosen_only_where_they_can_run(monkeypatch, lacking):
    features = {name: name != lacking for name in processor._ITS_FEATURES}
    monkeypatch.setattr("llvmlite.binding.get_host_cpu_features", lambda: features)
    monkeypatch.setattr(os, "environ", {})
    processor.choose_processor()
    assert os.environ.get("NUMBA_CPU_NAME") == (None if lacking else "x86-64-v3")
