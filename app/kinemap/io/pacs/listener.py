"""The port on which the images of a C-MOVE arrive. It is open only while that C-MOVE lasts."""

import socket
import socketserver
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext
from pynetdicom.transport import AssociationServer

from kinemap.errors import InputError
from kinemap.io.pacs.call import Call


@contextmanager
def listening(
    call: Call,
    association: Association,
    contexts: list[PresentationContext],
    on_store: evt.EventHandlerType,
) -> Iterator[None]:
    """Listen on the interface that `association` uses, to the PACS's own addresses alone."""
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

    entity = call.application()
    entity.require_called_aet = True
    entity.acse_timeout = server.timeout_s
    try:
        listener = entity.make_server(
            (association.requestor.address, server.own_port),
            contexts=contexts,
            evt_handlers=[*call.traffic_handlers(), on_store],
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
