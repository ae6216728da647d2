"""How to reach the PACS, and where that is remembered."""

import re
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from kinemap.errors import InputError
from kinemap.io.filesystem.atomic import replacing
from kinemap.io.filesystem.user_folders import user_folder
from kinemap.io.formats.schema import Schema, same_fields

FORMAT_VERSION = 1
_AE_TITLE = re.compile(r"[ -\[\]-~]{1,16}")


@dataclass(frozen=True)
class Server:
    """`timeout_s` is how long the PACS may make no progress. Certificates and keys are PEM files.

    `authority_file` holds the certificates that may vouch for the PACS; empty means the system's.
    `own_port` is where Kinemap receives the images of a C-MOVE.
    """

    host: str
    port: int = 104
    ae_title: str = "PACS"
    own_ae_title: str = "KINEMAP"
    retrieval: Literal["C-GET", "C-MOVE"] = "C-GET"
    own_port: int = 11112
    timeout_s: float = 30.0
    tls: bool = False
    authority_file: str = ""
    certificate_file: str = ""
    key_file: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.:%-]+", self.host):
            raise InputError("Enter the host name or IP address of the PACS.")
        for title in (self.ae_title, self.own_ae_title):
            if not title.strip() or not _AE_TITLE.fullmatch(title):
                raise InputError("An AE title is 1 to 16 ASCII characters, with no backslash.")
        if not (0 < self.port < 65536 and 0 < self.own_port < 65536):
            raise InputError("A port is a number from 1 to 65535.")
        if self.tls and self.retrieval == "C-MOVE" and not self.certificate_file:
            raise InputError(
                "With TLS, C-MOVE needs a certificate for Kinemap, because the PACS connects "
                "back to it. Choose one, or use C-GET."
            )

    @property
    def label(self) -> str:
        return f"{self.ae_title} at {self.host}, port {self.port}"

    def tls_context(self, *, listening: bool = False) -> ssl.SSLContext:
        """TLS 1.2 or later that always verifies the PACS, whichever side opens the connection."""
        purpose = ssl.Purpose.CLIENT_AUTH if listening else ssl.Purpose.SERVER_AUTH
        try:
            context = ssl.create_default_context(purpose, cafile=self.authority_file or None)
            if listening and not self.authority_file:
                context.load_default_certs(purpose)
            if self.certificate_file:
                # An empty password keeps OpenSSL from asking for one on the terminal.
                context.load_cert_chain(self.certificate_file, self.key_file or None, password="")
        except OSError as error:
            raise InputError(
                "Cannot load the TLS certificates. They must be PEM files, and the key must "
                f"match and have no password ({error.strerror})."
            ) from error
        context.verify_mode = ssl.CERT_REQUIRED
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        return context


class _SavedServer(Schema, frozen=True):
    host: str
    port: int
    ae_title: str
    own_ae_title: str
    retrieval: Literal["C-GET", "C-MOVE"]
    own_port: int
    timeout_s: float
    tls: bool
    authority_file: str
    certificate_file: str
    key_file: str


class _SettingsFile(Schema, frozen=True, forbid_unknown_fields=False):
    """The server is decoded only once the version is known."""

    format_version: int
    server: msgspec.Raw


def load_server() -> Server | None:
    """The saved server, or None if none has been set up."""
    if not _settings_file().exists():
        return None
    try:
        saved = msgspec.json.decode(_settings_file().read_bytes(), type=_SettingsFile)
        if saved.format_version > FORMAT_VERSION:
            raise InputError("The PACS was set up by a newer Kinemap. Set it up again.")
        return same_fields(Server, msgspec.json.decode(saved.server, type=_SavedServer))
    except (OSError, msgspec.DecodeError) as error:
        raise InputError("The saved PACS settings cannot be read. Set it up again.") from error


def save_server(server: Server) -> None:
    fields = msgspec.Raw(msgspec.json.encode(same_fields(_SavedServer, server)))
    with replacing(_settings_file(), private=True) as draft:
        saved = msgspec.json.encode(_SettingsFile(FORMAT_VERSION, fields))
        draft.write_bytes(msgspec.json.format(saved))


def _settings_file() -> Path:
    return user_folder("settings") / "pacs.json"
