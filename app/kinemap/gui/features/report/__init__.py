"""Saving the PDF report from the window."""

from functools import partial

from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import file_to_save


def install(window: Window, session: Session) -> None:
    tip = "A PDF with a page for each lesion or, if none is marked, each leading candidate"
    window.add_action(
        "File/report", "&Report…", partial(_save, window, session, False), needs="settled", tip=tip
    )
    tip = "The report without the patient's details, and without your names and notes"
    anonymous = partial(_save, window, session, True)
    window.add_action("File/report", "Anon&ymous report…", anonymous, needs="settled", tip=tip)


def _save(window: Window, session: Session, anonymous: bool) -> None:
    from kinemap.workflow.report import write_report

    case = session.state.settled
    if case and (path := file_to_save(window, "Save the report", "report.pdf", "PDF (*.pdf)")):
        session.exports.start(window, path, write_report(path, case, anonymous=anonymous))
