"""One association with the PACS, as a job that ends in bounded time and can be cancelled.

pynetdicom blocks, waits for ever on half a message, and only logs why a connection failed. So it
runs on a thread, over sockets that we keep: to cancel, or to give up on a stall, we shut them.
"""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

from pydicom import Dataset
from pynetdicom import AE, _config, evt
from pynetdicom.association import Association
from pynetdicom.pdu import A_ASSOCIATE_RJ
from pynetdicom.pdu_primitives import SCP_SCU_RoleSelectionNegotiation
from pynetdicom.presentation import PresentationContext

from kinemap.errors import InputError
from kinemap.io.pacs.server import Server
from kinemap.progress import Progress, Steps

T = TypeVar("T")

# By default pynetdicom logs queries and their answers, which name patients.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False

MAX_PDU_BYTES = 131_072
_PAYLOAD_BYTES = 1024
"""A shorter message is no progress in itself: a stalled PACS may say "pending" for ever."""
_NO_MESSAGE = (None, None)
"""In pynetdicom's queue of messages, this says that the connection has gone."""


class _Socket(socket.socket):
    failure: OSError | None = None

    def connect(self, address: Any) -> None:
        try:
            super().connect(address)
        except OSError as error:
            self.failure = error
            raise


class _TlsSocket(_Socket, ssl.SSLSocket):
    pass


class Call:
    """What the talking thread and the waiting job share."""

    def __init__(self, server: Server, stage: str) -> None:
        self.server = server
        self.progress = Progress(stage, 0.0)
        self.advanced_at = time.monotonic()
        self._sockets: list[socket.socket] = []
        self._association: Association | None = None
        self._ended = False
        self._tls = server.tls_context() if server.tls else None
        self._rejection = ""

    def advance(self, stage: str, fraction: float) -> None:
        self.progress = Progress(stage, fraction)
        self.advanced_at = time.monotonic()

    def run(self, talk: Callable[[], T]) -> Steps[T]:
        """Wait for `talk`, for as long as it makes progress."""
        outcome: Future[T] = Future()

        def work() -> None:
            try:
                outcome.set_result(talk())
            except BaseException as error:
                outcome.set_exception(error)
            finally:
                for line in self._sockets:
                    line.close()

        thread = threading.Thread(target=work, name="kinemap-pacs", daemon=True)
        thread.start()
        try:
            while not wait([outcome], 0.05).done:
                if time.monotonic() - self.advanced_at > self.server.timeout_s:
                    raise InputError(
                        f"The PACS ({self.server.label}) has not answered for "
                        f"{self.server.timeout_s:g} seconds. Try again, or allow it more time in "
                        "the server's settings."
                    )
                yield self.progress
            return outcome.result()
        finally:
            self.hang_up()
            thread.join(2.0)  # Only a name lookup, which nothing can interrupt, takes longer.

    def keep(self, line: socket.socket) -> None:
        """Make a socket one of those that `hang_up` shuts."""
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._sockets.append(line)
        if self._ended:
            line.close()

    def hang_up(self) -> None:
        self._ended = True
        for line in self._sockets:
            with suppress(OSError):
                # SSLSocket's own shutdown would take TLS away from under the thread that uses it.
                socket.socket.shutdown(line, socket.SHUT_RDWR)
        if self._association is not None:
            self._association.dimse.msg_queue.put(_NO_MESSAGE)

    def application(self) -> AE:
        """Kinemap as a DICOM node, with no timeouts of its own: `run` keeps the time."""
        entity = AE(self.server.own_ae_title)
        entity.acse_timeout = entity.dimse_timeout = entity.network_timeout = None
        entity.connection_timeout = self.server.timeout_s
        entity.maximum_pdu_size = MAX_PDU_BYTES
        return entity

    def traffic_handlers(self) -> list[evt.EventHandlerType]:
        return [(evt.EVT_DATA_RECV, self._traffic), (evt.EVT_DATA_SENT, self._traffic)]

    @contextmanager
    def association(
        self,
        purpose: str,
        contexts: list[PresentationContext],
        roles: Sequence[SCP_SCU_RoleSelectionNegotiation] = (),
        handlers: Sequence[evt.EventHandlerType] = (),
    ) -> Iterator[Association]:
        """An association on which the first of `contexts`, needed for `purpose`, is accepted."""
        server = self.server
        try:
            association = self.application().associate(
                server.host,
                server.port,
                contexts,
                server.ae_title,
                MAX_PDU_BYTES,
                list(roles),
                tls_args=(cast(ssl.SSLContext, self), server.host),
                evt_handlers=[*self.traffic_handlers(), (evt.EVT_PDU_RECV, self._pdu), *handlers],
            )
        except (socket.gaierror, UnicodeError) as error:
            raise InputError(f"No computer called {server.host} was found.") from error
        self._association = association
        _keep_answers_for_the_asker(association)
        try:
            accepted = {context.abstract_syntax for context in association.accepted_contexts}
            if not accepted and not association.rejected_contexts:
                raise InputError(self._why_not_connected())
            if contexts[0].abstract_syntax not in accepted:
                raise InputError(f"The PACS ({server.label}) does not offer {purpose}.")
            try:
                yield association
            except RuntimeError as error:  # How pynetdicom says that the association has gone.
                raise self.dropped() from error
            # Our work is done, so a PACS that will not say goodbye is not worth a long wait.
            association.acse_timeout = min(1.0, server.timeout_s / 4)
            association.release()
        finally:
            self.hang_up()

    def status(self, response: Dataset) -> int:
        """The status of a response. pynetdicom gives an empty one for a lost connection."""
        if "Status" not in response:
            raise self.dropped()
        return int(response.Status)

    def dropped(self) -> InputError:
        return InputError(f"The PACS ({self.server.label}) dropped the connection. Try again.")

    def wrap_socket(self, fresh: socket.socket, **options: Any) -> socket.socket:
        """Stand in for an SSLContext, which is how pynetdicom lets us supply its socket."""
        if self._tls is None:
            line: socket.socket = _Socket(fileno=fresh.detach())
        else:
            self._tls.sslsocket_class = _TlsSocket
            line = self._tls.wrap_socket(fresh, **options)
        self.keep(line)
        return line

    def _traffic(self, event: evt.Event) -> None:
        if len(cast(Any, event).data) >= _PAYLOAD_BYTES:
            self.advanced_at = time.monotonic()

    def _pdu(self, event: evt.Event) -> None:
        if isinstance(pdu := cast(Any, event).pdu, A_ASSOCIATE_RJ):
            self._rejection = pdu.reason_str

    def _why_not_connected(self) -> str:
        server = self.server
        failure = cast(_Socket, self._sockets[0]).failure
        if self._rejection:
            return (
                f"The PACS ({server.label}) refused the connection: {self._rejection}. Check both "
                f"AE titles, and ask its administrator to allow {server.own_ae_title}."
            )
        if isinstance(failure, ssl.SSLCertVerificationError):
            return (
                f"The certificate of the PACS ({server.label}) cannot be trusted, so nothing was "
                f"sent: {failure.verify_message.rstrip('.')}. Check the host name and the "
                "certificate authority."
            )
        if failure is None or isinstance(failure, ssl.SSLError | ConnectionResetError):
            return (
                f"The PACS ({server.label}) closed the connection at once. Check the port, "
                "whether it uses TLS, and whether it wants a certificate from Kinemap."
            )
        return (
            f"Cannot reach the PACS ({server.label}): {failure.strerror or failure}. Check the "
            "host and port, and that the PACS is running."
        )


def _keep_answers_for_the_asker(association: Association) -> None:
    """Between requests pynetdicom's own thread polls the queue of messages. In a race it takes the
    next answer, or the news of a lost connection, and the request then waits for ever."""
    take = association.dimse.get_msg
    cast(Any, association.dimse).get_msg = lambda block=False: take(True) if block else _NO_MESSAGE


def refusal(response: Dataset, meanings: dict[int, tuple[str, str]]) -> str:
    """Why a request failed: the standard's words for its status, and any of the PACS's own."""
    meaning = meanings.get(response.Status, ("", ""))[1]
    parts = (meaning, response.get("ErrorComment"), f"status {response.Status:04X}")
    return ", ".join(str(part) for part in parts if part)
