"""The reference curves of the Open Science Initiative for Perfusion Imaging."""

import csv

import numpy as np

from tests.samples import sample


def cases(name):
    """A file's rows. Every cell but the label is an array of numbers."""
    with (sample("osipi") / name).open(encoding="utf-8-sig", newline="") as file:
        return [
            {
                key: cell if key == "label" else np.array(cell.split(), float).squeeze()
                for key, cell in row.items()
            }
            for row in csv.DictReader(file)
        ]
