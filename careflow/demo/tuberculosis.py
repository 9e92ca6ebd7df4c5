"""A tuberculosis registry in wide form: one row a case, with a smear and a state for each month of treatment.

Four kinds of care are planted in it. Outcomes follow from what a month shows (an absence, a stay in hospital,
a smear still positive) more than from the case's attributes. From 2023, irregular care grows at one site.
"""

import numpy as np
import pandas as pd

FIRST_DAY, EXTRACT = "2018-01-01", "2023-12-31"
MONTHS = 12
MONTH = np.timedelta64(30, "D")
SITES = ["Central", "Harbour", "Hills", "Riverside", "Valley"]
STATES = np.array(["Supervised", "Self-administered", "Absent", "In hospital"])
SUPERVISED, ALONE, ABSENT, ADMITTED = range(4)

# For each kind of care: the chances of STATES in a month, the chance of a smear, and that of clearing in a month.
KINDS = {
    "supervised": ([0.96, 0.02, 0.01, 0.01], 0.95, 0.75),
    "self-administered": ([0.02, 0.95, 0.02, 0.01], 0.08, 0.60),
    "irregular": ([0.10, 0.05, 0.84, 0.01], 0.30, 0.30),
    "hospital": ([0.05, 0.01, 0.01, 0.93], 0.95, 0.15),
}


def registry(cases: int = 6000, seed: int = 0, as_of: str = EXTRACT) -> pd.DataFrame:
    """The extract as it stood at the end of a day. Of `cases` that start from 2018 to 2023, it has those begun by then.

    A later extract only fills blanks and adds rows. Month n is recorded 30 n days after `start_date`.
    """
    table, day = _simulate(cases, seed).drop(columns="kind"), np.datetime64(as_of, "D")
    for month in range(1, MONTHS + 1):
        table.loc[table["start_date"] + month * MONTH > day, [f"smear_{month}", f"state_{month}"]] = None
    table.loc[table["outcome_date"] > day, ["outcome", "outcome_date"]] = None
    return table[table["start_date"] <= day].reset_index(drop=True)


def planted(cases: int = 6000, seed: int = 0) -> pd.Series:
    """The kind of care behind each case, by its id."""
    return _simulate(cases, seed).set_index("case_id")["kind"]


def _simulate(cases: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    table = _notifications(cases, rng)
    kind = _kinds(table, rng)
    return pd.concat([table, _treatment(table, kind, rng)], axis=1).assign(kind=np.array(list(KINDS))[kind])


def _notifications(cases: int, rng: np.random.Generator) -> pd.DataFrame:
    """What is known on the first day. Some patients come back, two years or more after their first case."""
    first, last = np.datetime64(FIRST_DAY), np.datetime64(EXTRACT)
    start = first + np.sort(rng.integers(0, (last - first).astype(int) + 1, cases)).astype("timedelta64[D]")
    patient, earlier = np.arange(cases), np.searchsorted(start, start - np.timedelta64(730, "D"))
    back = np.flatnonzero((rng.random(cases) < 0.08) & (earlier > 0))
    firsts, once = np.unique(rng.integers(0, earlier[back]), return_index=True)
    back, firsts = (pair[~np.isin(firsts, back)] for pair in (back[once], firsts))
    patient[back] = firsts
    treated = (patient != np.arange(cases)) | (rng.random(cases) < 0.08)

    def lasting(values: list[str], chances: list[float]) -> np.ndarray:
        return rng.choice(values, cases, p=chances)[patient]

    site = lasting(SITES, [0.34, 0.22, 0.12, 0.2, 0.12])
    other_regimen = rng.random(cases) < 0.04 + 0.2 * treated + 0.1 * (site == "Hills")
    years_since_first = (start - start[patient]).astype(int) // 365
    columns = {
        "case_id": [f"TB{number:07d}" for number in range(1, cases + 1)],
        "patient_id": [f"P{number + 1:07d}" for number in patient],
        "site": site,
        "start_date": start,
        "age": (15 + 75 * rng.beta(2, 4, cases)).astype(int)[patient] + years_since_first,
        "sex": lasting(["female", "male"], [0.35, 0.65]),
        "hiv": lasting(["yes", "no"], [0.1, 0.9]),
        "diabetes": lasting(["yes", "no"], [0.08, 0.92]),
        "drug_use": lasting(["yes", "no"], [0.14, 0.86]),
        "case_type": np.where(treated, "previously treated", "new"),
        "form": rng.choice(["pulmonary", "mixed"], cases, p=[0.88, 0.12]),
        "regimen": np.where(other_regimen, rng.choice(["RHZ", "Second-line"], cases), "RHZE"),
    }
    return pd.DataFrame(columns)


def _kinds(table: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    shifted = (table["site"] == "Harbour") & (table["start_date"] >= "2023-01-01")
    odds = [
        0.5 + 0.3 * (table["site"] == "Central"),
        0.3 + 0.3 * (table["site"] == "Valley"),
        0.11 + 0.2 * (table["drug_use"] == "yes") + 0.08 * (table["case_type"] != "new") + 0.4 * shifted,
        0.08 + 0.2 * (table["hiv"] == "yes") + 0.08 * (table["age"] > 60),
    ]
    return _draw(np.column_stack(odds), rng)


def _treatment(table: pd.DataFrame, kind: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Month by month, until the case is cured, fails, defaults, dies or moves away."""
    cases = len(table)
    states, testing, clearing = (np.array(column)[kind] for column in zip(*KINDS.values(), strict=True))
    frailty = (1 + (table["hiv"] == "yes") + (table["age"] > 60)).to_numpy()
    planned = np.where(table["regimen"] == "Second-line", MONTHS, rng.choice([6, 7, 9], cases, p=[0.85, 0.1, 0.05]))
    positive, missed = np.ones(cases, bool), np.zeros(cases)
    outcome, months, columns = np.full(cases, None), np.zeros(cases, int), {}
    for month in range(1, MONTHS + 1):
        going = pd.isna(outcome)
        state = _draw(states, rng)
        # After the first four months, most of those in hospital or absent are under supervision.
        state[(month > 4) & (state >= ABSENT) & (rng.random(cases) < 0.5)] = SUPERVISED
        positive &= rng.random(cases) > clearing * (1.4 if month > 4 else 1) + 0.15 * (month > 4)
        tested = (state != ABSENT) & (rng.random(cases) < testing)
        smear = np.where(tested, np.where(positive, "Smear positive", "Smear negative"), "Smear not done")
        columns[f"smear_{month}"] = pd.Series(smear).where(going, None)
        columns[f"state_{month}"] = pd.Series(STATES[state]).where(going, None)
        missed += state == ABSENT
        months += going
        hazards = {
            "Death": frailty * (0.002 + 0.025 * (state == ADMITTED)),
            "Default": 0.004 + 0.008 * (state == ALONE) + 0.012 * missed**2 * (state == ABSENT),
            "Transfer": 0.003,
            "Failure": (month >= planned) * positive * 0.7,
            "Cure": month >= planned,
        }
        for name, hazard in hazards.items():
            outcome[pd.isna(outcome) & (rng.random(cases) < hazard)] = name
    ended = table["start_date"] + months * MONTH + rng.integers(3, 25, cases).astype("timedelta64[D]")
    return pd.DataFrame(columns).assign(outcome=outcome, outcome_date=ended)


def _draw(odds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One column for each row, in proportion to the row's odds."""
    total = odds.cumsum(axis=1)
    return (total < rng.random((len(odds), 1)) * total[:, -1:]).sum(axis=1)
