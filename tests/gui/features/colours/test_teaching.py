import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from kinemap.gui.features.colours import teach_panel
from kinemap.gui.state import exports
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from tests.gui.driver import LEFT, SHIFT, drag, pixels, small_phantom


@pytest.fixture
def panel(driver, colours):
    driver.press("Ctrl+T")
    return colours.teach_dock.widget()


def choose_class(panel, row):
    place = panel.classes.visualItemRect(panel.classes.item(row)).center()
    QTest.mouseClick(panel.classes.viewport(), LEFT, pos=place)


def stroke(driver, point_mm, **keys):
    middle = driver.place(point_mm)
    drag(driver.view, [middle - QPoint(5, 0), middle, middle + QPoint(5, 0)], **keys)
    driver.settle()


def main_channel(driver, point_mm):
    place = driver.place(point_mm)
    around = pixels(driver.view)[place.y() - 3 : place.y() + 4, place.x() - 3 : place.x() + 4]
    return int(around.mean(axis=(0, 1)).argmax())


def test_painting_two_classes_colours_other_slices(driver, panel, choose_file, tmp_path):
    phantom = small_phantom()
    QTest.mouseClick(panel.paint, LEFT)
    stroke(driver, phantom.cancer_mm)
    (lesson,) = driver.state.case.colour_settings.lessons
    assert lesson.name == "malignant" and phantom.cancer.take(lesson.voxels).mean() > 0.9
    assert driver.state.case.colouring.name == "3tp"
    choose_class(panel, 1)
    stroke(driver, phantom.benign_mm)
    assert driver.state.case.colouring.name == "classifier"
    assert main_channel(driver, np.add(phantom.cancer_mm, (0, 0, 4))) == 0
    assert main_channel(driver, np.add(phantom.benign_mm, (0, 0, 4))) == 2

    choose_file(teach_panel, tmp_path / "mine.kclass")
    choose_file(exports, tmp_path / "mine.kclass")
    QTest.mouseClick(panel.save, LEFT)
    stroke(driver, phantom.benign_mm, modifiers=SHIFT)
    assert driver.state.case.colouring.name == "3tp"

    driver.open(make_phantom(phantom_grid((18, 56, 80)), seed=1).exam)
    assert "voxels" not in panel.classes.item(0).text() and not panel.save.isEnabled()
    QTest.mouseClick(panel.open, LEFT)
    driver.settle()
    assert driver.state.case.colouring.name == "classifier"
    assert main_channel(driver, phantom.benign_mm) == 2


def test_tiles_take_a_class_of_the_users_own(driver, panel):
    case = driver.state.case
    order = case.map.weights[:, -1] - case.map.weights[:, 1]
    falling, rising = int(order.argmin()), int(order.argmax())
    assert not panel.label.isEnabled()
    driver.click_tile(falling)
    QTest.mouseClick(panel.label, LEFT)
    driver.settle()
    QTest.keyClicks(panel.new_class, "<b>cyst")
    QTest.keyClick(panel.new_class, Qt.Key.Key_Return)
    driver.click_tile(rising)
    QTest.mouseClick(panel.label, LEFT)
    driver.settle()
    case = driver.state.case
    keys = case.colouring.legend.keys
    assert [key.label for key in keys] == ["malignant", "<b>cyst", "like none of these"]
    expected = [key.colours[0] for key in keys[:2]]
    np.testing.assert_allclose(case.tile_colours[[falling, rising], :3], expected, atol=12)
    QTest.mouseClick(panel.forget, LEFT)
    driver.settle()
    assert driver.state.case.colouring.name == "3tp"
    driver.press("Ctrl+Z")
    assert driver.state.case.colouring.name == "classifier"
