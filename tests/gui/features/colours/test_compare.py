import numpy as np
from PySide6.QtTest import QTest

from kinemap.drawing.primitives.ink import HIGHLIGHT
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from tests.gui.driver import LEFT, has_colour, pixels, small_phantom, wheel


def test_tiles_that_disagree_are_marked_and_light_up_both_slices(driver, colours):
    driver.place(small_phantom().cancer_mm)
    driver.trigger("Compare colours")
    both = colours.comparison
    sides = both.left, both.right
    assert [side.case.colouring.name for side in sides] == ["3tp", "ser"]
    assert not np.array_equal(*(pixels(side.pane.view)[:, :500] for side in sides))

    with_badges = pixels(both.right.lattice)
    tile, layout = min(both.marked), both.right.lattice.tile_layout()
    marked, both.marked = both.marked, frozenset()
    rows, columns = np.nonzero((pixels(both.right.lattice) != with_badges).any(axis=2))
    places = layout.centres[:, None] - np.column_stack([columns, rows])
    assert set(np.abs(places / layout.pitch).max(axis=2).argmin(axis=0)) == marked
    both.marked = marked

    QTest.mouseClick(both.right.lattice, LEFT, pos=layout.rect(tile).center().toPoint())
    assert driver.state.selection.prototypes == both.left.lattice.selected == {tile}
    assert all(has_colour(pixels(side.pane.view), HIGHLIGHT).any() for side in sides)
    QTest.mouseClick(both.select, LEFT)
    assert driver.state.selection.prototypes == marked

    before = both.left.pane.view.viewport().section.index
    wheel(both.right.pane.view, 1)
    assert both.left.pane.view.viewport().section.index == before + 1
    both.right.menu.entries["kinetics"].trigger()
    driver.settle()
    assert not both.marked


def test_it_follows_the_map_and_closes_with_the_exam(driver, colours):
    driver.trigger("Compare colours")
    both = colours.comparison
    driver.trigger("Retrain")
    assert both.right.lattice.tiles.map is driver.state.case.map
    driver.open(make_phantom(phantom_grid((18, 56, 80)), times_s=(-30, 90)).exam)
    assert not both.isVisible() and both.right.case is None
    driver.trigger("Compare colours")
    assert both.right.case.colouring.name == "peak"
