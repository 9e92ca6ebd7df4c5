"""Keep apart the people of a registry who happen to have the same key."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from careflow.loader.cells import Column, first_filled, joined
from careflow.loader.rows import Rows


def numbered(rows: Rows, case: Column) -> Column:
    """Give the second row with an id "|#2" after it, and so on.

    Rows are numbered by their content, attributes first, so the file's order decides nothing and a person
    tends to keep their number while their follow-up is filled in.
    """
    shared = np.flatnonzero(pd.Series(case.codes).duplicated(keep=False).to_numpy() & case.filled)
    rows.reading.note("rows that share their key with another, kept as separate cases", len(shared))
    content = pa.table({name: rows.cells(name).take(shared).arrow() for name in rows.layout.columns})
    shared = shared[pc.sort_indices(content, [(name, "ascending") for name in content.column_names]).to_numpy()]
    turn = np.zeros(len(case.codes), np.int32)
    turn[shared] = pd.Series(shared).groupby(case.codes[shared]).cumcount()
    marks = pa.array([f"#{number + 2}" for number in range(turn.max(initial=0))], pa.string())
    return first_filled([joined([case, Column(case.name, turn - 1, marks)], "|"), case])
