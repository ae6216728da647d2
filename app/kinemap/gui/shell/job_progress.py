"""The progress of jobs, in a status bar."""

from PySide6.QtCore import QElapsedTimer
from PySide6.QtWidgets import QProgressBar, QPushButton, QStatusBar

from kinemap.gui.state.jobs import Jobs
from kinemap.gui.widgets import plain_label, unfocused


class JobProgress:
    """Shows a stage, a bar and Cancel in a status bar, once a job has run long enough to notice."""

    def __init__(self, bar: QStatusBar, jobs: Jobs) -> None:
        self._jobs = jobs
        self._since = QElapsedTimer()
        self.stage = plain_label(muted=True)
        self.meter = QProgressBar(maximum=100, textVisible=False)
        self.meter.setFixedSize(140, 8)
        self.cancel = unfocused(QPushButton("Cancel"))
        self.cancel.clicked.connect(lambda: jobs.cancel_shown())
        bar.setMinimumHeight(self.cancel.sizeHint().height() + 6)
        for widget in (self.stage, self.meter, self.cancel):
            bar.addPermanentWidget(widget)
        jobs.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        progress = self._jobs.shown
        if progress is None:
            if not self._jobs.running():
                self._since.invalidate()
        else:
            if not self._since.isValid():
                self._since.start()
            self.stage.setText(f"{progress.stage} {progress.fraction:.0%}")
            self.meter.setValue(round(100 * progress.fraction))
        for widget in (self.stage, self.meter, self.cancel):
            widget.setVisible(progress is not None and self._since.hasExpired(80))
