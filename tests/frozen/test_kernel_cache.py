"""Each run is a process that believes itself frozen, with a bundle's resources of its own."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from kinemap.frozen import processor

KERNELS = """
from kinemap.jit import kernel

@kernel()
def twice(value):
    return 2 * value
"""
PROGRAM = """
import json, pathlib, sys
import kinemap.resource_files
from kinemap.frozen.processor import choose_processor_in_time

sys.frozen = True
kinemap.resource_files.resource = pathlib.Path(sys.argv[1]).joinpath
choose_processor_in_time()
from made.kernels import twice

results = [twice(value) for value in json.loads(sys.argv[2])]
print(json.dumps([results, sum(twice.stats.cache_misses.values())]))
"""


@pytest.fixture
def frozen(tmp_path):
    (tmp_path / "made").mkdir()
    (tmp_path / "made" / "kernels.py").write_text(KERNELS)
    (tmp_path / "build-id.txt").write_text("one")

    def compiled(values, caches, **settings):
        settings |= {"NUMBA_CACHE_DIR": str(tmp_path / caches), "PYTHONPATH": str(tmp_path)}
        command = [sys.executable, "-c", PROGRAM, tmp_path, json.dumps(values)]
        results, count = json.loads(subprocess.check_output(command, env=os.environ | settings))
        assert results == [2 * value for value in values]
        return count

    assert compiled([1], "build") == 1
    shutil.move(tmp_path / "build" / "kernels-one", tmp_path / "kernels")
    return compiled


def test_shipped_kernels_need_no_writable_folder_and_others_still_run(frozen, tmp_path):
    (tmp_path / "file").touch()
    assert frozen([3, 0.5], "file/below") == 1


def test_another_processor_compiles_its_own_once_for_each_build(frozen, tmp_path):
    assert frozen([3], "user", NUMBA_CPU_NAME="generic") == 1
    assert frozen([3], "user", NUMBA_CPU_NAME="generic") == 0
    (tmp_path / "build-id.txt").write_text("two")
    assert frozen([3], "user", NUMBA_CPU_NAME="generic") == 1


@pytest.mark.parametrize("lacking", [None, "avx2", "fma", "movbe"])
def test_shipped_kernels_are_chosen_only_where_they_can_run(monkeypatch, lacking):
    features = {name: name != lacking for name in processor._ITS_FEATURES}
    monkeypatch.setattr("llvmlite.binding.get_host_cpu_features", lambda: features)
    monkeypatch.setattr(os, "environ", {})
    processor.choose_processor()
    assert os.environ.get("NUMBA_CPU_NAME") == (None if lacking else "x86-64-v3")
