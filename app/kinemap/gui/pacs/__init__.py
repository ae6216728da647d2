"""File > Open from PACS, and results out as DICOM. pydicom loads only when a dialog opens."""

from kinemap.gui.window import Window
from kinemap.io.pacs.retrieved import clear_retrieved
from kinemap.progress import single_step


def install(window: Window) -> None:
    def search() -> None:
        from kinemap.gui.pacs.search_dialog import SearchDialog

        SearchDialog(window).start()

    def export(to_pacs: bool) -> None:
        from kinemap.gui.pacs.export_dialog import ExportDialog

        if (case := window.state.ready) is not None:
            ExportDialog(window, case, to_pacs).open()

    opening = window.add_action(
        "File/open", "Open from &PACS…", search, "Ctrl+Shift+F", needs="nothing"
    )
    window.welcome.add_button(opening)
    window.add_action("File/export", "&DICOM to a folder…", lambda: export(to_pacs=False))
    window.add_action("File/export", "&Send to PACS…", lambda: export(to_pacs=True))
    clearing = single_step("Clearing retrieved exams", clear_retrieved)
    window.jobs.start("clear retrieved", clearing, lambda _: None, quiet=True)
