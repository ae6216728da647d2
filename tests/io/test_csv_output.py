import codecs
import csv

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinemap.io.csv_output import Categories, write_csv, write_csv_blocks
from kinemap.progress import finish


def read(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def test_signs_beyond_ascii_bring_the_mark_that_excel_needs(tmp_path):
    write_csv(path := tmp_path / "table.csv", ["rule"], [["≥ 70%"], ["=1+1"]])
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    assert read(path) == [["rule"], ["≥ 70%"], ["'=1+1"]]
    write_csv(path, ["rule"], [[-3]])
    assert path.read_bytes() == b"rule\r\n-3\r\n"


@given(name=st.text(max_size=8), rows=st.integers(0, 9))
def test_blocks_give_the_bytes_of_the_csv_module(tmp_path_factory, name, rows):
    folder, words = tmp_path_factory.mktemp("csv"), ("null", 'a,"b"', None)
    values = np.random.default_rng(rows).normal(0, 200, (rows, 2)).round(3)
    codes = np.arange(rows) % 3
    header = ["name", "x", "y", "code", "word", "none"]
    blocks = [
        [name, values[part], codes[part], Categories(codes[part], words), None]
        for part in (slice(4), slice(4, None))
    ]
    finish(write_csv_blocks(folder / "fast.csv", header, blocks, rows, [name] * rows))
    plain = [[name, *xy, n, words[n], None] for xy, n in zip(values.tolist(), codes, strict=True)]
    write_csv(folder / "plain.csv", header, plain)
    assert (folder / "fast.csv").read_bytes() == (folder / "plain.csv").read_bytes()
