"""Saving the PDF report from the window."""

from functools import partial

from kinemap.gui.shell.window import Window
from kinemap.gui.widgets import file_to_save, saved_text


def install(window: Window) -> None:
    tip = "A PDF with a page for each lesion or, if none is marked, each leading candidate"
    window.add_action(
        "File/report", "&Report…", partial(_save, window, False), needs="map", tip=tip
    )
    tip = "The report without the patient's details, and without your names and notes"
    anonymous = partial(_save, window, True)
    window.add_action("File/report", "Anon&ymous report…", anonymous, needs="map", tip=tip)


def _save(window: Window, anonymous: bool) -> None:
    from kinemap.workflow.report import write_report

    path = file_to_save(window, "Save the report", "report.pdf", "PDF (*.pdf)")
    if path is not None and (case := window.state.ready) is not None:
        steps = write_report(path, case, anonymous=anonymous)
        window.jobs.start(f"write {path}", steps, lambda _: window.tell(saved_text(path)))
