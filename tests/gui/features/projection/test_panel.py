from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from kinemap.drawing.primitives.ink import HIGHLIGHT, POINTER
from kinemap.gui.state import exports
from kinemap.workflow.analysis import train
from tests.gui.driver import CTRL, LEFT, drag, has_colour, pixels, small_phantom


@pytest.fixture
def panel(driver):
    driver.press("Ctrl+J")
    panel = driver.features.projection.widget()
    sharpen(driver, panel)
    return panel


def sharpen(driver, panel):
    driver.settle()
    panel.view.grab()
    driver.wait_until(lambda: panel.view.sharp)
    return pixels(panel.view)


def places(panel, curves):
    return panel.view.view.to_screen(curves @ panel.plane.projection.axes.T, panel.view.area)


def box(low, high):
    (left, top), (right, bottom) = low, high
    return [QPoint(left, top), QPoint(right, top), QPoint(right, bottom), QPoint(left, bottom)]


def cancer_box(driver, panel):
    at = places(panel, driver.state.case.curves(np.flatnonzero(small_phantom().cancer)))
    return np.percentile(at, (10, 90), axis=0).astype(int).tolist()


def test_every_curve_is_drawn_in_its_colour_with_wash_out_on_top(driver, panel):
    case, rgb = driver.state.case, pixels(panel.view).astype(int)
    assert len(panel.plane.scatter) == case.region.mask.sum()
    assert panel.plane.scatter.titles == ("More enhancement →", "Falls later on ↑")
    red, blue = (np.argwhere(rgb[..., c] > rgb[..., 1] + 60)[:, 0] for c in (0, 2))
    assert np.median(red) + 50 < np.median(blue)


def test_a_lasso_lights_up_exactly_the_voxels_inside(driver, panel):
    case, (low, high) = driver.state.case, cancer_box(driver, panel)
    drag(panel.view, box(low, high))
    voxels = np.flatnonzero(case.region.mask)
    at = places(panel, case.curves(voxels))
    inside = voxels[((at >= low) & (at < high)).all(axis=1)]
    mask = driver.state.selection.mask
    assert np.array_equal(np.flatnonzero(mask), inside)
    assert mask[small_phantom().cancer].mean() > 0.6
    lit = np.argwhere(has_colour(sharpen(driver, panel), HIGHLIGHT))[:, ::-1]
    assert len(lit)
    assert ((lit >= np.subtract(low, 3)) & (lit <= np.add(high, 3))).all()
    assert has_colour(pixels(driver.view), HIGHLIGHT).any()
    drag(panel.view, box((0, 0), (60, 900)), modifiers=CTRL)
    assert driver.state.selection.mask[mask].all()
    assert driver.state.selection.mask.sum() > mask.sum()


def test_grey_curves_can_be_left_out(driver, panel):
    case = driver.state.case
    QTest.mouseClick(panel.coloured_only, LEFT, pos=QPoint(8, 8))
    sharpen(driver, panel)
    drag(panel.view, box((-900, -900), (2000, 2000)))
    assert (driver.state.selection.mask == case.region.mask & case.enhancing).all()


def test_tiles_and_squares_select_each_other(driver, panel):
    case = driver.state.case
    tile = int(np.bincount(case.labels[small_phantom().cancer]).argmax()) - 1
    square = places(panel, case.map.weights[tile])
    driver.click_tile(tile)
    lit = np.argwhere(has_colour(sharpen(driver, panel), HIGHLIGHT))[:, ::-1]
    assert np.linalg.norm(lit.mean(axis=0) - square) < 15
    driver.press("Esc")
    QTest.mouseClick(panel.view, LEFT, pos=QPoint(*square.astype(int).tolist()))
    assert driver.state.selection.prototypes == {tile}


def test_pointing_at_a_voxel_rings_its_curve(driver, panel):
    case = driver.state.case
    centre_mm = case.exam.grid.to_mm(np.argwhere(small_phantom().cancer).mean(axis=0).round())
    QTest.mouseMove(driver.view, driver.place(centre_mm))
    ring = np.argwhere(has_colour(pixels(panel.view), POINTER))[:, ::-1]
    expected = places(panel, case.curves(np.array([driver.state.pointer.voxel])))[0]
    assert ring.mean(axis=0) == pytest.approx(expected, abs=2)


def test_it_follows_a_new_map_and_exports(driver, panel, tmp_path, monkeypatch):
    settings = replace(driver.state.case.trained.settings, model="gcs", cells=20)
    driver.session.runner.change_map("Train", lambda case: train(case, settings))
    sharpen(driver, panel)
    squares, tiles = panel.plane.scatter.prototypes.points, driver.state.case.map.positions
    assert len(squares) == 20
    assert np.corrcoef(squares[:, 0], tiles[:, 0])[0, 1] > 0.5
    monkeypatch.setattr(exports, "file_to_save", lambda *_: tmp_path / "plane.png")
    QTest.mouseClick(panel.export, LEFT)
    driver.settle()
    assert QImage(str(tmp_path / "plane.png")).width() >= 760
