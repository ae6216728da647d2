"""A command and its function take the same options."""

import argparse
import inspect
import json
import pickle
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QImage

import kinemap
from kinemap.cli import COMMANDS, main
from kinemap.imaging.exam import Identity
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture(scope="module")
def phantom():
    return make_phantom(phantom_grid((20, 64, 88)))


@pytest.fixture(scope="module")
def case(phantom):
    exam = replace(phantom.exam, identity=Identity("Zzyzx^Ann", "Zzyzx"))
    return kinemap.analyse(exam, cells=30, early=180, mapping="habitats", correct_motion=False)


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"self-test"}))
def test_every_option_is_a_documented_keyword_and_the_reverse(name):
    import_module(f"kinemap.cli.{name}").add_arguments(parser := argparse.ArgumentParser())
    typed = {action.dest for action in parser._actions} - {"help", "json"}
    function = getattr(kinemap, name)
    keywords = set(inspect.signature(function).parameters) - {
        "times_s",
        "spacing_mm",
        "injection_s",
    }
    assert typed - {"exam", "exams"} == keywords - {"exam", "exams"}
    assert all(keyword in function.__doc__ for keyword in typed - {"exam", "exams", "table"})
    assert parser.format_help()


def test_no_option_is_ignored(case, phantom):
    assert (case.map.kind, len(case.map), case.colour_settings.early_s) == ("gcs", 30, 180)
    with pytest.raises(TypeError, match="no option 'celz'"):
        kinemap.analyse(phantom.exam, celz=3)
    for options, words in [
        ({"model": "som", "cells": 30}, "for a GCS"),
        ({"early": -1}, "early: -1 is not a number of 0 or more"),
        ({"times": [1, 2]}, "read already"),
        ({"set": {"nothing": 1}}, "'nothing' is not one of"),
    ]:
        with pytest.raises(kinemap.InputError, match=words):
            kinemap.analyse(phantom.exam, correct_motion=False, **options)


def test_a_function_gives_what_its_command_prints(phantom, tmp_path, capsys):
    path = kinemap.convert(phantom.exam, tmp_path / "exam.nii")
    at = ",".join(map(str, phantom.cancer_mm))
    for function, words, options in [
        (kinemap.info, ["--injection", "5"], {"injection": 5}),
        (kinemap.find, ["--no-correct-motion"], {"correct_motion": False}),
        (
            kinemap.measure,
            ["--at", at, "--mapping", "ser", "--set", "plateau_percent=5"],
            {"at": phantom.cancer_mm, "mapping": "ser", "set": {"plateau_percent": 5}},
        ),
    ]:
        assert main([function.__name__, str(path), *words, "--json"]) == 0
        assert json.loads(capsys.readouterr().out) == json.loads(
            json.dumps(function(path, **options))
        )


def test_a_case_and_a_scale_are_reused(case, phantom, tmp_path, monkeypatch):
    scale = kinemap.scale([phantom.exam], size="3x3", correct_motion=False)
    monkeypatch.setattr("kinemap.api.lesions.prepare_case", None)
    found = kinemap.measure(case, mask=phantom.cancer, scale=scale, late=360)
    assert "3:00 min to 6:00 min" in found["kinetic_rule"] and found["habitat_1_percent"] > 0
    assert kinemap.find(case)["findings"]
    kinemap.report(case, out=tmp_path / "report.pdf")
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")


def test_results_pickle_and_show_themselves_with_no_name(case, tmp_path):
    table = np.random.default_rng(0).normal(size=(20, 4))
    np.savetxt(tmp_path / "t.csv", table, delimiter=",")
    projected = kinemap.project(tmp_path / "t.csv", method="pca", header=False)
    for result in (case.exam, case, projected):
        copy = pickle.loads(pickle.dumps(result))
        assert len(repr(copy)) < 200 and "Zzyzx" not in repr(copy)
        assert QImage.fromData(copy._repr_png_()).width() > 400
        assert copy._repr_png_() == result._repr_png_()


def test_importing_costs_nothing():
    code = "import kinemap, sys; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert all(getattr(kinemap, name).__doc__ for name in kinemap.__all__)


def test_the_stub_has_the_public_names():
    exec(Path(kinemap.__file__).with_suffix(".pyi").read_text(), stub := {})
    assert {name: stub[name] for name in stub["__all__"]} == {
        name: getattr(kinemap, name) for name in kinemap.__all__
    }
