import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.geometry.shapes import ball
from kinemap.imaging.series.model import OtherSeries, SeriesInfo, StudySeries
from kinemap.workflow.saving.saved_lesions import restore_lesion, save_lesion
from tests.gui.driver import drag, pixels, small_phantom


def yellow(view):
    red, green, blue = pixels(view).astype(int).T
    return np.count_nonzero((red > 200) & (green > 160) & (blue < green - 60))


def test_the_ellipse_is_dragged_onto_a_distorted_lesion_and_kept(driver):
    cancer_mm = small_phantom().cancer_mm
    shifted_mm = tuple(np.add(cancer_mm, (0, 25, 0)))
    grid = Grid.regular((9, 80, 80), (4, 2, 2), centre_mm=cancer_mm)
    info = SeriesInfo("a", "7: map", "adc")
    adc = OtherSeries(info, np.where(ball(grid, shifted_mm, 12), 0.8, 1.9)[None], grid)
    driver.features.image_tools.companions.take_study(StudySeries((info,), (adc,)))
    driver.press("N")
    driver.press("4")
    ellipses, view = driver.features.ellipses, driver.views.viewer.views[-1]
    assert ellipses.signal("adc").mean == pytest.approx(1.9)
    assert yellow(view) > 50
    ellipse = ellipses.signal("adc").ellipse
    start = driver.place(np.add(ellipse.start_mm, ellipse.end_mm) / 2, view)
    end = view.viewport().to_screen(shifted_mm).toPoint()
    drag(view, [start, (start + end) / 2, end])
    driver.settle()
    assert ellipses.signal("adc").mean == pytest.approx(0.8)
    (lesion,) = driver.state.case.lesions
    assert restore_lesion(save_lesion(lesion)).ellipses == {"adc": ellipses.signal("adc").ellipse}
    QTest.mouseMove(view, end)
    QTest.keyClick(view, Qt.Key.Key_Delete)
    assert ellipses.signal("adc").mean == pytest.approx(1.9)
    driver.press("Ctrl+Z")
    assert ellipses.signal("adc").moved
