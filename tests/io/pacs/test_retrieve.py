import os
import socket
import ssl
import time

import psutil
import pytest
from pydicom import dcmread, uid

from kinemap.errors import InputError
from kinemap.io.filesystem.user_folders import user_folder
from kinemap.io.pacs.retrieve import retrieve
from kinemap.io.pacs.retrieved import KEEP_DAYS, clear_retrieved
from kinemap.io.pacs.search import find_series
from kinemap.progress import finish
from tests.io.pacs.archive import (
    SERVICES,
    STUDY,
    Archive,
    certificate,
    compress,
    hurry,
    image,
    tls_context,
)

both_ways = pytest.mark.parametrize("retrieval", ["C-GET", "C-MOVE"])


@pytest.fixture
def archive():
    return Archive(image(number, series) for series in (1, 2) for number in range(3))


def fetching(server):
    return retrieve(server, STUDY, finish(find_series(server, STUDY)))


def contents(folder):
    return [dcmread(path) for path in sorted(folder.iterdir())]


def nothing_is_kept():
    return not list(user_folder("retrieved").iterdir())


def listeners(port):
    open_now = psutil.Process().net_connections()
    return [one.laddr.ip for one in open_now if one.status == "LISTEN" and one.laddr.port == port]


@both_ways
def test_images_arrive_whole_and_private(archive, retrieval):
    seen = []
    with archive.running(retrieval=retrieval) as server:
        archive.before_image = lambda *_: seen.append(listeners(server.own_port))
        folder = finish(fetching(server))
        assert not listeners(server.own_port)
    assert seen == [["127.0.0.1"] if retrieval == "C-MOVE" else []] * 6
    assert contents(folder) == archive.images
    assert not any(path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()])


@both_ways
@pytest.mark.parametrize("syntax", [uid.HTJ2KLossless, uid.HTJ2K])
def test_compressed_images_arrive_as_they_are_kept(archive, retrieval, syntax):
    for one in archive.images:
        compress(one, syntax)
    with archive.running(retrieval=retrieval) as server:
        assert contents(finish(fetching(server))) == archive.images


def test_no_loss_is_offered_to_a_pacs_that_can_do_without(archive):
    offered = set()
    archive.before_image = lambda _, event: offered.update(
        *(one.transfer_syntax for one in event.assoc.requestor.requested_contexts)
    )
    with archive.running() as server:
        finish(fetching(server))
    assert uid.JPEG2000Lossless in offered and not offered & {uid.JPEG2000, uid.JPEGExtended12Bit}


@both_ways
def test_what_was_not_asked_for_is_refused(archive, retrieval):
    strays = [image(1, study="2.25.9"), image(1, series=7)]
    archive.outgoing = lambda images: [*strays, *images, images[0]]
    with archive.running(retrieval=retrieval) as server:
        assert contents(finish(fetching(server))) == archive.images


@both_ways
@pytest.mark.parametrize(
    "outgoing",
    [lambda images: images[:2], lambda images: [*images[:2], images[0]]],
    ids=["short", "repeated"],
)
def test_a_claim_of_success_is_not_believed(archive, retrieval, outgoing):
    archive.outgoing = outgoing
    with (
        archive.running(retrieval=retrieval) as server,
        pytest.raises(InputError, match="sent 2 of the 3 images of series 1"),
    ):
        finish(fetching(server))
    assert nothing_is_kept()


@both_ways
def test_an_object_that_is_no_image_may_stay_behind(archive, retrieval):
    archive.images[4].SOPClassUID = "2.25.77"
    with archive.running(retrieval=retrieval) as server:
        assert contents(finish(fetching(server))) == [*archive.images[:4], archive.images[5]]


@both_ways
def test_a_failed_image_is_noticed_without_a_count(archive, retrieval):
    archive.counts_images = False
    archive.images[4].SOPClassUID = "2.25.77"  # Which this archive cannot send.
    archive.images[4].Rows = 32
    with (
        archive.running(retrieval=retrieval) as server,
        pytest.raises(InputError, match="sent 2 of the 3 images of series 2"),
    ):
        finish(fetching(server))
    assert nothing_is_kept()


@both_ways
@pytest.mark.parametrize("fault", ["dropped the connection", "has not answered"])
def test_a_transfer_that_breaks_off_keeps_nothing(archive, retrieval, fault, monkeypatch):
    def misbehave(number, event):
        if number == 2 and "dropped" in fault:
            event.assoc.dul.socket.socket.shutdown(socket.SHUT_RDWR)
        elif number == 2:
            hurry(monkeypatch)
            archive.stall()

    archive.before_image = misbehave
    with archive.running(retrieval=retrieval) as server:
        with pytest.raises(InputError, match=fault):
            finish(fetching(server))
        assert not listeners(server.own_port)
    assert nothing_is_kept()


def test_repeating_one_image_for_ever_is_given_up(archive, monkeypatch):
    monkeypatch.setattr("kinemap.io.pacs.retrieve.MAX_UNWANTED", 3)
    archive.outgoing = lambda images: images[:1] * 60_000
    with archive.running() as server, pytest.raises(InputError, match="not asked for"):
        finish(fetching(server))


@both_ways
def test_cancelling_keeps_nothing(archive, retrieval):
    archive.before_image = lambda number, _: number == 2 and archive.stall()
    with archive.running(retrieval=retrieval) as server:
        steps = fetching(server)
        while (step := next(steps)).fraction < 0.3:
            pass
        assert step.stage == "Retrieving 6 images"
        steps.close()
        assert not listeners(server.own_port)
    assert nothing_is_kept()


def test_set_up_faults_say_what_to_do(archive):
    archive.knows_kinemap = False
    with archive.running(retrieval="C-MOVE") as server:
        with pytest.raises(InputError, match=r"destination unknown.*must know KINEMAP"):
            finish(fetching(server))
        with (
            socket.create_server((server.host, server.own_port)),
            pytest.raises(InputError, match="Another program"),
        ):
            finish(fetching(server))
    with (
        archive.running(services=SERVICES[:2]) as server,
        pytest.raises(InputError, match="does not offer C-GET; try C-MOVE"),
    ):
        finish(fetching(server))


def test_a_move_from_another_address_is_not_taken(archive):
    archive.move_options = {"bind_address": ("127.0.0.2", 0)}
    with (
        archive.running(retrieval="C-MOVE") as server,
        pytest.raises(InputError, match="its own address"),
    ):
        finish(fetching(server))


def test_a_move_over_tls_verifies_the_sender(archive, tmp_path):
    pacs, own, stranger = (certificate(tmp_path, name) for name in ("pacs", "own", "stranger"))
    files = {"authority_file": pacs[0], "certificate_file": own[0], "key_file": own[1]}
    with archive.running(tls_context(pacs), tls=True, retrieval="C-MOVE", **files) as server:

        def move_as(sender):
            context = tls_context(sender, own, ssl.PROTOCOL_TLS_CLIENT)
            archive.move_options = {"tls_args": (context, server.host)}
            return finish(fetching(server))

        with pytest.raises(InputError, match="sent 0 of the 3"):
            move_as(stranger)
        assert contents(move_as(pacs)) == archive.images


def test_retrieved_exams_expire(archive):
    with archive.running() as server:
        folder = finish(fetching(server))
        assert finish(fetching(server)) == folder
    clear_retrieved()
    assert len(contents(folder)) == 6
    os.utime(folder, (0, time.time() - KEEP_DAYS * 86_400 - 1))
    clear_retrieved()
    assert nothing_is_kept()
