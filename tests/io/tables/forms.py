"""One small table, as people and spreadsheets save it."""

import numpy as np
import openpyxl

NAMES = ["volume", "mean SER", "shift", "count"]
CLASSES = ["benign", "malignant", "lésion"] * 6
IDS = [f"P{number:02}" for number in range(18)]
_random = np.random.default_rng(0)
VALUES = (_random.normal((4000, 1, 0, 900), (900, 0.3, 1, 300), (18, 4))).round(2)


def grid(number=str, header=True):
    rows = [[i, *map(number, v), c] for i, v, c in zip(IDS, VALUES.tolist(), CLASSES, strict=True)]
    return [["ID", *NAMES, "class"]] * header + rows


def text(rows=None, separator=",", end="\n"):
    rows = grid() if rows is None else rows
    return "".join(separator.join(map(str, row)) + end for row in rows)


def changed(line, column, cell):
    """The table with another cell at a line and a column, both counted from 1."""
    rows = grid()
    rows[line - 1][column - 1] = cell
    return text(rows)


def save(folder, content, name="table.csv"):
    """`content` is text, or the rows of a workbook."""
    if isinstance(content, str):
        (folder / name).write_bytes(content.encode())
        return folder / name
    book = openpyxl.Workbook()
    for row in content:
        book.active.append(row)
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


def _european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "plain": text(),
    "tabs": text(separator="\t"),
    "spaces": text(grid("{:10.2f}".format), " ").replace("mean SER", '"mean SER"'),
    "decimal commas": text(grid(lambda value: str(value).replace(".", ",")), ";"),
    "grouped thousands": text(grid('"{:,.2f}"'.format)),
    "grouped with points": text(grid(_european), ";"),
    "exponents": text(grid("{:.6E}".format)),
    "true minus": text().replace("-", "−"),
    "quoted": text([[f'"{cell}"' for cell in row] for row in grid()]),
    "padded": text(separator=" , "),
    "byte-order mark and CRLF": "\ufeff" + text(end="\r\n"),
    "CR": text(end="\r"),
    "separator line": "sep=;\n" + text(separator=";"),
    "titles": "Study 12\nExported 2024, by hand,,,,\n,,,,,\n" + text(),
    "units": text([grid()[0], ["", "mm3", "ratio", "mm", "n", ""], *grid()[1:]]),
    "empty rows": text(end="\n\n,,,,,\n"),
    "empty columns": text([["", *row, "", ""] for row in grid()]),
    "total and remark": text() + "Total,1,2,3,4,\nSee the protocol\n",
    "no header": text(grid(header=False)),
    "no header and no IDs": text([row[1:] for row in grid(header=False)]),
    "numbered rows": text([[at or "", *row[1:]] for at, row in enumerate(grid())]),
    "numeric IDs": text().replace("P0", "70").replace("P1", "31").replace("ID", "Patient ID"),
    "row names from R": text().replace("ID,", ""),
    **{
        f'shuffled row numbers under "{name}"': text(
            [[at * 7 % 19 if at else name, *row[1:]] for at, row in enumerate(grid())]
        )
        for name in ("", "...1", "Unnamed: 0.1", "MRN", "StudyID", "Nr.", "Sample code number")
    },
    "replicates as decimals": text()
    .replace("P0", "1.")
    .replace("P1", "2.")
    .replace("ID", "Sample"),
    "header from NumPy": "# " + text([row[-1:] + row[1:-1] for row in grid()]),
    "mean and SD": text() + "Mean,1,2,3,4,\nSD,1,1,1,1,\n",
    **{
        f'classes again under "{name}"': text(
            [[*row, (at % 3) if at else name] for at, row in enumerate(grid())]
        )
        for name in ("target", "class_code", "y")
    },
    "dates as numbers": text(
        [[*row, 45000 + at if at else "Scan date"] for at, row in enumerate(grid())]
    ),
    "classes first": text([row[-1:] + row[:-1] for row in grid()]),
    "classes amid the numbers": text([row[:3] + row[-1:] + row[3:-1] for row in grid()]),
    "letter case": text().replace("class", "CLASS").replace("benign", "Benign", 2),
    "workbook": grid(float),
    "workbook with titles": [["Study 12"], [], *grid(float)],
    "workbook with numbers as text": grid(),
}
