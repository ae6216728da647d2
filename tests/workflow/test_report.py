import subprocess
from dataclasses import replace

import pytest

from kinemap.imaging.exam import Identity
from kinemap.imaging.lesions.lesion import BiradsEntries, Lesion
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.imaging.timing.phase_times import Timing
from kinemap.progress import finish
from kinemap.workflow.analysis import analyse_exam
from kinemap.workflow.report import write_report
from tests.cases import small_case, small_phantom
from tests.samples import program

WHO = Identity("Παπαδοπούλου^Ελένη", "ID-4711", "2031-05-17", "Series <i>SECRET</i>", "1.2.3.4711")
NAME, NOTE = "<b>Опухоль</b> =1+1 &amp;", "$x^2$ \\alpha %s {0}\n<img src=a> Größe"


def poppler(tool, *words):
    return subprocess.run([program(tool), *words], capture_output=True, check=True).stdout


def pages(path):
    text = poppler("pdftotext", "-layout", path, "-").decode()
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


def marked(who=WHO, name=NAME, note=NOTE):
    case, phantom = small_case(), small_phantom()
    reading = BiradsEntries("mass", "irregular", "spiculated", category="4 suspicious")
    cancer = replace(Lesion.from_mask(name, phantom.cancer), note=note, reading=reading)
    lesions = cancer, Lesion.from_mask("Other side", phantom.benign)
    return replace(case, exam=replace(case.exam, identity=who), lesions=lesions)


def report(path, case, **options):
    finish(write_report(path, case, **options))
    return path


def test_a_page_for_each_lesion_with_all_text_as_it_was_typed(tmp_path):
    case = marked()
    first, cancer, benign = pages(report(tmp_path / "report.pdf", case))
    for page in (first, cancer, benign):
        for words in ("Παπαδοπούλου Ελένη", "ID-4711", "2031-05-17", "<i>SECRET</i>", "research"):
            assert words in page
    for words in ("curve types", "1:30", "plateau within", "Motion was not corrected", "Version"):
        assert words in first
    volume = f"{case.lesions[0].volume_cc(case.exam.grid):.2f} cc"
    for words in (NAME, *NOTE.splitlines(), "Right", volume, "spiculated", "4 suspicious"):
        assert words in cancer
    for words in ("Left", "Axial", "Sagittal", "Coronal", "MIP", "Fingerprint", "% persistent"):
        assert words in benign


def test_the_anonymous_form_is_the_same_whoever_the_patient_is(tmp_path):
    named = report(tmp_path / "a.pdf", marked(), anonymous=True)
    blank = report(tmp_path / "b.pdf", marked(Identity(), "", ""), anonymous=True)
    assert poppler("pdftoppm", "-r", "50", named) == poppler("pdftoppm", "-r", "50", blank)
    assert pages(named) == pages(blank) and "spiculated" in pages(named)[1]
    around = named.read_bytes() + poppler("pdfinfo", named) + poppler("pdfinfo", "-meta", named)
    for secret in ("ID-4711", "SECRET", "2031-05", "Ελένη", "Опухоль", tmp_path.name):
        assert secret.encode() not in around and secret.encode("utf-16-be") not in around


def test_a_long_note_runs_on_and_nothing_of_it_is_lost(tmp_path):
    words = [f"word{number}." for number in range(400)]
    _, cancer, more, _ = pages(
        report(tmp_path / "r.pdf", marked(name="Mass", note=" ".join(words)))
    )
    assert "Mass, continued" in more
    assert all(word in cancer + more for word in words)


def test_with_no_lesion_it_shows_candidates_and_calls_them_that(tmp_path):
    first, *others = pages(report(tmp_path / "report.pdf", small_case()))
    assert "No lesion is marked" in first and len(others) == 3
    assert all("Candidate" in page and "not a diagnosis" in page for page in others)


def test_uncorrected_motion_and_doubts_about_the_files_are_on_the_first_page(tmp_path):
    exam = small_phantom().exam
    signal = exam.signal.copy()
    signal[-2:] = make_phantom(exam.grid, shift_mm=(6, 0, 0)).exam.signal[-2:]
    doubt = ("A phase may be missing.",)
    case = marked()
    case = replace(case, exam=replace(exam, signal=signal, notes=doubt, cautions=doubt))
    first = pages(report(tmp_path / "report.pdf", case))[0]
    assert "The patient moved" in first and first.count(doubt[0]) == 1


@pytest.mark.parametrize("odd", ["no times", "no orientation", "one slice", "no enhancement"])
def test_odd_exams_get_a_report_that_says_what_is_unknown(tmp_path, odd):
    exam = small_phantom().exam
    changes, words = {
        "no times": ({"timing": Timing(6, None)}, "FTV needs the phases' times"),
        "no orientation": ({"grid": replace(exam.grid, oriented=False)}, "Side unknown"),
        "no enhancement": ({"signal": exam.signal[[0] * 6]}, "does not rule out disease"),
        "one slice": ({}, "Axial"),
    }[odd]
    exam = replace(exam, **changes) if changes else make_phantom(phantom_grid((1, 224, 320))).exam
    assert words in " ".join(pages(report(tmp_path / "report.pdf", finish(analyse_exam(exam)))))


def test_cancelling_leaves_the_earlier_file(tmp_path):
    (tmp_path / "report.pdf").write_text("earlier")
    steps = write_report(tmp_path / "report.pdf", marked())
    next(step for step in steps if step.stage == "Drawing the report" and step.fraction > 0.75)
    steps.close()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
