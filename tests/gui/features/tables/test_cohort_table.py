from kinemap.gui.features.tables.window import TableWindow
from kinemap.progress import finish
from kinemap.workflow.batch.settings import CohortSettings
from kinemap.workflow.batch.workers import InThisProcess
from kinemap.workflow.cohort.run import run_cohort
from tests.workflow.cohort.making import make_exam


def test_a_cohorts_table_opens_with_no_question(empty, tmp_path):
    for number in range(6):
        make_exam(tmp_path / "exams", number, kind="nifti")
    (tmp_path / "exams/broken.nii").write_text("not an image")
    finish(run_cohort(tmp_path / "exams", tmp_path / "out", InThisProcess(), CohortSettings()))
    empty.features.files.open_paths([tmp_path / "out/cohort.csv"])
    (view,) = empty.window.findChildren(TableWindow)
    empty.wait_until(lambda: not view.jobs.running())
    assert not view.state.problem
    assert not empty.messages()
    dataset = view.state.shown.projected.placed.dataset
    assert dataset.rows.tolist() == list(range(6))
    features = {dataset.table.names[column] for column in dataset.features}
    assert {"candidate_volume_cc", "tile_rank_100"} <= features
