"""The port on which the images of a C-MOVE arrive. It is open only while that C-MOVE lasts."""

import socket
import socketserver
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from pydicom import uid
from pynetdicom import build_context, evt, register_uid
from pynetdicom.association import Association
from pynetdicom.service_class import ServiceClass, StorageServiceClass
from pynetdicom.sop_class import uid_to_service_class
from pynetdicom.transport import AssociationServer

from kinemap.errors import InputError
from kinemap.io.pacs.call import Call


@contextmanager
def listening(
    call: Call,
    association: Association,
    syntaxes: list[str],
    on_store: evt.EventHandlerType,
) -> Iterator[None]:
    """Listen on the interface that `association` uses, to the PACS's own addresses alone.

    Objects of any storage class are taken, in the first of `syntaxes` that the PACS proposes.
    """
    server = call.server
    allowed = {entry[4][0] for entry in socket.getaddrinfo(server.host, None)}
    tls = server.tls_context(listening=True) if server.tls else None

    class Listener(AssociationServer):
        if sys.platform == "win32":

            def server_bind(self) -> None:
                """Without pynetdicom's SO_REUSEADDR, by which Windows shares a port in use."""
                self.socket.settimeout(self.ae.network_timeout)
                self.socket.bind(self.server_address)

        def get_request(self) -> tuple[socket.socket, tuple[str, int]]:
            line, address = super().get_request()
            if address[0] not in allowed:
                line.close()
                raise ConnectionRefusedError  # socketserver goes on listening after an OSError.
            if tls is None:
                call.keep(line)
                return line, address
            secure = tls.wrap_socket(line, server_side=True, do_handshake_on_connect=False)
            call.keep(secure)
            try:
                secure.do_handshake()
            except OSError:
                secure.close()
                raise
            return secure, address

        def service_actions(self) -> None:
            """pynetdicom collects garbage here, which would destroy Qt objects on this thread."""

    def accept_storage(event: evt.Event) -> None:
        asked = {str(one.abstract_syntax) for one in event.assoc.requestor.requested_contexts}
        event.assoc.acceptor.supported_contexts = [
            build_context(kind, list(syntaxes)) for kind in asked if _is_storage(kind)
        ]

    entity = call.application()
    entity.require_called_aet = True
    entity.acse_timeout = server.timeout_s
    try:
        listener = entity.make_server(
            (association.requestor.address, server.own_port),
            contexts=[build_context(uid.MRImageStorage)],
            evt_handlers=[*call.traffic_handlers(), (evt.EVT_REQUESTED, accept_storage), on_store],
            server_class=cast(type[AssociationServer], Listener),
        )
    except OSError as error:
        raise InputError(
            f"Kinemap cannot receive images on port {server.own_port}: {error.strerror}. "
            "Another program may be using it."
        ) from error
    threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield
    except BaseException:
        call.hang_up()
        raise
    finally:
        socketserver.BaseServer.shutdown(listener)
        listener.server_close()


def _is_storage(sop_class: str) -> bool:
    """Whether it is a storage class. One that pynetdicom does not know is registered as such."""
    if uid_to_service_class(sop_class) is ServiceClass and uid.RE_VALID_UID.fullmatch(sop_class):
        register_uid(sop_class, f"Storage_{sop_class.replace('.', '_')}", StorageServiceClass)
    return uid_to_service_class(sop_class) is StorageServiceClass
