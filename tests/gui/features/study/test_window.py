import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

import kinemap
from kinemap.gui.features.study.window import StudyWindow
from tests.workflow.study.making import make_study


def test_a_tile_lists_the_patients_and_a_patient_opens_with_its_voxels_lit(driver, qtbot, tmp_path):
    manifest = make_study(tmp_path, patients=4)
    done = kinemap.cohort(manifest, out=tmp_path / "out", compare="kind", size=(4, 4))
    driver.features.files.open_paths([done.out])
    (window,) = (w for w in QApplication.topLevelWidgets() if isinstance(w, StudyWindow))
    qtbot.waitExposed(window)
    assert window.patients.topLevelItemCount() == 4
    found = window._contrast
    tile = int(np.argmax(found.group_percent - found.reference_percent))
    place = window.lattice.tile_layout().rect(tile)
    colour = (
        window.lattice.grab().toImage().pixelColor(place.bottomLeft().toPoint() + QPoint(3, -3))
    )
    assert colour.red() > 2 * colour.blue()
    qtbot.mouseClick(window.lattice, Qt.MouseButton.LeftButton, pos=place.center().toPoint())
    first = window.patients.topLevelItem(0)
    assert first.text(1) == "malignant" and "have these curves" in window.heading.text()
    centre = window.patients.visualItemRect(first).center()
    qtbot.mouseClick(window.patients.viewport(), Qt.MouseButton.LeftButton, pos=centre)
    driver.settle()
    state, row = driver.session.state, done.table.set_index("id").loc[first.text(0)]
    assert state.case.exam.source.paths[0].parent.name == f"Zzyzx {int(first.text(0)[1:])}"
    assert abs(100 * state.selection.mask.sum() / row.voxels - float(first.text(3))) < 0.1
