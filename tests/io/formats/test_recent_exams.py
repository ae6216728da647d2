import os
from pathlib import Path

from kinemap.imaging.exam import Source
from kinemap.io.filesystem.user_folders import user_folder
from kinemap.io.formats import recent_exams
from tests.io.exam_files import opened, save_nifti


def test_the_latest_come_first_once_each(tmp_path):
    exams = [opened(save_nifti(tmp_path / f"{number}.nii")) for number in range(12)]
    for exam in (*exams, exams[5]):
        recent_exams.remember(exam)
    order = [5, 11, 10, 9, 8, 7, 6, 4, 3, 2]
    assert [recent.source for recent in recent_exams.recent_exams()] == [
        exams[n].source for n in order
    ]
    (file,) = user_folder("recent").iterdir()
    assert os.name == "nt" or file.stat().st_mode & 0o077 == 0
    file.write_text("[1")
    assert recent_exams.recent_exams() == []


def test_the_list_of_version_1_with_a_name_that_is_not_unicode():
    (user_folder("recent") / "exams.json").write_text(
        '{"version": 1, "exams": [{"label": "a", "paths": ["/M\\udcfcller"], "series": [3], '
        '"choice": "k1", "skipped": [2]}]}'
    )
    (recent,) = recent_exams.recent_exams()
    assert recent.source == Source((Path("/M\udcfcller"),), (3,), "k1", (2,))
