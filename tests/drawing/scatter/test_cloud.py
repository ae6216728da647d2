from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPolygonF

from kinemap.drawing.scatter.cloud import Cloud, View, catch, closest, density

RECT = QRectF(0, 0, 300, 200)


@st.composite
def scenes(draw):
    """Points, and a view of them: flat, stretched or turned."""
    random = np.random.default_rng(draw(st.integers(0, 99)))
    dims = draw(st.sampled_from((2, 3)))
    points = np.float32(random.standard_normal((3000, dims)) * random.uniform(0.1, 9, dims))
    view = View.around(points).zoomed(draw(st.floats(0.5, 3)), QPointF(120, 90), RECT)
    return points, replace(view, stretched=dims == 2 and draw(st.booleans()))


@given(scenes())
def test_a_lasso_catches_what_lies_inside(scene):
    points, view = scene
    found = np.zeros(len(points), bool)
    diamond = QPolygonF([QPointF(*at) for at in ((70, 100), (150, 20), (230, 100), (150, 180))])
    catch(points, np.arange(len(points)), view.matrix(RECT), diamond, found)
    reach = np.abs(view.to_screen(points, RECT) - (150, 100)).sum(axis=1)
    assert found[reach < 78].all()
    assert not found[reach > 82].any()


@given(scenes())
def test_the_closest_point_is_found_to_a_pixel(scene):
    points, view = scene
    apart = np.linalg.norm(view.to_screen(points, RECT) - (120, 90), axis=1)
    found = closest(points, view.matrix(RECT), QPointF(120, 90), 8)
    assert apart.min() > 6.5 if found is None else apart[found] < apart.min() + 2.9


@given(scenes())
def test_the_density_is_a_histogram(scene):
    points, view = scene
    cloud = Cloud.of(points, np.full((len(points), 4), (200, 30, 60, 255), np.uint8))
    image = density(cloud, view.matrix(RECT) / 10, (20, 30))
    x, y = view.to_screen(points, RECT).T
    counts = np.histogram2d(y, x, (20, 30), ((0, 200), (0, 300)))[0]
    assert (image[counts > 0, :3] == (200, 30, 60)).all()
    assert not image[counts == 0].any()
    assert (np.diff(image[..., 3].ravel()[counts.argsort(axis=None)].astype(int)) >= 0).all()


@given(scenes())
def test_panning_follows_the_mouse(scene):
    points, view = scene
    moved = view.moved(QPointF(30, -7), RECT).to_screen(points[0], RECT)
    assert moved - view.to_screen(points[0], RECT) == pytest.approx([30, -7])
