"""A reader who has a report's files and nothing else, and wants its hidden counts."""

import re
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import openpyxl
from scipy.optimize import LinearConstraint, milp


def tables(files):
    """Each table of the workbook by its title, without its number, as a list of dicts."""
    found = {}
    for sheet in openpyxl.load_workbook(BytesIO(files["tables.xlsx"])).worksheets[1:]:
        rows = list(sheet.values)
        head = next(number for number, row in enumerate(rows) if number > 1 and not any(row)) + 1
        found[re.sub(r"Table \d+\. ", "", rows[0][0])] = [
            dict(zip(rows[head], r, strict=True)) for r in rows[head + 1 :]
        ]
    return found


def texts(files, figure):
    [name] = [name for name in files if name.endswith(".svg") and figure in name]
    return [text for text in ElementTree.fromstring(files[name]).itertext() if text.strip()]


class Attack:
    """Whole, non-negative unknowns, one a kind of case, under all that the published counts say of their sums."""

    def __init__(self, kinds, exact):
        self.kinds, self.exact, self.rows = kinds, exact, []

    def saw(self, cell, among):
        if cell == "≤7":
            low, high = 0, 7
        else:
            count = int(str(cell).split()[0].replace(",", ""))
            low, high = (count, count) if self.exact else (count - 2, count + 2)
        self.rows.append((self._mask(among), low, high))

    def unlisted(self, among):
        self.rows.append((self._mask(among), 0, 0 if self.exact else 7))

    def range(self, among):
        constraint, mask = LinearConstraint(*map(np.array, zip(*self.rows, strict=True))), self._mask(among)
        ends = [milp(sign * mask, constraints=constraint, integrality=np.ones(len(mask))) for sign in (1, -1)]
        assert all(end.success for end in ends), "the published counts contradict each other"
        return round(ends[0].fun), round(-ends[1].fun)

    def _mask(self, among):
        return np.array([float(among(kind)) for kind in self.kinds])
