from dataclasses import replace

import numpy as np
import pytest

from kinemap.imaging.anatomy.labels import Anatomy, TissueLabel
from kinemap.imaging.anatomy.landmarks import Landmarks
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.geometry.shapes import Mark, ball
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.series.lesion_signals import measure_signal
from kinemap.imaging.series.model import OtherSeries, SeriesInfo

GRID = Grid.regular((60, 90, 90), (1, 1, 1))
CENTRE = (10.0, -5.0, 3.0)


def lesion(radius_mm=8):
    return Lesion.from_mask("", ball(GRID, CENTRE, radius_mm))


def series(role, inside, outside, centre=CENTRE, plane="axial", radius_mm=8):
    grid = Grid.regular((15, 60, 60), (3, 1.5, 1.5), plane)
    values = np.where(ball(grid, centre, radius_mm), inside, outside)
    return OtherSeries(SeriesInfo("", "", role), values[None], grid)


@pytest.mark.parametrize("plane", ["axial", "sagittal", "coronal"])
@pytest.mark.parametrize("radius_mm", [4, 8, 15])
def test_the_first_ellipse_lies_within_the_lesion(plane, radius_mm):
    adc = series("adc", 0.9, 1.8, plane=plane, radius_mm=radius_mm + 1)
    found = measure_signal(lesion(radius_mm), GRID, adc)
    assert (found.text, found.moved) == ("0.90 ± 0.00 ×10⁻³ mm²/s", False)
    assert found.ellipse.plane == plane


def test_a_moved_ellipse_follows_a_distorted_lesion():
    adc = series("adc", 0.9, 1.8, centre=(10, 15, 3))
    assert measure_signal(lesion(), GRID, adc).mean == pytest.approx(1.8)
    moved = replace(lesion(), ellipses={"adc": Mark("ellipse", "axial", (6, 11, 3), (14, 19, 3))})
    found = measure_signal(moved, GRID, adc)
    assert found.mean == pytest.approx(0.9)
    assert "the reader placed" in found.method


def test_no_figure_without_signal_or_beyond_the_series():
    assert measure_signal(lesion(), GRID, series("adc", 0, 1.8)).mean is None
    beyond = Lesion.from_mask("", ball(GRID, (0, 0, 27), 2))
    assert measure_signal(beyond, GRID, series("adc", 0.9, 1.8)) is None


@pytest.mark.parametrize(("label", "ratio"), [(TissueLabel.GLAND, 3), (TissueLabel.FAT, None)])
def test_t2_signal_is_compared_with_gland_alone(label, ratio):
    everywhere = np.ones(GRID.shape, bool)
    labels = np.full(GRID.shape, label, np.uint8)
    anatomy = Anatomy(GRID, labels, everywhere, ~everywhere, Landmarks())
    found = measure_signal(lesion(), GRID, series("t2", 600, 200), anatomy)
    assert (found.mean, found.to_gland) == (600, ratio)
