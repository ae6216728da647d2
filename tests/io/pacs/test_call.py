import socket
import time
from dataclasses import replace

import pytest

from kinemap.errors import InputError
from kinemap.io.filesystem.user_folders import user_folder
from kinemap.io.pacs.search import Query, echo, find_studies
from kinemap.io.pacs.server import Server, load_server, save_server
from kinemap.progress import finish
from tests.io.pacs.archive import (
    HOST,
    SERVICES,
    Archive,
    certificate,
    hurry,
    image,
    no_call_is_left,
    tls_context,
)


def test_a_server_that_is_down_is_named():
    with socket.socket() as reserved:
        reserved.bind((HOST, 0))
        with pytest.raises(InputError, match=r"Cannot reach the PACS \(PACS at 127.*refused"):
            finish(echo(Server(HOST, reserved.getsockname()[1])))


def test_an_unknown_host_is_named(monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror

    with socket.create_server((HOST, 0)) as own:
        monkeypatch.setattr(socket, "getaddrinfo", unknown)
        with pytest.raises(InputError, match="No computer called localhost"):
            finish(echo(Server("localhost", own.getsockname()[1])))


def test_a_refusal_gives_its_reason():
    with Archive([]).running() as server:
        finish(echo(server))
        with pytest.raises(InputError, match="refused the connection: Called AE title not recog"):
            finish(echo(replace(server, ae_title="OTHER")))


def test_a_missing_service_is_named():
    with (
        Archive([]).running(services=SERVICES[:1]) as server,
        pytest.raises(InputError, match="does not offer searching"),
    ):
        finish(find_studies(server, Query(name="T")))


def test_a_server_that_never_picks_up_is_given_up():
    with (
        socket.create_server((HOST, 0)) as silent,
        pytest.raises(InputError, match=r"not answered for 0.4 seconds"),
    ):
        finish(echo(Server(HOST, silent.getsockname()[1], timeout_s=0.4)))


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize("answer", [b"", b"\x02\x00\x00\x00\x01\x00half a message"])
def test_a_silent_server_is_given_up(answer, tls, monkeypatch):
    with socket.create_server((HOST, 0)) as silent:
        steps = echo(Server(HOST, silent.getsockname()[1], tls=tls))
        next(steps)
        with silent.accept()[0] as line:
            line.sendall(b"\x16\x03\x03\x01\x00" if tls and answer else answer)
            hurry(monkeypatch)
            with pytest.raises(InputError, match="not answered for 30 seconds"):
                finish(steps)
            assert no_call_is_left()


def test_cancelling_does_not_wait_for_the_timeout():
    with socket.create_server((HOST, 0)) as silent:
        steps = echo(Server(HOST, silent.getsockname()[1], timeout_s=600))
        next(steps)
        started = time.monotonic()
        steps.close()
        assert time.monotonic() - started < 60
        assert no_call_is_left()


def test_tls_verifies_the_server(tmp_path):
    pacs, stranger = certificate(tmp_path, "pacs"), certificate(tmp_path, "stranger")
    archive = Archive([image(1)])
    with archive.running(tls_context(pacs), tls=True, authority_file=pacs[0]) as server:
        for authority in (stranger[0], ""):
            with pytest.raises(InputError, match="cannot be trusted"):
                finish(find_studies(replace(server, authority_file=authority), Query(name="T")))
        with pytest.raises(InputError, match="whether it uses TLS"):
            finish(echo(replace(server, tls=False)))
        assert not archive.queries
        assert finish(find_studies(server, Query(name="T")))


def test_tls_checks_whom_the_certificate_is_for(tmp_path):
    other = certificate(tmp_path, "other", address="127.0.0.2")
    with (
        Archive([]).running(tls_context(other), tls=True, authority_file=other[0]) as server,
        pytest.raises(InputError, match=r"cannot be trusted.*mismatch"),
    ):
        finish(echo(server))


def test_a_server_may_ask_for_our_certificate(tmp_path):
    pacs, own = certificate(tmp_path, "pacs"), certificate(tmp_path, "own")
    with Archive([]).running(tls_context(pacs, own), tls=True, authority_file=pacs[0]) as server:
        with pytest.raises(InputError, match="wants a certificate"):
            finish(echo(server))
        with pytest.raises(InputError, match="key must match"):
            finish(echo(replace(server, certificate_file=own[0], key_file=pacs[1])))
        finish(echo(replace(server, certificate_file=own[0], key_file=own[1])))


@pytest.mark.parametrize(
    "fault",
    [
        {"host": ""},
        {"host": "two words"},
        {"port": 0},
        {"ae_title": " "},
        {"ae_title": "A\\B"},
        {"own_ae_title": "X" * 17},
        {"tls": True, "retrieval": "C-MOVE"},
    ],
)
def test_impossible_settings_are_refused(fault):
    with pytest.raises(InputError):
        Server(**{"host": HOST} | fault)


def test_settings_are_remembered():
    assert load_server() is None
    save_server(server := Server(HOST, 4242, retrieval="C-MOVE"))
    assert load_server() == server
    (user_folder("settings") / "pacs.json").write_text("[")
    with pytest.raises(InputError, match="Set it up again"):
        load_server()
