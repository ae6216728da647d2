"""Habitats in the window: a click shows a region, and the picture does not mislead."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from kinemap.drawing.primitives.ink import HIGHLIGHT
from kinemap.imaging.case.tile_statistics import habitat_voxels
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.mappings.palette import habitat_colours
from tests.cases import small_phantom
from tests.gui.driver import CTRL, LEFT, has_colour, pixels


def colours_of(driver, mask):
    """(n, 3) the rendered colours of a mask's voxels on the slice in view, with no outlines."""
    driver.session.layers.draw_on_slice = lambda *_: None
    viewport, grid, image = driver.view.viewport(), driver.state.case.exam.grid, pixels(driver.view)
    z = viewport.section.index
    places = [viewport.to_screen(grid.point((z, y, x))) for y, x in np.argwhere(mask[z])]
    assert places
    return np.array([image[int(at.y()), int(at.x())] for at in places], int)


def click_name(driver, habitat, *modifiers):
    place = driver.lattice.habitat_rows()[habitat].center().toPoint()
    QTest.mouseClick(driver.lattice, LEFT, *modifiers, pos=place)
    driver.settle()


def rim_mm(driver):
    """A point of the cancer, on its middle slice and in that slice's commonest habitat."""
    case, phantom = driver.state.case, small_phantom()
    z = case.exam.grid.voxel_at(phantom.cancer_mm)[0]
    numbers = case.habitats.numbers[case.labels[z]] * (phantom.cancer & case.enhancing)[z]
    y, x = np.argwhere(numbers == np.bincount(numbers[numbers > 0]).argmax())[0]
    return case.exam.grid.point((z, y, x))


def test_a_habitats_name_lights_all_its_tiles_and_gives_their_volume(driver):
    case = driver.state.case
    click_name(driver, 0)
    assert driver.state.selection.prototypes == set(np.flatnonzero(case.habitats.of_tile == 0))
    own = (case.habitats.numbers[case.labels] == 1) & case.enhancing & case.region.mask
    assert has_colour(colours_of(driver, own), HIGHLIGHT).all()
    assert not has_colour(colours_of(driver, case.enhancing & ~own), HIGHLIGHT).any()
    assert f"({case.habitats.names[0]}): {own.sum():,} voxels" in driver.views.status.text()
    said_cc = float(driver.lattice.tiles.key.volumes[0].removesuffix(" cc"))
    assert said_cc == pytest.approx(case.exam.grid.volume_cc(own.sum()), rel=0.05)
    click_name(driver, 2, CTRL)
    assert driver.state.selection.prototypes == case.habitats.tiles(0) | case.habitats.tiles(2)


def test_a_voxel_lights_its_tile_and_the_rest_of_its_habitat_softly(driver):
    case, at_mm = driver.state.case, rim_mm(driver)
    driver.press("C")
    driver.click_at(at_mm)
    label = case.labels[case.exam.grid.voxel_at(at_mm)]
    lit, numbers = case.enhancing & case.region.mask, case.habitats.numbers
    tile, habitat = case.labels == label, numbers[case.labels] == numbers[label]
    assert has_colour(colours_of(driver, lit & tile), HIGHLIGHT).all()
    soft = colours_of(driver, lit & habitat & ~tile)
    assert (soft[:, 0] > soft[:, 2] + 60).all() and not has_colour(soft, HIGHLIGHT).any()
    assert not np.ptp(colours_of(driver, lit & ~habitat), axis=1).any()


def test_fat_and_air_light_nothing(driver):
    case, grid = driver.state.case, driver.state.case.exam.grid
    z = grid.voxel_at(small_phantom().cancer_mm)[0]
    for plain in case.region.mask & ~case.enhancing, ~case.preprocessing.tissue:
        driver.click_at(rim_mm(driver))
        assert driver.state.selection
        places = np.argwhere(plain[z])
        driver.click_at(grid.point((z, *places[len(places) // 2])))
        assert not driver.state.selection


def test_more_and_fewer_habitats_keep_the_map_and_the_selected_tile(driver):
    driver.click_at(rim_mm(driver))
    first, selected = driver.state.case, driver.state.selection.prototypes
    for key, count in ("]", 7), ("[", 6), ("[", 5):
        driver.press(key)
        case = driver.state.case
        assert len(case.habitats) == len(driver.lattice.habitat_rows()) == count
        assert case.labels is first.labels and driver.state.selection.prototypes == selected
        assert driver.state.selection.soft == case.habitats.tiles(
            case.habitats.of_tile[min(selected)]
        )
    driver.press("F5")
    assert len(driver.state.case.habitats) == 5


def test_the_habitats_colours_follow_the_map_through_retraining_and_undo(driver):
    driver.place(small_phantom().cancer_mm)
    driver.state.restyle(opacity=1.0)
    for key in "H", "F5", "]", "Ctrl+Z", "Ctrl+Z":
        driver.press(key)
        case = driver.state.case
        z = driver.view.viewport().section.index
        mask = small_phantom().cancer & case.enhancing
        swatches = np.array(habitat_colours(case.habitats, case.colour_settings))
        expected = swatches[case.habitats.of_tile[case.labels[z][mask[z]] - 1]]
        assert (colours_of(driver, mask) == expected).all(axis=1).mean() > 0.95
    driver.press("H")
    assert driver.state.case.colouring.name == "3tp"


def test_subdivide_shows_the_clicked_lesions_sub_regions(driver):
    first, cancer = driver.state.case, small_phantom().cancer
    driver.click_at(rim_mm(driver))
    driver.press("M")
    driver.view.pointer_left()
    driver.settle()
    case = driver.state.case
    mask = case.training.magnification.mask
    assert (mask & cancer).sum() > 0.6 * (mask | cancer).sum()
    assert case.colouring.name == "habitats" and habitat_voxels(case).sum() == mask.sum()
    traces = driver.views.curve_plot.traces
    assert len(traces) == 4
    for number, trace in enumerate(traces, 1):
        mean = case.exam.signal[:, mask & (case.habitats.numbers[case.labels] == number)].mean(
            axis=1
        )
        assert trace.values == pytest.approx(100 * (mean / mean[0] - 1), abs=0.01)
    driver.press("Backspace")
    assert (driver.state.case.training, driver.state.case.colouring.name) == (first.training, "3tp")


def test_more_like_this_lists_the_other_areas_and_goes_to_one(driver):
    phantom, more = small_phantom(), driver.features.habitats.more_like
    driver.press("Shift+M")
    assert more.dock.isVisible() and "Click in a lesion" in more.words.text()
    driver.click_at(rim_mm(driver))
    driver.press("Shift+M")
    driver.wait_until(lambda: more.found is not None, 60)
    found = more.found
    assert f"{found.halves:.0%} alike" in more.words.text()
    likeness = [each.likeness for each in found.areas]
    assert likeness == sorted(likeness, reverse=True)
    benign = Lesion.from_mask("", phantom.benign)
    row = int(np.argmax([each.area.shared_voxels(benign) for each in found.areas]))
    assert likeness[row] < 0.5 * found.halves
    place = more.rows.visualItemRect(more.rows.item(row)).center()
    QTest.mouseClick(more.rows.viewport(), LEFT, pos=place)
    assert phantom.benign[phantom.exam.grid.voxel_at(driver.state.cursor_mm)]
    assert has_colour(pixels(driver.view), HIGHLIGHT).any()
    driver.press("F5")
    assert more.rows.count() == 0


def test_the_plots_axis_returns_after_an_extreme_voxel(driver):
    case, grid, plot = driver.state.case, driver.state.case.exam.grid, driver.views.curve_plot
    voxels = np.flatnonzero(case.preprocessing.tissue)
    extreme = np.unravel_index(voxels[case.curves(voxels).max(axis=1).argmax()], grid.shape)
    pictures = []
    for point_mm in rim_mm(driver), grid.point(extreme), rim_mm(driver):
        place = driver.place(point_mm)
        QTest.mouseMove(driver.view, place + QPoint(20, 0))
        QTest.mouseMove(driver.view, place)
        driver.settle()
        pictures.append(pixels(plot))
    assert np.array_equal(pictures[0], pictures[2])
    assert not np.array_equal(pictures[0][:, :50], pictures[1][:, :50])


def test_the_projection_rings_a_marked_lesion_and_shows_its_end_curves(driver):
    driver.press("Ctrl+J")
    panel = driver.features.projection.widget()
    driver.wait_until(lambda: panel.plane is not None and panel.view.sharp)
    before = pixels(panel.view)
    left, right, _, _ = panel.marks.ends
    assert right.max() > left.max() + 80
    driver.state.commit("Mark", lesions=(Lesion.from_mask("Mass", small_phantom().benign),))
    driver.settle()
    assert not np.array_equal(pixels(panel.view), before)
    ring = np.concatenate(panel.marks.lesions[0].loops)
    middle = np.median(
        panel.plane.projection.place(
            panel.plane.case.curves(np.flatnonzero(small_phantom().benign))
        ),
        axis=0,
    )
    assert (ring.min(axis=0) < middle).all() and (middle < ring.max(axis=0)).all()


def test_a_prior_gets_one_map_for_both_visits_that_survives_retraining(driver):
    first = driver.state.case.map
    driver.press("H")
    driver.trigger("The demo's prior exam")
    for _ in range(2):
        case, prior = driver.state.case, driver.state.prior.case
        assert case.map is not first and case.training.prior_digest is not None
        assert driver.features.follow_up.comparison.fresh
        assert prior.colouring.legend == case.colouring.legend
        first = case.map
        driver.press("F5")
