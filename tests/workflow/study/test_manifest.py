import openpyxl
import pytest

from kinemap.errors import InputError
from kinemap.workflow.study.manifest import read_manifest


def manifest(folder, text, encoding="utf-8"):
    (folder / "m.csv").write_text(text, encoding)
    return read_manifest(folder / "m.csv")


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


@pytest.mark.parametrize(
    "text",
    [
        'id,exam,mask,times,Größe\n007,a/e.nii,a/m.nii,"-60,90.5,300",1\n',
        "My study\n\n ID ;Exam;Mask;Times;Größe\n007;a\\e.nii;a\\m.nii;-60 90,5 300;1\n;;;;\n",
        "id;exam;mask;times;Größe\n007;a/e.nii;a/m.nii;-60,90.5,300;1\n",
        "id\texam\tmask\ttimes\tGröße\r\n007\ta/e.nii\ta/m.nii\t[-60, 90.5, 300]\t1\r\n",
        ",id,exam,mask,times,Größe\n0,007,a/e.nii,a/m.nii,'-60;90.5;300,1\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    exam, mask = touch(tmp_path, "a/e.nii", "a/m.nii")
    (row,) = manifest(tmp_path, text, encoding).rows
    assert (row.id, row.source.paths, row.mask) == ("007", (exam,), mask)
    assert (row.source.corrections.times_s, row.clinical) == ((-60, 90.5, 300), {"Größe": "1"})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("exam,mask\na,b\n", 'no column "id"'),
        ("id,age\na,3\n", 'no column "exam"'),
        ("id,exam\n", "from 1 to"),
        ("id,exam\n,a\n", "Row 2 of m.csv has no id"),
        ("id,exam,times\na,b,-60,90,300\n", "more cells than the header"),
        ("id,exam,times\na,b,soon\n", '"soon" for times'),
        ("id,exam,spacing\na,b,1 2\n", "not 3 numbers"),
        ("id,exam,pcr,PCR\na,b,1,0\n", 'two columns called "pcr"'),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        manifest(tmp_path, text)


@pytest.mark.parametrize(
    ("phase", "mask", "cell"),
    [
        ("images/P_1/p_1_000{}.nii.gz", "segmentations/expert/p_1.nii.gz", "images/P_1"),
        ("images/P_1/P_1_000{}.nii.gz", "segmentations/automatic/P_1.nii.gz", "images/P_1/*"),
        ("imagesTr/P_1_000{}.nrrd", "labelsTr/P_1.nrrd", "imagesTr/P_1"),
        ("dce/P_1_spy2_vis1_dce_aqc_{}.nii.gz", "mask/P_1_spy2_vis1_mask.nii.gz", "dce/P_1_*"),
        ("spt1_dce/P_1_spy1_vis1_acq{}.nii", "spy1_mask/P_1_spy1_vis1_mask.nii", "spt1_dce/P_1"),
    ],
)
def test_public_layouts_give_their_phases_and_masks(tmp_path, phase, mask, cell):
    *phases, own = touch(tmp_path, phase.format(0), phase.format(1), mask)
    touch(tmp_path, *(name.replace("_1", "_11") for name in (phase.format(0), mask)))
    book = openpyxl.Workbook()
    for row in (["patient_id", "pcr"], ["P_1", 1]):
        book.active.append(row)
    book.save(tmp_path / "clinical.xlsx")
    (by_id,) = read_manifest(tmp_path / "clinical.xlsx").rows
    assert (list(by_id.source.paths), by_id.mask, by_id.clinical) == (phases, own, {"pcr": "1"})
    assert manifest(tmp_path, f"id,exam\nx,{cell}\n").rows[0].mask == own


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        (["Yes", "no", "yes", "NA", ""], ["Yes", "no", "Yes", "", ""]),
        (["1.0", "0", "1", "?"], ["1", "0", "1", ""]),
        (["none", "some"], ["none", "some"]),
        (list("123456789"), ["up to 5"] * 5 + ["over 5"] * 4),
    ],
)
def test_groups(tmp_path, cells, groups):
    found = manifest(tmp_path, "id,exam,My Outcome\n" + "".join(f"a,b,{c}\n" for c in cells))
    assert found.groups("my outcome")[0] == groups
    with pytest.raises(InputError, match="It has My Outcome"):
        found.groups("age")
