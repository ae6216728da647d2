"""Setting up the PACS, and testing it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QGroupBox,
    QHBoxLayout,
    QLineEdit,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from kinemap.errors import InputError
from kinemap.gui.features.pacs.job_dialog import JobDialog, Role
from kinemap.gui.widgets import file_to_open, plain_label
from kinemap.io.pacs.search import echo
from kinemap.io.pacs.server import Server, load_server, save_server


def with_server(dialog: JobDialog, use: Callable[[Server], object]) -> None:
    """Call `use` with the saved server; if there is none, once the user has set one up."""
    if (server := load_server()) is not None:
        use(server)
    else:
        ServerDialog(dialog, use).open()


class ServerDialog(JobDialog):
    def __init__(self, parent: QWidget, on_saved: Callable[[Server], object]) -> None:
        super().__init__(parent, "PACS server")
        self._on_saved = on_saved
        saved = None
        with suppress(InputError):  # This is the place to mend unreadable settings.
            saved = load_server()
        shown = saved or Server
        self.host = QLineEdit(saved.host if saved else "", placeholderText="Name or IP address")
        self.port = QSpinBox(minimum=1, maximum=65535, value=shown.port)
        self.ae_title = QLineEdit(shown.ae_title, maxLength=16)
        self.own_ae_title = QLineEdit(shown.own_ae_title, maxLength=16)
        self.retrieval = QComboBox()
        self.retrieval.addItems(["C-GET", "C-MOVE"])
        self.retrieval.setCurrentText(shown.retrieval)
        self.own_port = QSpinBox(minimum=1, maximum=65535, value=shown.own_port)
        self.timeout_s = QSpinBox(
            minimum=1, maximum=3600, value=round(shown.timeout_s), suffix=" s"
        )
        self.tls = QGroupBox("Encrypt with TLS, and verify the server", checkable=True)
        self.tls.setChecked(shown.tls)
        self.authority = QLineEdit(shown.authority_file, placeholderText="This computer's own list")
        self.certificate = QLineEdit(
            shown.certificate_file, placeholderText="If the PACS wants one"
        )
        self.key = QLineEdit(shown.key_file, placeholderText="If not in the certificate's file")

        form = QFormLayout()
        form.addRow("&Host", self.host)
        form.addRow("&Port", self.port)
        form.addRow("Its &AE title", self.ae_title)
        form.addRow("&Kinemap's AE title", self.own_ae_title)
        form.addRow("&Retrieve by", self.retrieval)
        form.addRow("Kinemap's port, for C-&MOVE", self.own_port)
        form.addRow("&Give up after a silence of", self.timeout_s)
        files = QFormLayout(self.tls)
        files.addRow("Certificate authority", self._with_browser(self.authority))
        files.addRow("Kinemap's certificate", self._with_browser(self.certificate))
        files.addRow("Its private key", self._with_browser(self.key))
        contents = QVBoxLayout()
        contents.addWidget(plain_label("Your PACS administrator knows these values.", muted=True))
        contents.addLayout(form)
        contents.addWidget(self.tls)
        self.lay_out(contents)
        self.setMinimumWidth(520)
        self.message.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.test = self.button("&Test", self._test, Role.ActionRole)
        self.save = self.button("&Save", self._save, Role.AcceptRole)
        self.save.setDefault(True)
        self.retrieval.currentTextChanged.connect(self._refresh)
        self._refresh()

    def server(self) -> Server:
        retrieval: Any = self.retrieval.currentText()
        return Server(
            self.host.text().strip(),
            self.port.value(),
            self.ae_title.text().strip(),
            self.own_ae_title.text().strip(),
            retrieval,
            self.own_port.value(),
            self.timeout_s.value(),
            self.tls.isChecked(),
            *(field.text().strip() for field in (self.authority, self.certificate, self.key)),
        )

    def _refresh(self) -> None:
        self.own_port.setEnabled(self.retrieval.currentText() == "C-MOVE")

    def _with_browser(self, field: QLineEdit) -> QHBoxLayout:
        def browse() -> None:
            kinds = "PEM files (*.pem *.crt *.cer *.key);;All files (*)"
            if path := file_to_open(self, "Choose a PEM file", kinds):
                field.setText(str(path))

        row = QHBoxLayout()
        row.addWidget(field, 1)
        row.addWidget(self.button("Choose…", browse))
        return row

    def _test(self) -> None:
        server = self.server()
        how = "Its certificate is trusted." if server.tls else "The connection is not encrypted."
        self.start_job(echo(server), lambda _: self.say(f"{server.label} answers. {how}"))

    def _save(self) -> None:
        save_server(server := self.server())
        self.accept()
        self._on_saved(server)
