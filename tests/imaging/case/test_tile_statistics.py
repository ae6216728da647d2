import numpy as np
import pytest

from kinemap.api.exams import open_exam
from kinemap.imaging.case.tile_statistics import by_peak, by_wash_out, tile_spread
from kinemap.progress import finish
from kinemap.workflow.analysis import analyse_exam
from tests.cases import small_case
from tests.samples import sample


def test_spread_is_the_rms_difference_from_the_tile():
    case = small_case()
    tile = int(case.label_counts.in_region.argmax())
    curves = case.curves(np.flatnonzero((case.labels == tile + 1) & case.region.mask))
    expected = np.sqrt(((curves - case.map.weights[tile]) ** 2).mean(axis=0, dtype=float))
    assert finish(tile_spread(case))[tile] == pytest.approx(expected, rel=1e-4)


def test_tiles_of_noise_come_after_those_of_a_tumour():
    case = finish(analyse_exam(open_exam(sample("ucsf-br-06"))))
    for order in (by_wash_out(case), by_peak(case)):
        passing = [case.enhancing[(case.labels == t + 1) & case.region.mask].mean() for t in order]
        assert passing[0] >= 0.5 > passing[-1]
