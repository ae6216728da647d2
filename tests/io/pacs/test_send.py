import pytest
from pydicom import uid

from kinemap.errors import InputError
from kinemap.io.pacs.send import send
from kinemap.progress import finish
from tests.io.pacs.archive import Archive, image

OBJECTS = [image(1), image(2), image(3, SOPClassUID=uid.EncapsulatedPDFStorage)]


def test_objects_are_stored():
    archive = Archive([])
    with archive.running() as server:
        assert finish(send(server, OBJECTS)) == 3
    assert archive.stored == OBJECTS


def test_nothing_goes_if_a_kind_is_not_taken():
    archive = Archive([])
    with (
        archive.running(stores=[uid.MRImageStorage]) as server,
        pytest.raises(InputError, match=r"Encapsulated PDF.*0 of 3"),
    ):
        finish(send(server, OBJECTS))
    assert not archive.stored


@pytest.mark.parametrize("fault", ["Out of Resources", "has not answered"])
def test_a_failure_says_how_many_were_stored(fault):
    archive = Archive([])
    fail = archive.stall if "answered" in fault else lambda: 0xA700
    archive.store_status = lambda count: fail() if count == 2 else 0
    with (
        archive.running(timeout_s=2) as server,
        pytest.raises(InputError, match=f"{fault}.*2 of 3"),
    ):
        finish(send(server, OBJECTS))
