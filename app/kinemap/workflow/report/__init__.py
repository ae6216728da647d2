"""The report of a case: its record, and the record as a PDF or as text."""

from pathlib import Path

from kinemap.drawing.primitives.figure import ensure_fonts
from kinemap.drawing.report.contents import report_pages
from kinemap.drawing.report.pages import as_pdf
from kinemap.imaging.case.case import Case
from kinemap.imaging.mip import subtraction_columns
from kinemap.imaging.reporting.record import Report
from kinemap.progress import Steps, span
from kinemap.workflow.export.service import export_file
from kinemap.workflow.follow_up.visits import FollowUp
from kinemap.workflow.report.composing import compose
from kinemap.workflow.report.facts import gather_facts


def make_report(
    case: Case, *, anonymous: bool = False, follow_up: FollowUp | None = None
) -> Steps[Report]:
    """The record from which every form of the report is made."""
    return compose(case, (yield from gather_facts(case, follow_up=follow_up)), anonymous)


def write_report(
    path: Path, case: Case, *, anonymous: bool = False, follow_up: FollowUp | None = None
) -> Steps[None]:
    """Export the report, as text if the name ends in .txt and else as a PDF.

    Unless it is `anonymous` it names the patient, and so is private.
    """

    def write(draft: Path) -> Steps[None]:
        report = yield from span(
            make_report(case, anonymous=anonymous, follow_up=follow_up), 0, 0.6
        )
        if path.suffix.lower() == ".txt":
            draft.write_text(report.text, encoding="utf-8")
        else:
            draft.write_bytes((yield from span(pdf_of(report), 0.6, 1)))

    exams = case.exam, *(each.exam for each in (follow_up.priors if follow_up else ()))
    inputs = [each for exam in exams for each in exam.source.paths]
    return export_file(path, write, inputs=inputs, private=not anonymous)


def report_pdf(case: Case, *, anonymous: bool = False) -> Steps[bytes]:
    report = yield from span(make_report(case, anonymous=anonymous), 0, 0.6)
    return (yield from span(pdf_of(report), 0.6, 1))


def pdf_of(report: Report) -> Steps[bytes]:
    ensure_fonts()
    projection = yield from span(subtraction_columns(report.case), 0, 0.2)
    return (yield from span(as_pdf(report_pages(report, projection)), 0.2, 1))
