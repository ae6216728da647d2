import time

import pytest
from pydicom import uid

from kinemap.errors import InputError
from kinemap.io.pacs.send import Receipt, send
from kinemap.progress import finish
from tests.io.pacs.archive import Archive, hurry, image, no_call_is_left

OBJECTS = [image(1), image(2), image(3, SOPClassUID=uid.EncapsulatedPDFStorage)]


def test_objects_are_stored():
    archive = Archive([])
    with archive.running() as server:
        assert finish(send(server, OBJECTS)) == Receipt(3, {})
    assert archive.stored == OBJECTS


def test_a_warning_is_no_plain_success():
    archive = Archive([])
    archive.store_status = lambda count: 0xB000 if count else 0
    with archive.running() as server:
        receipt = finish(send(server, OBJECTS))
    assert "2 of the 3" in receipt.caution and "Coercion" in receipt.caution


def test_cancelling_between_objects_ends_the_call():
    archive = Archive([])
    with archive.running() as server:
        for delay_ms in range(8):
            archive.stored.clear()
            steps = send(server, OBJECTS * 1000)
            next(steps)
            while not archive.stored:
                next(steps)
            time.sleep(delay_ms / 1000)
            steps.close()
            assert no_call_is_left()


def test_nothing_goes_if_a_kind_is_not_taken():
    archive = Archive([])
    with (
        archive.running(stores=[uid.MRImageStorage]) as server,
        pytest.raises(InputError, match=r"Encapsulated PDF.*0 of 3"),
    ):
        finish(send(server, OBJECTS))
    assert not archive.stored


@pytest.mark.parametrize("fault", ["Out of Resources", "has not answered"])
def test_a_failure_says_how_many_were_stored(fault, monkeypatch):
    def fail():
        if "answered" in fault:
            hurry(monkeypatch)
            archive.stall()
        return 0xA700

    archive = Archive([])
    archive.store_status = lambda count: fail() if count == 2 else 0
    with (
        archive.running() as server,
        pytest.raises(InputError, match=f"{fault}.*2 of 3"),
    ):
        finish(send(server, OBJECTS))
