import nibabel
import numpy as np
import pytest

from kinemap.cli import main
from kinemap.imaging.perfusion.parker import parker_mm
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.nifti_output import write_volume
from tests.imaging.perfusion.reference import enhancement, tissue_mm

TIMES_S = np.arange(-15, 300, 6.0)
SEQUENCE = ["--set", "tr_ms=4.5", "--set", "flip_deg=20"]


@pytest.fixture(scope="module")
def phantom():
    return make_phantom(phantom_grid((12, 56, 80)), times_s=TIMES_S, noise=2)


@pytest.fixture
def analyse(phantom, tmp_path):
    """Runs the command on an exam whose cancer has Ktrans 0.3/min and ve 0.4, at T1 1000 ms."""
    signal = phantom.exam.signal.astype(np.float32)
    curve = enhancement(tissue_mm(TIMES_S - 2, 0.3, 0.4), t1_ms=1000)
    signal[:, phantom.cancer] = 3 * (100 + curve[:, None])
    write_volume(tmp_path / "exam.nii", signal, phantom.exam.grid)
    times = f"--times={','.join(map(str, TIMES_S))}"
    start = ["analyse", tmp_path / "exam.nii", times, "--size", "3x3", "--out", tmp_path / "out"]
    return lambda *words: main(list(map(str, [*start, *words])))


def value_map(tmp_path, name):
    return nibabel.load(tmp_path / "out" / f"{name}.nii.gz").get_fdata().T


@pytest.mark.parametrize("name", ["ser", "peak", "ttp", "slope", "auc", "pca", "kpca"])
def test_each_mapping_writes_its_value_maps(analyse, phantom, tmp_path, name):
    assert analyse("--mapping", name) == 0
    inside = value_map(tmp_path, f"{name}_1" if "pca" in name else name)[phantom.cancer]
    assert inside[0] != 0 and np.allclose(inside, inside[0])


@pytest.mark.parametrize("form", ["seconds,mM\n{}", "{}", "\ufeffZeit;mM\r\n{}"])
def test_tofts_from_files(analyse, phantom, tmp_path, form):
    rows = "\n".join(f"{at},{parker_mm(np.float64(at)):.5f}" for at in np.arange(0, 320, 0.5))
    rows = rows.replace(",", ";").replace(".", ",") if ";" in form else rows
    (tmp_path / "artery.csv").write_text(form.format(rows), "utf-8")
    write_volume(tmp_path / "t1.nii", np.full(phantom.cancer.shape, 1.0), phantom.exam.grid)
    files = ["--t1", tmp_path / "t1.nii", "--input-function", tmp_path / "artery.csv"]
    assert analyse("--mapping", "tofts", *files, *SEQUENCE, "--set", "arrival_s=5") == 0
    np.testing.assert_allclose(value_map(tmp_path, "ktrans")[phantom.cancer], 0.3, rtol=0.02)
    np.testing.assert_allclose(value_map(tmp_path, "ve")[phantom.cancer], 0.4, rtol=0.02)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--mapping", "tofts"], "flip angle"),
        (["--mapping", "tofts", "--t1", "1.4"], "between 50 and 10000 ms"),
        (["--mapping", "tofts", "--t1", "absent.nii"], "no T1 map"),
        (["--t1", "1200"], "go with --mapping tofts"),
        (["--mapping", "classifier"], "--classifier"),
        (["--classifier", "absent.kclass"], "Cannot read"),
        (["--early", "200", "--late", "100"], "must come after"),
        (["--set", "plateau_percent=80"], "between 0 and 50"),
    ],
)
def test_bad_options_name_their_cause(analyse, capsys, words, cause):
    assert analyse(*words) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,0\n10,0.005\n20,0.002\n400,0.001", "must be in mM"),
        ("0,0\n20,5\n10,2\n400,1", "do not rise"),
        ("0,0,1\n10,5,2\n20,2,3\n400,1,5", "two full columns"),
    ],
)
def test_a_faulty_input_function_is_refused(analyse, tmp_path, capsys, text, cause):
    (tmp_path / "artery.csv").write_text(text)
    assert analyse("--mapping", "tofts", "--input-function", tmp_path / "artery.csv") == 2
    assert cause in capsys.readouterr().err
