from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from kinemap.gui.features.lesions.marks import CHOSEN
from tests.cases import small_phantom
from tests.gui.driver import CTRL, LEFT, SHIFT, drag, has_colour, pixels
from tests.imaging.lesions.made import dice

X, Y, Z = CANCER = (-92, -52, 2)


def stroke(driver, *points_mm, **options):
    drag(driver.view, [driver.place(point) for point in points_mm], **options)
    driver.settle()


def test_a_click_outlines_the_lesion_and_undo_takes_it_away(marked):
    (lesion,) = marked.state.case.lesions
    assert dice(lesion, small_phantom().cancer) > 0.9
    at = marked.place(CANCER)
    offsets = np.argwhere(has_colour(pixels(marked.view), CHOSEN)) - (at.y(), at.x())
    outline = offsets[np.hypot(*offsets.T) < 15 * marked.view.viewport().per_mm]
    assert len(np.unique(outline > 0, axis=0)) == 4, "it lies on all sides of the click"
    marked.press("Ctrl+Z")
    assert not marked.state.case.lesions and not has_colour(pixels(marked.view), CHOSEN).any()
    marked.state.redo()
    assert marked.state.case.lesions == (lesion,)


def test_clicks_choose_add_extend_or_say_why_not(marked):
    phantom, editor = small_phantom(), marked.features.lesions.editor
    marked.click_at(phantom.benign_mm)
    marked.click_at(CANCER)
    assert [each.name for each in editor.lesions] == ["Lesion 1", "Lesion 2"] and editor.index == 0
    marked.click_at(phantom.focus_mm, SHIFT)
    assert len(editor.lesions) == 2 and phantom.focus[editor.lesion.crop][editor.lesion.mask].any()
    marked.click_at((0, -100, 0))
    assert "Nothing enhances" in marked.window.statusBar().currentMessage()


def test_a_stroke_of_the_brush_or_eraser_is_one_step(marked):
    state, grid = marked.state, marked.state.case.exam.grid
    (grown,), tip = state.case.lesions, (X + 25, Y, Z)
    marked.press("B")
    stroke(marked, CANCER, (X + 12, Y, Z), tip)
    (brushed,) = state.case.lesions
    added = np.argwhere(brushed.full_mask(grid.shape) & ~grown.full_mask(grid.shape))
    assert brushed.holds(grid.voxel_at(tip)) and set(added[:, 0]) == {grid.voxel_at(tip)[0]}
    marked.press("X")
    stroke(marked, CANCER, tip)
    assert not state.case.lesions[0].holds(grid.voxel_at(CANCER))
    for earlier in (brushed, grown):
        marked.press("Ctrl+Z")
        assert state.case.lesions == (earlier,)


def test_the_brush_starts_a_lesion_in_another_plane(marked):
    marked.press("3")
    marked.press("B")
    views = marked.window.findChildren(type(marked.view))
    (view,) = [v for v in views if v.isVisible() and v.viewport().section.grid.plane == "coronal"]
    drag(view, [marked.place((x, -40, 30), view) for x in (60, 90)], modifiers=CTRL)
    marked.settle()
    points_mm = marked.state.case.exam.grid.to_mm(marked.state.case.lesions[1].indices())
    assert points_mm.mean(axis=0) == pytest.approx((75, -40, 30), abs=2.5)
    assert np.ptp(points_mm[:, 1]) == 0


def test_a_box_trims_on_all_slices(marked):
    (grown,) = marked.state.case.lesions
    marked.trigger("Trim to a box")
    stroke(marked, (X, Y - 30, Z), (X + 30, Y + 30, Z))
    (kept,) = marked.state.case.lesions
    assert kept.voxels == pytest.approx(grown.voxels / 2, rel=0.25)
    assert len(kept.mask) >= len(grown.mask) - 1


def test_the_threshold_regrows_and_keeps_the_entries(marked, panel):
    QTest.keyClicks(panel.details.note, "Palpable")
    (grown,) = marked.state.case.lesions
    for _ in range(3):
        QTest.keyClick(panel.details.threshold, Qt.Key.Key_PageUp)
        marked.settle()
    (tight,) = marked.state.case.lesions
    assert tight.voxels < grown.voxels and tight.note == "Palpable"
    assert panel.details.level.text() == "Threshold 80%"
    marked.press("Ctrl+Z")
    assert marked.state.case.lesions == (grown,) and panel.details.threshold.value() == 50


def test_moving_the_nipple_moves_the_clock(marked, panel):
    marked.trigger("Nipple marker")
    QTest.mouseClick(marked.view, LEFT, pos=marked.place((X, -100, 30)))
    marked.settle()
    assert panel.lesions.table.topLevelItem(0).text(1) == "Right, 6 o'clock"
    marked.press("Ctrl+Z")
    assert panel.lesions.table.topLevelItem(0).text(1) != "Right, 6 o'clock"


def test_ftv_follows_its_box_omit_box_and_thresholds(marked, panel):
    editor = marked.features.lesions.editor
    panel.turn_to("FTV")

    def counted():
        marked.settle()
        voxels = editor.measurements(editor.lesion).ftv.counted.voxels
        assert f"{voxels:,} voxels" in panel.ftv.result.text()
        return voxels

    marked.trigger("FTV box")
    stroke(marked, (X - 18, Y - 18, Z), (X + 18, Y + 18, Z))
    assert editor.lesion.ftv.box.low_mm[:2] == pytest.approx((X - 18, Y - 18), abs=1)
    whole = counted()
    marked.trigger("Omit from FTV")
    stroke(marked, (X, Y - 20, Z), (X + 20, Y + 20, Z))
    assert counted() == pytest.approx(whole / 2, rel=0.3)
    spin = panel.ftv.numbers["enhancement_percent"]
    spin.selectAll()
    QTest.keyClicks(spin, "900\r")
    assert counted() == 0
    panel.ftv.box.selectAll()
    QTest.keyClicks(panel.ftv.box, "1 2 three\r")
    assert "six numbers" in marked.answer("OK")


def test_another_exam_starts_afresh(marked, panel):
    marked.press("N")
    marked.session.runner.guard = lambda go_on: go_on()
    marked.open(replace(small_phantom().exam))
    assert marked.features.lesions.editor.shown is None
    assert not marked.state.case.lesions and not panel.details.name.text()
