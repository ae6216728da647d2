import pytest

from kinemap.errors import InputError
from kinemap.io.perfusion_inputs import read_input_function


def read(folder, text):
    (folder / "aif.csv").write_text(text)
    return read_input_function(folder / "aif.csv")


@pytest.mark.parametrize(
    "text",
    [
        "0,0\n30,5\n60,1\n",
        "mM,seconds\n0,0\n5,30\n1,60\n",
        "Time (min);AIF\n0;0\n0,5;5\n1;1\n",
        "frame,time_s,conc,remark\n1,0,0,a\n2,30,5,b\n3,60,1,c\n",
        "seconds,mM\n-,-\n0,0\n30,5\n60,1\n",
    ],
)
def test_an_input_function_is_read_by_its_headings(text, tmp_path):
    found = read(tmp_path, text)
    assert (found.times_s.tolist(), found.values.tolist()) == ([0, 30, 60], [0, 5, 1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("s,mM\n0,0\n30,\n60,1\n90,1\n", 'row 3, column "mM"'),
        ("s,mM\n0,0\n30,5\n20,1\n", "do not rise in row 4"),
        ("a,b,c\n0,0,1\n30,5,1\n60,1,1\n", "two full columns"),
    ],
)
def test_a_fault_is_named(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
