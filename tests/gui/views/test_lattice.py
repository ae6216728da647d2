"""The main job: click a tile and its voxels light up; point at a voxel and its tile does."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from kinemap.drawing.lattice.lattice_picture import ground_colours
from kinemap.drawing.primitives.ink import HIGHLIGHT, POINTER, SCREEN
from kinemap.imaging.case.case import MapSettings
from kinemap.imaging.case.selection import Selection
from kinemap.imaging.kinetics.curves import curves_at
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from tests.cases import small_phantom
from tests.gui.driver import CTRL, LEFT, drag, has_colour, pixels


def commonest_tile(case, mask):
    return int(np.bincount(case.labels[mask & case.enhancing]).argmax()) - 1


def train(driver, settings):
    driver.session.runner.map_settings = settings
    driver.session.runner.retrain()
    driver.settle()


def lit_voxels(driver):
    """The voxels of the slice that are rendered in the highlight, with no outlines over them."""
    driver.session.layers.draw_on_slice = lambda *_: None
    grid, viewport = driver.state.case.exam.grid, driver.view.viewport()
    z, (_, rows, columns) = viewport.section.index, grid.shape
    first, last = (
        viewport.to_screen(grid.point((z, *at))) for at in ((0, 0), (rows - 1, columns - 1))
    )
    ys = np.floor(np.linspace(first.y(), last.y(), rows)).astype(int)
    xs = np.floor(np.linspace(first.x(), last.x(), columns)).astype(int)
    lit = np.pad(has_colour(pixels(driver.view), HIGHLIGHT), 1)
    return lit.take(ys + 1, axis=0, mode="clip").take(xs + 1, axis=1, mode="clip")


@pytest.mark.parametrize("model", ["som", "gcs"])
@pytest.mark.parametrize("plane", ["axial", "sagittal"])
def test_a_click_lights_up_exactly_the_tiles_voxels(empty, model, plane):
    phantom = make_phantom(
        phantom_grid((30, 90, 120) if plane == "axial" else (90, 40, 90), plane=plane)
    )
    empty.session.runner.map_settings = MapSettings(model, 6, 6, 36)
    empty.open(phantom.exam)
    case = empty.state.case
    tile = commonest_tile(case, phantom.cancer)
    expected = (case.labels == tile + 1) & case.region.mask & case.enhancing
    empty.view.go_to_slice(int(expected.sum(axis=(1, 2)).argmin()))
    empty.click_tile(tile)
    shown = empty.view.viewport().section.index
    assert shown == expected.sum(axis=(1, 2)).argmax()
    assert np.array_equal(lit_voxels(empty), expected[shown])
    volume_cc = expected.sum() * case.exam.grid.voxel_mm3 / 1000
    assert f"{expected.sum():,} voxels, {volume_cc:.2f} cc" in empty.views.status.text()
    assert has_colour(pixels(empty.lattice), HIGHLIGHT).any()


def test_the_right_breasts_cancer_is_on_the_left_of_the_screen(driver):
    driver.click_tile(commonest_tile(driver.state.case, small_phantom().cancer))
    lit = has_colour(pixels(driver.view), HIGHLIGHT)
    assert small_phantom().cancer_mm[0] < 0
    assert np.median(np.nonzero(lit)[1]) < lit.shape[1] / 2


def test_the_view_stays_if_some_of_the_selection_is_in_it(driver):
    case = driver.state.case
    tile = commonest_tile(case, small_phantom().cancer)
    counts = ((case.labels == tile + 1) & case.region.mask & case.enhancing).sum(axis=(1, 2))
    lesser = int(np.flatnonzero((counts > 0) & (counts < counts.max()))[0])
    driver.view.go_to_slice(lesser)
    driver.click_tile(tile)
    assert driver.view.viewport().section.index == lesser
    assert driver.views.viewer.main.slider.counts()[:, 1].tolist() == counts.tolist()
    driver.press("G")
    assert driver.view.viewport().section.index == counts.argmax()


def test_ctrl_click_drag_and_keys_select(driver):
    state, lattice = driver.state, driver.lattice
    driver.click_tile(11)
    driver.click_tile(55, CTRL)
    assert state.selection.prototypes == {11, 55}
    driver.click_tile(11, CTRL)
    assert state.selection.prototypes == {55}
    drag(lattice, [driver.tile_place(20), driver.tile_place(24)])
    assert state.selection.prototypes == {20, 21, 22, 23, 24}
    driver.press("Down", lattice)
    driver.press("Shift+Left", lattice)
    assert state.selection.prototypes == {34, 33}
    driver.press("Esc", lattice)
    assert not state.selection
    assert not has_colour(pixels(driver.view), HIGHLIGHT).any()


def test_pointing_at_a_voxel_marks_its_tile_and_a_click_selects_it(driver):
    case, grid = driver.state.case, driver.state.case.exam.grid
    voxel = grid.voxel_at(small_phantom().benign_mm)
    tile, place = int(case.labels[voxel]) - 1, driver.place(grid.point(voxel))
    QTest.mouseMove(driver.view, place - QPoint(30, 0))
    QTest.mouseMove(driver.view, place)
    driver.settle()
    edge = driver.lattice.tile_layout().rect(tile)
    assert has_colour(pixels(driver.lattice), POINTER)[round(edge.top()), round(edge.center().x())]
    prototype, own = driver.views.curve_plot.traces
    signal = case.exam.signal[:, *voxel].astype(float)
    assert own.points == pytest.approx(100 * (signal / signal[0] - 1), abs=1e-3)
    clean = case.preprocessing.denoised[:, *voxel].astype(float)
    assert own.values == pytest.approx(100 * (clean / clean[0] - 1), abs=1e-3)
    assert np.array_equal(prototype.values, case.map.weights[tile])
    QTest.mouseClick(driver.view, LEFT, pos=place)
    assert driver.state.selection.prototypes == {tile}


@pytest.mark.parametrize("side", [4, 30])
def test_each_tile_is_drawn_on_its_colour_with_a_curve(driver, side):
    train(driver, MapSettings("som", side, side))
    image, layout = pixels(driver.lattice), driver.lattice.tile_layout()
    tiles = driver.lattice.tiles
    grounds = ground_colours(tiles, SCREEN)
    full = (tiles.presence == 1) & (tiles.colours[:, 3] > 0)
    assert (grounds.argmax(axis=1) == tiles.colours[:, :3].argmax(axis=1))[full].all()
    assert np.median(image.max(axis=2)) < 90
    assert tiles.presence.min() < 1 or side == 4
    drawn = 0
    for tile, ground in enumerate(grounds.tolist()):
        rect = layout.rect(tile).toAlignedRect().adjusted(1, 1, -1, -1)
        inside = image[rect.top() : rect.bottom() + 1, rect.left() : rect.right() + 1]
        shown = has_colour(inside, QColor(*ground)).mean() > 0.35
        drawn += shown and inside.min(axis=2).max() > (90 if tiles.presence[tile] == 1 else 40)
        assert layout.tile_at(QPointF(rect.center())) == tile
    assert drawn >= side * side


def test_hovering_over_a_tile_gives_its_count(driver):
    case = driver.state.case
    tile = int(np.flatnonzero(case.tile_colours[:, 3] == 0)[0])
    QTest.mouseMove(driver.lattice, driver.tile_place(tile))
    count = ((case.labels == tile + 1) & case.region.mask).sum()
    assert f"{count:,} voxels" in driver.views.status.text()
    assert f"{count:,} voxels" in driver.lattice.describe(tile)


def test_retraining_clears_the_highlight_keeps_the_overlay_and_can_be_undone(driver):
    driver.place(small_phantom().cancer_mm)
    before, first = pixels(driver.view), driver.state.case.training
    driver.click_tile(commonest_tile(driver.state.case, small_phantom().cancer))
    driver.place(small_phantom().cancer_mm)
    driver.press("F5")
    assert not np.array_equal(driver.state.case.map.weights, first.map.weights)
    assert np.array_equal(pixels(driver.view), before)
    driver.press("Ctrl+Z")
    assert driver.state.case.training is first


@pytest.mark.parametrize(
    "layer",
    ["Bars in place of lines", "Voxels per tile", "Spread of curves", "Differences (U-matrix)"],
)
def test_a_layer_shows_survives_another_map_and_goes(driver, layer):
    plain = pixels(driver.lattice)
    driver.trigger(layer)
    assert not np.array_equal(pixels(driver.lattice), plain)
    train(driver, MapSettings("gcs", cells=30))
    with_layer = pixels(driver.lattice)
    driver.trigger(layer)
    assert not np.array_equal(pixels(driver.lattice), with_layer)


def test_a_key_steps_through_the_tiles_by_wash_out(driver):
    weights, losses = driver.state.case.map.weights, []
    for _ in range(3):
        driver.press("W")
        (tile,) = driver.state.selection.prototypes
        losses.append(weights[tile, 1] - weights[tile, -1])
        assert has_colour(pixels(driver.view), HIGHLIGHT).any()
    assert losses[0] > losses[1] > losses[2] > 0


def test_subdivide_spreads_a_drawn_area_over_more_tiles_and_back_returns(driver):
    phantom, first = small_phantom(), driver.state.case.training

    def tiles_of_the_mass():
        return len(np.unique(driver.state.case.labels[phantom.benign]))

    before = tiles_of_the_mass()
    driver.press("M")
    middle = driver.place(phantom.benign_mm)
    drag(driver.view, [middle, middle + QPoint(10, 0), middle + QPoint(22, 0)])
    driver.settle()
    strong = tiles_of_the_mass()
    assert strong > 1.5 * before
    driver.features.habitats.sub_regions.strength.setValue(15)
    driver.settle()
    assert tiles_of_the_mass() < strong
    driver.trigger("Back from subdividing")
    assert driver.state.case.training is first


def test_the_region_can_be_all_tissue(driver):
    assert driver.state.case.region.kind == "breast"
    driver.trigger("All tissue")
    case = driver.state.case
    assert case.region.mask[small_phantom().heart].mean() > 0.9
    assert case.label_counts.in_region.sum() == case.preprocessing.tissue.sum()


@pytest.mark.parametrize("large", [False, True])
def test_a_selected_mask_is_plotted_as_its_mean_curve(driver, large):
    case = driver.state.case
    mask = case.preprocessing.tissue if large else small_phantom().cancer
    driver.state.select(Selection(mask=mask))
    driver.settle()
    (trace,) = driver.views.curve_plot.traces
    assert (trace.label == "Mean of the selection") != large
    expected = curves_at(case.exam, case.preprocessing.floor, np.flatnonzero(mask)).mean(
        axis=0, dtype=float
    )
    assert trace.values == pytest.approx(expected, abs=3 if large else 1e-3)
