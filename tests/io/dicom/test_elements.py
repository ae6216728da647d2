"""The element walker against pydicom."""

import struct

import pydicom
import pytest
from pydicom import uid
from pydicom.datadict import keyword_for_tag

from kinemap.io.dicom import tags
from kinemap.io.dicom.elements import read_header
from tests.io.exam_files import dataset, enhanced, images, opened, save
from tests.samples import BREAST_EXAMS, sample

PUBLIC = {tag: attribute for tag, attribute in tags.ALL.items() if tag not in tags.PRIVATE}


def flattened(source):
    values = {}
    for element in source.elements():
        attribute = PUBLIC.get(element.tag)
        if attribute is None or attribute.code in (tags.FRAMES, tags.END):
            continue
        if attribute.code == tags.GROUP:
            for item in source[element.tag].value:
                values |= flattened(item)
        elif not (parsed := source[element.tag]).is_empty:
            parts = parsed.value if parsed.VM > 1 else [parsed.value]
            text = "\\".join(str(part).strip() for part in parts)
            values[attribute.name] = parts[0] if attribute.code else text
            if attribute.code == tags.BYTES:
                values |= as_text({attribute.name: struct.pack(f"<{len(parts)}L", *parts)})
    return values


def as_text(values):
    def plain(value):
        parts = value.decode("latin-1").strip("\0").split("\\")
        return "\\".join(part.strip() for part in parts)

    return {
        name: plain(value) if isinstance(value, bytes) else value
        for name, value in values.items()
        if not name.startswith(("Ge", "Philips"))
    }


def assert_agrees(path):
    ours, theirs = read_header(path), pydicom.dcmread(path)
    assert not ours.damaged
    assert as_text(ours.values) == flattened(theirs.file_meta) | flattened(theirs)
    frames = theirs.get("PerFrameFunctionalGroupsSequence", [])
    assert list(map(as_text, ours.frames)) == list(map(flattened, frames))
    assert path.read_bytes()[ours.pixels_at :][: ours.pixel_bytes] == theirs.PixelData


def test_the_tags_are_those_of_the_standard():
    assert {tag: keyword_for_tag(tag) for tag in PUBLIC} == {t: a.name for t, a in PUBLIC.items()}
    codes = {"H": "US", "L": "UL", "d": "FD"}
    for tag, attribute in PUBLIC.items():
        if attribute.code in codes:
            assert pydicom.datadict.dictionary_VR(tag) == codes[attribute.code]


@pytest.mark.parametrize("name", [*BREAST_EXAMS, "vendors"])
def test_real_files(name):
    files = {file.parent: file for file in sorted(sample(name).rglob("*.dcm"))}
    assert len(files) > 1
    for file in files.values():
        assert_agrees(file)


@pytest.mark.parametrize(
    "syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian]
)
@pytest.mark.parametrize("undefined", [False, True])
def test_long_headers_with_nested_decoys(tmp_path, syntax, undefined):
    image = enhanced(images())
    decoy = dataset(
        Rows=1, SeriesNumber=99, ReferencedImageSequence=[dataset(Columns=1), dataset()]
    )
    decoy.add_new("PixelData", "OW", bytes(8))
    image.IconImageSequence, image.ReferencedStudySequence = [decoy], []
    image.private_block(0x29, "Large", create=True).add_new(0x10, "OB", bytes(300_000))
    for element in image.iterall():
        if element.VR == "SQ":
            element.is_undefined_length = undefined
            for item in element.value:
                item.is_undefined_length_sequence_item = undefined
    assert_agrees(save([image], tmp_path, syntax)[0])


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        ("ISO_IR 100", "Müller^Zoë"),
        ("ISO_IR 192", "Παπαδοπούλου^李"),
        (["", "ISO 2022 IR 87"], "Yamada^Hanako=山田^花子"),
    ],
)
def test_names_in_their_character_set(tmp_path, character_set, name):
    save(images(SpecificCharacterSet=character_set, PatientName=name), tmp_path)
    assert opened(tmp_path).identity.patient_name == name
