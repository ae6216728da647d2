from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinemap.imaging.follow_up.alignment import align_visits
from kinemap.imaging.geometry.grid import Grid
from kinemap.progress import finish
from tests.imaging.registration import known_motion as known


@pytest.mark.parametrize("name", ["ispy1-1002", "ucsf-br-06"])
def test_a_breast_that_lies_elsewhere_and_hangs_differently_is_found(name):
    exam, tumour = known.real_exam(name)
    grid, waves, turn = exam.grid, known.Waves(exam.grid, seed=5, most_mm=12), np.eye(4)
    turn[:3, :3] = Rotation.from_euler("xyz", (6, -4, 5), degrees=True).as_matrix()
    turn[:3, 3] = (15, -80, 140)
    signal = 3 * known.deformed(exam.signal[0], grid, waves, order=1)[None]
    prior = replace(exam, signal=signal, grid=Grid(grid.shape, turn @ grid.affine))
    alignment = finish(align_visits(exam, prior))
    indices = np.argwhere(tumour)[::50]
    before_mm = prior.grid.to_mm(indices)
    now_mm = grid.to_mm(indices + waves(indices * grid.spacing_mm) / grid.spacing_mm)
    assert alignment.found
    assert np.linalg.norm(alignment.to_prior(now_mm) - before_mm, axis=1).mean() < 1.5
    assert np.allclose(alignment.to_current(alignment.to_prior(now_mm)), now_mm, atol=0.01)


def test_a_left_breast_is_not_laid_on_a_right_one():
    (right, _), (left, _) = map(known.real_exam, ("ispy1-1002", "ucsf-br-06"))
    assert not finish(align_visits(right, left)).found
