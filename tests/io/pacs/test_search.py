import logging
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemap.errors import InputError
from kinemap.io.pacs import search
from kinemap.io.pacs.dynamic import likely_dynamic, worth_retrieving
from kinemap.io.pacs.search import Query, SeriesMatch, find_series, find_studies
from kinemap.progress import finish
from tests.io.pacs.archive import STUDY, Archive, image

OTHER = {"PatientID": "PX1", "AccessionNumber": "A12", "StudyDate": "20240301"}
IMAGES = [
    image(1, series=2),
    image(1),
    image(2),
    image(1, study="2.25.2", PatientName="Müller^Test=試験^花子", **OTHER),
]


def test_only_what_was_asked_for_is_listed(caplog):
    caplog.set_level(logging.DEBUG, "pynetdicom.association")
    cases = [
        (Query(patient_id="P_1"), ["P_1"]),
        (Query(patient_id="P%"), []),
        (Query(accession=" A1 "), ["P_1"]),
        (Query(name="test, ph"), ["P_1"]),
        (Query(name="muller"), ["PX1"]),
        (Query(name="試験"), ["PX1"]),
        (Query(dates=(date(2024, 2, 29), date(2024, 3, 1))), ["PX1", "P_1"]),
        (Query(dates=(date(2024, 3, 1), date(2024, 3, 1))), ["PX1"]),
    ]
    archive = Archive(IMAGES)
    with archive.running() as server:
        for query, ids in cases:
            assert [study.patient_id for study in finish(find_studies(server, query))] == ids
        series = finish(find_series(server, STUDY))
    assert [(one.number, one.images) for one in series] == [(1, 2), (2, 1)]
    assert archive.queries[3].PatientName == "test*^ph*"
    assert archive.queries[5].PatientName == "試験*"
    assert archive.queries[6].StudyDate == "20240229-20240301"
    assert "Phantom" not in caplog.text


@pytest.mark.parametrize("field", ["name", "patient_id", "accession"])
@pytest.mark.parametrize("text", ["*", "A?", "A\\B", "", "  ", "A\0", "A" * 65])
def test_text_that_would_match_more_than_itself_is_refused(field, text):
    with pytest.raises(InputError):
        Query(**{field: text}).keys()


@given(st.text("aé试 ,^=*?", max_size=5))
def test_a_name_search_always_holds_a_letter(name):
    try:
        key = Query(name=name).keys()["PatientName"]
    except InputError:
        return
    assert key.strip("*^ ")
    assert "?" not in key


@pytest.mark.parametrize(
    ("asked", "answered", "listed"),
    [
        ("Wałęsa, A", "Wasa^Anna", True),
        ("Wałęsa", "WA??SA^Anna", True),
        ("Wałęsa", "Walesa^Anna", True),
        ("Müller", "M?ller", True),
        ("Иванова", "^", True),
        ("Иванова", "Smith^Jane", False),
        ("Иванова", "Петрова", False),
        ("Wałęsa, B", "Wasa^Anna", False),
        ("Müller", "Miller", False),
        ("%", "^", False),
    ],
)
def test_a_name_that_the_answer_cannot_spell(asked, answered, listed):
    assert Query(name=asked).accepts(search.StudyMatch("1", answered, *[""] * 6)) == listed


def test_too_many_matches_are_not_shown_as_all(monkeypatch):
    monkeypatch.setattr(search, "MAX_MATCHES", 1)
    with Archive(IMAGES).running() as server, pytest.raises(InputError, match="Narrow"):
        finish(find_studies(server, Query(name="T")))


def test_a_search_that_fails_halfway_is_not_shown_as_whole():
    class Overloaded(Archive):
        def find(self, event):
            yield next(super().find(event))
            yield 0xA700, None

    with Overloaded(IMAGES).running() as server, pytest.raises(InputError, match="A700"):
        finish(find_studies(server, Query(name="T")))


def test_no_possible_phase_is_left_behind():
    kept = ["t1_fl3d_tra", "dyn_t2", "Ax VIBRANT pre", "Ph1/Ax 3D", "", "post with sub", "Serie 7"]
    left = ["3-plane LOC", "t2_tirm_tra", "ep2d_diff", "t1_fl3d_tra_SUB_MIP", "Ph1/Ax 3D: SER"]
    study = [SeriesMatch(str(n), n, name, "MR", 9) for n, name in enumerate(kept + left)]
    study.append(SeriesMatch("seg", 99, "dyn", "SEG", 1))
    assert [one.description for one in likely_dynamic(study)] == kept


def test_t2_and_diffusion_are_retrieved_with_a_dynamic_series_only():
    names = ["t2_tirm_tra", "ep2d_diff_ADC", "t1_fl3d_tra", "3-plane LOC", "t1_fl3d_tra_SUB"]
    study = [SeriesMatch(str(n), n, name, "MR", 9) for n, name in enumerate(names)]
    assert worth_retrieving(study) == study[:3]
    assert worth_retrieving(study[:2]) == []
