import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QImage
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from kinemap.cli import main
from kinemap.learning.projection.deterministic import METHODS
from tests.io.tables.forms import VALUES, changed, grid, save, text
from tests.learning.projection.projection_accuracy import left_out_percent, picture, standardised
from tests.samples import sample

VERSION_1 = Path(__file__).with_name("version-1.kprojection")


@pytest.fixture
def project(tmp_path, capsys):
    """Run the command, and give its summary or, if it exits with 2, its message."""

    def run(*words):
        code = main(["project", *map(str, words), "--out", str(tmp_path / "out"), "--json"])
        output = capsys.readouterr()
        assert code in (0, 2)
        return output.err if code else json.loads(output.out)

    return run


@pytest.fixture
def written(tmp_path):
    def read(name="projection.csv"):
        with (tmp_path / "out" / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return read


def points(rows, axes="xy"):
    return np.array([[row[axis] for axis in axes] for row in rows], float)


def test_wine_as_it_is_published(project, written, tmp_path):
    summary = project(sample("wine") / "wine.data")
    rows, classes = standardised("wine")
    assert summary == json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (summary["rows"], summary["features"], summary["classes"]) == (178, 13, 3)
    assert list(summary["knn_accuracy_by_method_percent"]) == list(METHODS)
    assert [int(row["label"]) - 1 for row in written()] == classes.tolist()
    assert summary["knn_accuracy_percent"] == round(left_out_percent(points(written()), classes), 2)
    assert summary["knn_accuracy_percent"] >= 95
    assert points(written()) == pytest.approx(picture(rows, 0), abs=0.3)
    assert QImage(str(tmp_path / "out" / "projection.png")).width() > 1000


def test_arcene_with_blind_rows_and_classes_in_their_own_files(project, written):
    train, valid = (sample("arcene") / f"arcene_{part}" for part in ("train", "valid"))
    summary = project(
        f"{train}.data",
        f"--labels={train}.labels",
        f"--test={valid}.data",
        f"--test-labels={valid}.labels",
    )
    assert (summary["rows"], summary["features"], summary["test_rows"]) == (100, 10_000, 100)
    assert summary["test_accuracy_percent"] >= 65
    assert {row["label"] for row in written("test_projection.csv")} == {"-1", "1"}


def test_three_principal_axes_of_standardised_columns(project, written, tmp_path):
    project(save(tmp_path, text()), "--method", "pca", "--dims", 3)
    expected = PCA(3).fit_transform(scale(VALUES))
    assert np.abs(points(written(), "xyz")) == pytest.approx(np.abs(expected), abs=1e-4)
    weights = points(written("features.csv"), "xyz")
    assert scale(VALUES) @ weights == pytest.approx(points(written(), "xyz"), abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_projection_places_rows_where_they_were(method, project, written, tmp_path):
    saved = tmp_path / "saved.kprojection"
    options = ("--method", method, "--normalise", "--transform", "log", "--save", saved)
    project(save(tmp_path, text()), *options)
    before = points(written())
    few_and_reordered = text([row[::-1] for row in grid()[:3]])
    assert project(save(tmp_path, few_and_reordered), "--apply", saved)["method"] == method
    assert points(written()) == pytest.approx(before[:2], abs=1e-5)
    assert "P00" not in saved.read_text()


def test_names_that_differ_in_letter_case_alone_are_not_mixed_up(project, written, tmp_path):
    rows = [["t", "T", "a", "b"], *VALUES]
    test = save(tmp_path, text([row[::-1] for row in rows]), "test.csv")
    project(save(tmp_path, text(rows)), "--test", test)
    assert points(written("test_projection.csv")) == pytest.approx(points(written()), abs=1e-5)


def test_test_classes_that_are_spelt_otherwise_are_named(project, tmp_path):
    test = save(tmp_path, text().replace("benign", "B"), "test.csv")
    (note,) = project(save(tmp_path, text()), "--test", test)["notes"]
    assert note.endswith('count as wrong: "B".')


def replicated_noise(heading, name="P{}".format):
    random = np.random.default_rng(0)
    patients = np.arange(160) // 4
    values = random.standard_normal((40, 8))[patients] + random.normal(0, 0.01, (160, 8))
    rows = [[name(at), "xy"[at % 2], *row] for at, row in zip(patients, values, strict=True)]
    return text([[heading, "class", *"abcdefgh"], *rows])


@pytest.mark.parametrize(
    ("heading", "name"), [("PatientID", int), ("id", int), ("Image", "{}.nii".format)]
)
def test_a_repeating_id_groups_its_rows_unasked(heading, name, project, tmp_path):
    table = save(tmp_path, replicated_noise(heading, name))
    summary = project(table)
    low, high = summary["knn_accuracy_interval_percent"]
    assert summary["group"] == heading and low < summary["chance_percent"] == 50 < high
    assert summary["balanced_accuracy_percent"] == summary["knn_accuracy_percent"]
    assert project(table, "--group", "")["knn_accuracy_percent"] > 90


def test_sites_batches_and_dates_are_no_replicates(project, tmp_path):
    rows = [
        [*row, f"site {at % 3}", at % 6, f"2024-01-0{at % 7 + 1}"] for at, row in enumerate(grid())
    ]
    rows[0][-3:] = "site_id", "batch", "date"
    assert project(save(tmp_path, text(rows)))["group"] is None


def radiomics():
    names = ["Label", "diagnostics_Image-original_Mean", "diagnostics_Image-original_Size"]
    names += ["original_a", "original_b", "wavelet-LL_a", "wavelet-LH_a"]
    values = np.random.default_rng(0).random((30, 5))
    rows = [[f"P{at}", 1, row[0], f"({at % 2} 9)", *row[1:]] for at, row in enumerate(values)]
    return [["Patient", *names], *rows]


def test_the_diagnostics_of_pyradiomics_are_neither_features_nor_classes(project, tmp_path):
    rows = [[row[0], *row[2:]] for row in radiomics()]
    summary = project(save(tmp_path, text(rows)))
    assert (summary["features"], summary["label"]) == (4, None)
    rows = [[*row, at % 2 if at else "outcome"] for at, row in enumerate(radiomics())]
    assert project(save(tmp_path, text(rows)))["label"] == "outcome"


def test_columns_are_ignored_by_pattern(project, tmp_path):
    table = save(tmp_path, text(radiomics()))
    assert project(table, "--ignore", "Wavelet*")["features"] == 2
    assert 'matches "log*"' in project(table, "--ignore", "log*")


def test_the_label_may_be_any_column_of_a_clinical_sheet(project, written, tmp_path):
    table = save(tmp_path, text(radiomics()))
    people = [[900 + at, f"P{at}", 30 + at, at % 2, f"{at},5"] for at in reversed(range(40))]
    rows = [["Trial A"], ["MRN", "Code", "Age", "pCR", "Months"], *people]
    sheet = save(tmp_path, "".join(";".join(map(str, row)) + "\n" for row in rows), "sheet.csv")
    assert '"Age", "pCR"' in project(table, "--labels", sheet)
    assert project(table, "--labels", sheet, "--label", "pcr")["classes"] == 2
    assert [row["pcr"] for row in written()] == ["0", "1"] * 15
    for continuous in ("Age", "Months"):
        summary = project(table, "--labels", sheet, "--label", continuous)
        assert (summary["label"], summary["classes"]) == (continuous, None)
    assert 'no column "grade"' in project(table, "--labels", sheet, "--label", "grade")


@pytest.mark.parametrize(
    ("target", "classes"), [(np.arange(90) / 7, None), (np.arange(90) % 30, 30)]
)
def test_a_continuous_target_is_a_colour_scale(target, classes, project, written, tmp_path):
    values = np.column_stack([np.random.default_rng(0).random((90, 3)), target])
    table = save(tmp_path, text([[*"abc", "target"], *values]))
    summary = project(table, "--test", table)
    assert (summary["features"], summary["classes"]) == (3, classes)
    assert (summary["knn_accuracy_percent"] is None) == (classes is None)
    assert [float(row["target"]) for row in written()] == pytest.approx(target)


def test_the_first_format_still_opens(project, written, tmp_path):
    project(save(tmp_path, "b,a\n14,3\n10,1\n"), "--apply", VERSION_1)
    assert points(written()) == pytest.approx(np.array([[2, -1], [0, 0]]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Update Kinemap"),
        ({"format": "kinemap-scale"}, "not a Kinemap projection"),
        ({"spread": [0, 1]}, "damaged"),
        ({"axes": [[1]]}, "damaged"),
        ({"features": ["a", "c"]}, 'no column "c"'),
    ],
)
def test_a_saved_projection_that_cannot_serve_is_refused(change, message, project, tmp_path):
    saved = save(tmp_path, json.dumps(json.loads(VERSION_1.read_text()) | change), "p.kprojection")
    assert message in project(save(tmp_path, "a,b\n1,2\n"), "--apply", saved)


def test_no_row_is_dropped_and_a_constant_column_changes_nothing(project, written, tmp_path):
    project(save(tmp_path, text()))
    before = points(written())
    rows = [[*row, "field" if at == 0 else 1.5] for at, row in enumerate(grid())]
    summary = project(save(tmp_path, text([*rows, ["P99", "", "", "", "", "benign", ""]])))
    *placed, last = written()
    assert (summary["rows"], summary["rows_placed"], last["ID"], last["x"]) == (19, 18, "P99", "")
    assert last["note"].startswith("Not placed")
    assert "row 20" in summary["notes"][0]
    assert points(placed) == pytest.approx(before, abs=1e-4)


def test_text_that_looks_like_a_formula_stays_text(project, written, tmp_path):
    formulas = ["=SUM(A1:A9)", "+44 x", "-2+3", "@here"]
    rows = grid()
    rows[0][1:5] = formulas
    for row, formula in zip(rows[1:], formulas, strict=False):
        row[0] = row[-1] = formula
    project(save(tmp_path, text(rows)))
    guarded = [f"'{formula}" for formula in formulas]
    assert [row["feature"] for row in written("features.csv")] == guarded
    assert [(row["ID"], row["class"]) for row in written()[:4]] == [
        (each, each) for each in guarded
    ]
    assert points(written()).min() < 0


def test_discovery_reports_how_often_each_feature_was_chosen(project, written, tmp_path):
    patients = np.repeat(np.arange(20), 2)
    values = np.random.default_rng(0).standard_normal((40, 30))
    values[:, [4, 9]] += 4 * (patients % 2)[:, None]
    header = ["who", "sick", *(f"f{at}" for at in range(30))]
    table = save(tmp_path, text([header, *np.column_stack([patients, patients % 2, values])]))
    summary = project(table, "--label", "SICK", "--group", "who", "--discover", 2, "--cells", 10)
    assert summary["features"] == 30
    assert summary["discovery"]["features"] == ["f4", "f9"]
    assert "took no part" in summary["knn_rule"]
    assert {row["feature"] for row in written("features.csv")[:2]} == {"f4", "f9"}


@pytest.mark.parametrize(
    ("content", "words", "message"),
    [
        (changed(4, 2, "high"), (), 'row 4, column "volume": "high" is not a number'),
        (text(grid()[:3]), (), "at least 3 rows"),
        (text(), ("--label", "grade"), 'no column "grade"'),
        (text(), ("--label", "0"), 'no column "0"'),
        (text(), ("--dims", 5), "5 dimensions"),
        (text(), ("--discover", 9), "2 to 4 features"),
        (text(), ("--discover", 2, "--label", ""), "needs classes"),
        (text(), ("--seed=-1",), "seed"),
        (text(), ("--test", "absent.csv"), "absent.csv"),
        (text(), ("--apply", VERSION_1, "--dims", 3), "--dims cannot go with --apply"),
    ],
)
def test_bad_input_gets_one_message_and_no_files(content, words, message, project, tmp_path):
    said = project(save(tmp_path, content), *words)
    assert message in said
    assert said.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_the_table_itself_is_never_replaced(project, tmp_path):
    (tmp_path / "out").mkdir()
    table = save(tmp_path / "out", text(), "features.csv")
    assert "would replace" in project(table)
    assert table.read_text("utf-8") == text()
