import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu
from scipy.spatial.distance import cdist

from kinemap.drawing.primitives.ink import HIGHLIGHT
from kinemap.workflow.tables.colours import CLASS_COLOURS
from tests.gui.driver import CTRL, LEFT, SHIFT, drag, has_colour, pixels, wheel
from tests.gui.features.tables.conftest import CLASSES, ROWS, wine
from tests.io.tables.forms import changed, save, text


def left_part(width):
    return [QPoint(1, 1), QPoint(width, 1), QPoint(width, 2000), QPoint(1, 2000)]


def listed(table, heading):
    table.wait_until(lambda: not table.window.rows.due.isActive())
    model = table.window.rows.model()
    column = model.columns.index(heading)
    return [model.data(model.index(row, column)) for row in range(model.rowCount())]


def test_each_row_is_a_dot_in_its_class_colour_and_all_methods_are_scored(table):
    rgb = pixels(table.view)
    seen = [rgb[at.y(), at.x()] for at in map(table.point_place, range(178))]
    assert np.mean(cdist(seen, CLASS_COLOURS[:3]).argmin(axis=1) == CLASSES) > 0.98
    scores = table.window.scores
    assert scores.percents["pca"][0].text() == "96.1%"
    assert all(labels[0].text().endswith("%") for labels in scores.percents.values())
    QTest.mouseClick(scores.buttons["random"], LEFT, pos=QPoint(8, 8))
    table.settle()
    assert table.state.shown.legend.rule.startswith("Random projection")
    assert (pixels(table.view) != rgb).any()


def test_a_lasso_selects_its_rows_and_their_tiles(table):
    xs = table.view.view.to_screen(table.projected.points, table.view.area)[:, 0]
    drag(table.view, left_part(250))
    assert (table.state.selected == (xs < 250)).all()
    assert listed(table, 0) == [f"<b>w{at}" for at in np.flatnonzero(xs < 250)]
    assert table.lattice.selected == set(table.state.shown.lattice.tiles[xs < 250])
    lit = has_colour(pixels(table.view), HIGHLIGHT)
    assert lit[:, :250].any()
    assert not lit[:, 260:].any()
    table.press("Esc")
    assert len(listed(table, 0)) == 178
    assert not has_colour(pixels(table.view), HIGHLIGHT).any()


def test_a_tile_selects_the_rows_that_are_nearest_to_it(table):
    nearest = cdist(ROWS, table.state.shown.lattice.map.weights).argmin(axis=1)
    table.click_tile(nearest[0])
    table.click_tile(nearest[-1], CTRL)
    assert (table.state.selected == np.isin(nearest, nearest[[0, -1]])).all()


def test_rows_and_points_select_each_other(table):
    rows = table.window.rows
    QTest.mouseClick(rows.viewport(), LEFT, pos=rows.visualRect(rows.model().index(2, 1)).center())
    assert np.flatnonzero(table.state.selected).tolist() == [2]
    assert table.lattice.selected == {table.state.shown.lattice.tiles[2]}
    over = table.view.mapTo(table.window, table.point_place(177))
    QTest.mouseMove(table.window.windowHandle(), over)
    assert table.lattice.marked == table.state.shown.lattice.tiles[177]
    assert "row 179\nid: <b>w177" in table.view.describe(table.point_place(177).toPointF())
    QTest.mouseClick(table.view, LEFT, CTRL, table.point_place(177))
    assert listed(table, 0) == ["<b>w2", "<b>w177"]


def test_zoom_keeps_the_point_under_the_mouse_and_home_goes_back(table):
    here, there = table.point_place(0), table.point_place(177)
    wheel(table.view, 2, here)
    assert (table.point_place(0) - here).manhattanLength() <= 2
    drag(table.view, [here, here + QPoint(30, -20)], Qt.MouseButton.RightButton)
    assert (table.point_place(0) - here - QPoint(30, -20)).manhattanLength() <= 2
    table.press("Home")
    assert table.point_place(177) == there


def test_three_dimensions_rotate_and_shift_draws_a_lasso(table):
    table.choose(table.window.controls.dims, "Rotating (3-D)")
    before = pixels(table.view)
    drag(table.view, [QPoint(100, 100), QPoint(220, 130)])
    assert table.state.selected is None
    assert (pixels(table.view) != before).any()
    drag(table.view, left_part(300), modifiers=SHIFT)
    xs = table.view.view.to_screen(table.projected.points, table.view.area)[:, 0]
    assert (table.state.selected == (xs < 300)).all()


def test_any_column_can_give_the_colours(table):
    table.choose(table.window.controls.colour, "f6")
    brightness = table.state.shown.scatter.clouds[0].colours[:, :3] @ (0.3, 0.59, 0.11)
    assert table.state.shown.legend.title == "f6"
    assert np.corrcoef(brightness, ROWS[:, 6])[0, 1] > 0.95


def test_a_blind_table_is_laid_on_the_same_projection(open_table, tmp_path):
    table = open_table(wine(slice(0, None, 2)))
    before = table.projected.points
    table.pick(save(tmp_path, text(ROWS[1::2]), "blind.csv"))
    table.trigger("Lay a test table on it")
    table.pick(save(tmp_path, "\n".join("ABC"[kind] for kind in CLASSES[1::2]), "blind.txt"))
    table.push("Open their classes…")
    assert table.projected.points is before
    assert float(table.window.scores.percents["gcs"][1].text()[:-1]) > 90
    assert len(listed(table, "x")) == 178
    table.trigger("Remove the test table")
    assert len(listed(table, "x")) == 89


def test_classes_can_come_from_a_file(open_table, tmp_path):
    table = open_table(text(ROWS))
    assert not table.window.controls.discover.isEnabled()
    table.pick(save(tmp_path, "\n".join(map(str, CLASSES)), "kinds.txt"))
    table.choose(table.window.controls.classes, "From a file…")
    assert table.window.controls.classes.currentText() == "kinds.txt"
    assert listed(table, "class") == list(map(str, CLASSES))


def test_a_clinical_sheet_offers_its_columns_and_replicates_are_shown(open_table, tmp_path):
    table = open_table(
        text([["patient", *"abc"], *([f"P{at // 2}", *ROWS[at, :3]] for at in range(40))])
    )
    sheet = [["patient", "age", "pCR"], *([f"P{at}", 30 + at, at % 2] for at in range(20))]
    table.pick(save(tmp_path, text(sheet), "sheet.csv"))
    controls = table.window.controls
    table.choose(controls.classes, "From a file…")
    menu = controls.classes.findChild(QMenu)
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[-1]).center())
    table.settle()
    assert table.state.shown.legend.title == "pCR"
    assert controls.groups.currentText() == "patient"
    assert "chance 50.0%" in table.window.scores.rule.text()
    table.choose(controls.groups, "None")
    assert table.projected.dataset.groups is None


def test_discovery_shows_progress_can_be_cancelled_and_lists_what_it_chose(table):
    controls, jobs, before = table.window.controls, table.window.jobs, table.state.shown
    controls.count.setValue(3)
    QTest.mouseClick(controls.discover, LEFT)
    table.wait_until(lambda: jobs.shown and "run 1 of" in jobs.shown.stage)
    jobs.cancel_all()
    table.settle()
    assert table.state.shown is before
    table.push("Discover")
    assert len(table.window.weights.weights.names) == 3
    assert table.window.discovered.topLevelItem(0).text(1).endswith("of 11 runs")
    rule = table.window.scores.rule
    assert "took no part" in rule.text()
    table.wait_until(lambda: rule.height() >= rule.heightForWidth(rule.width()), 5)
    table.push("Use all again")
    assert table.projected.points == pytest.approx(before.projected.points)


def test_a_saved_projection_is_applied_with_its_preparation(table, open_table, tmp_path):
    table.choose(table.window.controls.transform, "Square root")
    saved = table.pick(tmp_path / "p.kprojection")
    table.trigger("Save the projection")
    other = open_table(wine(slice(20)))
    other.pick(saved)
    other.trigger("Apply a saved projection")
    assert other.projected.points == pytest.approx(table.projected.points[:20], abs=1e-5)
    assert other.window.controls.transform.currentText() == "Square root"
    assert not other.window.controls.transform.isEnabled()


def test_pictures_and_coordinates_export(table, tmp_path):
    for part in ("rows", "lattice", "weights"):
        path = table.pick(tmp_path / f"{part}.png")
        table.trigger(f"Picture of the {part}")
        assert QImage(str(path)).width() >= 760
    path = table.pick(tmp_path / "xy.csv")
    table.trigger("Coordinates")
    with path.open() as file:
        written = [(float(row["x"]), float(row["y"])) for row in csv.DictReader(file)]
    assert np.array(written) == pytest.approx(table.projected.points, abs=1e-5)
    table.pick(tmp_path / "table.csv")
    table.trigger("Coordinates")
    assert "would replace" in table.answer("OK")


def test_a_bad_cell_is_named_and_its_column_can_be_left_out(open_table):
    table = open_table(changed(5, 3, "<i>high"))
    (said,) = table.window.notices.texts.values()
    assert 'row 5, column "mean SER": "<i>high"' in said
    assert "Coordinates" not in table.enabled()
    table.push("Leave the column out")
    assert table.projected.projector.features == ("volume", "shift", "count")
    assert not table.window.notices.texts


def test_a_bad_test_table_leaves_the_picture(table, tmp_path):
    before = table.state.shown
    table.pick(save(tmp_path, "f0,g\n1,2\n", "other.csv"))
    table.trigger("Lay a test table on it")
    assert 'no column "f1"' in table.answer("OK")
    assert table.state.shown is before
    assert table.state.request.test is None


@pytest.mark.parametrize("prefix", ["", "mz_"])
def test_the_weights_of_spectra_lie_against_their_masses(prefix, open_table):
    masses = np.arange(2000.5, 2300)
    spectra = np.random.default_rng(0).random((30, 300))
    spectra[::2, 99:102] += (3, 6, 3)
    table = open_table(text([[f"{prefix}{mass}" for mass in masses], *spectra]))
    table.choose(table.window.controls.scaling, "None")
    weights = table.window.weights.weights
    assert (weights.across, weights.along[weights.axes[0].argmax()]) == ("m/z", 2100.5)
    stems = has_colour(pixels(table.window.weights), "#8496b8")
    assert np.argwhere(stems)[0, 1] / stems.shape[1] == pytest.approx(1 / 3, abs=0.03)
