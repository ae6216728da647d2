"""Saving the PDF report from the window."""

from functools import partial

from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import file_to_save, saved_text

_WRITE_JOB = JobKind("write")


def install(window: Window, session: Session) -> None:
    tip = "A PDF with a page for each lesion or, if none is marked, each leading candidate"
    window.add_action(
        "File/report", "&Report…", partial(_save, window, session, False), needs="map", tip=tip
    )
    tip = "The report without the patient's details, and without your names and notes"
    anonymous = partial(_save, window, session, True)
    window.add_action("File/report", "Anon&ymous report…", anonymous, needs="map", tip=tip)


def _save(window: Window, session: Session, anonymous: bool) -> None:
    from kinemap.workflow.report import write_report

    path = file_to_save(window, "Save the report", "report.pdf", "PDF (*.pdf)")
    if path is not None and (case := session.state.ready) is not None:
        steps = write_report(path, case, anonymous=anonymous)
        session.jobs.start(_WRITE_JOB.of(path), steps, lambda _: window.tell(saved_text(path)))
