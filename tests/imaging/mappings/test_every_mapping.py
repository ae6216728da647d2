import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from kinemap.errors import InputError
from kinemap.imaging.habitats.clustering import find_habitats
from kinemap.imaging.mappings import MAPPINGS, for_another_exam
from kinemap.imaging.mappings.base import ColourSettings, LabelledMap
from kinemap.imaging.mappings.inputs import Lesson
from kinemap.imaging.mappings.teaching import train_classifier
from kinemap.learning.nearest.search import nearest
from kinemap.learning.som.training import train_som
from kinemap.progress import finish
from tests.imaging.mappings.made import FAST_S, STANDARD_S, colouring, exam_at, random_curves

CURVES = random_curves(FAST_S)


@pytest.fixture(scope="module", params=MAPPINGS)
def prepared(request):
    falls = CURVES[:, -1] < CURVES[:, 14]
    lessons = Lesson("malignant", np.flatnonzero(falls)), Lesson("benign", np.flatnonzero(~falls))
    taught = train_classifier(lessons, CURVES.__getitem__, exam_at(FAST_S).timing)
    prepared = colouring(request.param, FAST_S, classifier=taught)
    if prepared.on_map is None:
        return prepared
    trained = finish(train_som(CURVES, 6, 6, steps=3000))
    habitats = find_habitats(trained.weights, exam_at(FAST_S).timing)
    return prepared.on_map(LabelledMap(trained, habitats, nearest(CURVES, trained.weights) + 1))


def test_a_voxel_with_a_prototypes_curve_gets_the_tiles_colour(prepared):
    tiles = prepared.colours(CURVES, None)
    assert len(np.unique(tiles, axis=0)) > 4
    # Voxels come in other numbers, order and strides than prototypes do.
    chosen = np.random.default_rng(0).integers(len(CURVES), size=2111)
    voxels = prepared.colours(
        np.asfortranarray(CURVES[chosen]), chosen if prepared.on_map else chosen % 24
    )
    np.testing.assert_array_equal(voxels, tiles[chosen])


def test_the_gate_takes_the_colour_from_weak_curves(prepared):
    early = CURVES[:, exam_at(FAST_S).timing.early()].mean(axis=1)
    np.testing.assert_array_equal(prepared.colours(CURVES, None)[:, 3], 255 * (early >= 50))
    assert "benign" in prepared.legend.note
    assert prepared.legend.rule and (prepared.legend.keys or prepared.name == "lattice")


@given(st.data())
def test_any_curves_are_safe(prepared, data):
    shape = st.tuples(st.integers(0, 3), st.just(len(FAST_S)))
    curves = data.draw(arrays(np.float32, shape, elements=st.integers(-300, 100_000)))
    before = curves.copy()
    assert prepared.colours(curves, None).shape == (len(curves), 4)
    for values in prepared.values(curves, None).values():
        assert (values.shape, values.dtype) == ((len(curves),), np.float32)
    np.testing.assert_array_equal(curves, before)


@pytest.mark.parametrize("name", sorted(set(MAPPINGS) - {"classifier"}))
@pytest.mark.parametrize("count", [0, 100])
def test_no_enhancement_gets_no_colour_even_without_the_gate(name, count):
    flat = np.zeros((100, len(FAST_S)), np.float32)
    assert not colouring(name, FAST_S, flat[:count], gated=False).colours(flat, None).any()


def test_without_times_the_default_needs_none_and_says_why():
    exam = exam_at(None, 5)
    assert colouring(None, exam=exam).name == "peak"
    assert "needs the times" in colouring(None, exam=exam).legend.note
    possible = [
        name for name, each in MAPPINGS.items() if not each.obstacle(exam, ColourSettings())
    ]
    assert possible == ["habitats", "lattice", "peak", "pca", "kpca"]
    for name, choice in ("3tp", {}), ("tofts", {}), (None, {"early_s": 60}):
        with pytest.raises(InputError, match="times of the phases"):
            colouring(name, exam=exam, **choice)


def test_refusals_give_their_reason():
    with pytest.raises(InputError, match="This exam has 4, about 120 s apart"):
        colouring("tofts", STANDARD_S)
    with pytest.raises(InputError, match="no mapping 'rainbow'"):
        colouring("rainbow")
    with pytest.raises(InputError, match="between 0 and 50 %"):
        colouring("3tp", parameters={"plateau_percent": float("nan")})


def test_another_exam_keeps_preferences_but_no_facts_of_the_last():
    parameters = {"plateau_percent": 5, "flip_deg": 12, "haematocrit": 0.3}
    settings = ColourSettings("tofts", 60, 300, colour_blind=True, parameters=parameters)
    kept = ColourSettings(colour_blind=True, parameters={"plateau_percent": 5})
    assert for_another_exam(settings) == kept
