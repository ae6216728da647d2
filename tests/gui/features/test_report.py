from kinemap.gui.features import report
from tests.workflow.test_report import pages


def test_both_forms_are_saved_from_the_menu(driver, monkeypatch, tmp_path):
    monkeypatch.setattr(report, "file_to_save", lambda *_: tmp_path / "report.pdf")
    driver.press("L")
    driver.click_at((-92, -52, 0))
    for text, named in (("Report", True), ("Anonymous report", False)):
        driver.trigger(text)
        _, lesion = pages(tmp_path / "report.pdf")
        assert "Lesion 1" in lesion and ("DEMO" in lesion) == named


def test_a_folder_that_cannot_be_written_gets_a_message(driver, monkeypatch, tmp_path):
    monkeypatch.setattr(report, "file_to_save", lambda *_: tmp_path / "absent" / "report.pdf")
    driver.trigger("Report")
    assert "absent" in driver.answer("OK")
