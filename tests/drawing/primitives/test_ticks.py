from hypothesis import given
from hypothesis import strategies as st

from kinemap.drawing.primitives.ticks import tick_label, ticks_around, ticks_within


def test_ticks_are_round():
    assert ticks_around(-1, 230).tolist() == [0, 50, 100, 150, 200, 250]
    assert ticks_within(-0.7, 1.2, 0.3).tolist() == [-0.5, 0, 0.5, 1]
    assert tick_label(-0.5) == "−0.5"


@given(st.integers(-1000, 1000), st.integers(0, 5000))
def test_a_few_ticks_enclose_any_range(low, extent):
    ticks = ticks_around(low, low + extent)
    assert 2 <= len(ticks) <= 8
    assert ticks[0] <= low + 0.051 * (ticks[1] - ticks[0]) and ticks[-1] >= low + extent - 1e-9
