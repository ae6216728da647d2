"""What users saved in each version of a format still opens, with the same meaning."""

from pathlib import Path

import numpy as np

from kinemap import analyse
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.formats.classifier_file import read_classifier

FORMATS = Path(__file__).parent


def test_a_scale_and_a_classifier_of_version_1():
    exam = make_phantom(phantom_grid((12, 40, 56)), times_s=(-30, 90, 420)).exam
    colours = ColourSettings("classifier", classifier=read_classifier(FORMATS / "version-1.kclass"))
    case = analyse(exam, mapping=colours, scale=FORMATS / "version-1.kscale")
    assert case.map.weights.tolist() == [[0, 10, 20], [0, 150, 110]]
    red_or_blue = case.colouring.colours(np.float32([[0, 150, 110], [0, 60, 120]]), None)
    assert red_or_blue[:, :3].argmax(axis=1).tolist() == [0, 2]
