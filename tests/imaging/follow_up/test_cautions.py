from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemap.errors import InputError
from kinemap.imaging.exam import Acquisition, Identity, Source
from kinemap.imaging.follow_up.cautions import cautions, same_patient
from kinemap.imaging.follow_up.common_times import common_times
from kinemap.imaging.timing.phase_times import Timing
from tests.cases import small_phantom


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (("Name^A", "17"), ("NAME A^^", "17 "), True),
        (("Name^A", "17"), ("", "17"), True),
        (("", "ANON17"), ("", "ANON17"), True),
        (("Name^A", "17"), ("Name^B", "17"), False),
        (("Name^A", "17"), ("Name^A", "18"), False),
        (("", ""), ("", ""), False),
        (("Anonymous", "Anonymous"), ("Anonymous", "Anonymous"), False),
        (("", "000"), ("", "000"), False),
    ],
)
def test_only_an_own_id_and_no_other_name_prove_one_patient(first, second, same):
    assert same_patient(Identity(*first), Identity(*second)) is same


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"identity": Identity(date="2021-01-01")}, "backwards"),
        ({"timing": Timing(6, (-45, 75, 165, 270, 360, 450))}, "1:15, 2:45"),
        ({"timing": Timing(6, (-45, 90, 120, 150, 180, 210))}, "do not compare the slices"),
        ({"motion_corrected": True}, "Only the prior"),
        ({"acquisition": Acquisition(field_strength_t=3)}, "field strength"),
        ({"source": Source(digest="now")}, "is the current one"),
    ],
)
def test_what_could_pass_for_a_change_is_pointed_out(changes, words):
    prior = replace(small_phantom().exam, identity=Identity(date="2020-01-01"))
    current = replace(prior, identity=Identity(date="2020-06-01"), source=Source(digest="now"))
    assert cautions(current, prior, aligned=True) == ()
    assert words in " ".join(cautions(current, replace(prior, **changes), aligned=True))


TIMES = st.sets(st.integers(1, 900), min_size=1, max_size=12).map(lambda s: tuple(sorted(s)))


@given(TIMES, TIMES)
def test_common_times_lie_within_both_exams_whichever_came_first(first_s, second_s):
    start_s, end_s = max(first_s[0], second_s[0]), min(first_s[-1], second_s[-1])
    if start_s > end_s + 10:
        with pytest.raises(InputError, match="share no time"):
            common_times(first_s, second_s)
    else:
        found = common_times(first_s, second_s)
        assert found == common_times(second_s, first_s)
        assert start_s - 10 <= found[0] <= found[-1] <= end_s
        assert (np.diff(found) > 0).all()
