"""A synthetic type 2 diabetes cohort, shaped like the careflow paper's. No row describes a person.

Planted in it: the phenotypes below, one parallel pair (laboratory and radiology, in either order), a high HbA1c
in two phenotypes, and more complications among those who start with the laboratory.
"""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
import pandas as pd

LAB = "Laboratory"
PHENOTYPES = {  # the steps between diagnosis and first visit: patients, and their mean HbA1c in mmol/mol
    (LAB,): (60, 54),
    (LAB, "Metformin"): (48, 62),
    (LAB, "Insulin"): (14, 97),
    (LAB, "Cardiology"): (30, 55),
    (LAB, "Radiology"): (24, 53),
    ("Radiology", LAB): (20, 53),
    (): (70, 52),
    ("Hospital stay",): (22, 84),
    ("Sulfonylurea",): (28, 60),
    ("Ophthalmology",): (24, 51),
}
RARE = ["Acarbose", "Day surgery", "Dermatology", "Dietitian", "Incretin", "Nephrology", "Neurology"]
RARE += ["Orthopaedics", "Physiotherapy", "Podiatry", "Urology", "Vascular clinic"]
RARE_PATIENTS = 84  # on no phenotype, which makes 424 in all

COMPLICATIONS = {  # a year's hazard at age 60, the hazard ratio of the laboratory phenotypes, and the activities
    "microvascular": (0.022, 2.5, ["Retinopathy", "Nephropathy", "Neuropathy"]),
    "macrovascular": (0.026, 1.5, ["Stroke", "Myocardial infarction", "Ischaemic heart disease", "Carotid stenosis"]),
}
FIRST_DAY, DAYS = date(2005, 1, 1), 4382  # to the end of 2016
YEAR = 365.25


def generate(seed: int = 0, scale: int = 1) -> pd.DataFrame:
    """One row an event, for 424 patients times `scale`."""
    rng = np.random.default_rng(seed)
    planted = [(steps, hba1c) for steps, (patients, hba1c) in PHENOTYPES.items() for _ in range(patients)]
    planted += [((RARE[n % len(RARE)], *rng.choice(RARE, n % 5)), 56) for n in range(RARE_PATIENTS)]
    rows = []
    for number, which in enumerate(rng.permutation(len(planted) * scale)):
        steps, hba1c = planted[which % len(planted)]
        age, sex = round(np.clip(rng.normal(60.6, 10.5), 25, 90)), "M" if rng.random() < 0.578 else "F"
        for day, activity, value in _history(rng, steps, hba1c, age):
            rows.append(
                (f"synthetic-{number + 1:04d}", activity, str(FIRST_DAY + timedelta(int(day))), value, age, sex)
            )
    return pd.DataFrame(rows, columns=["patient_id", "activity", "date", "result", "age", "sex"])


def _history(
    rng: np.random.Generator, steps: tuple[str, ...], hba1c: float, age: int
) -> Iterator[tuple[int, str, float]]:
    diagnosis = day = int(rng.integers(7 * 365))
    yield day, "Diagnosis", np.nan
    pace = min(rng.lognormal(3.9, 1.0), 200) / (3 if hba1c > 80 else 1)  # the sickest are referred soonest
    for step in (*steps, "First visit"):
        for _ in range(rng.integers(1, 4) if step in ("Metformin", "Sulfonylurea") else 1):  # repeat purchases
            day += int(pace * rng.uniform(0.4, 1.6)) + 1
            yield day, step, np.nan
    level = rng.normal(hba1c, 9)
    for tested in rng.integers(diagnosis, day + 1, rng.choice(4, p=[0.1, 0.4, 0.3, 0.2])):
        yield tested, "HbA1c", round(level + rng.normal(0, 3))

    frailty = np.exp(0.03 * (age - 60))
    death = day + 1 + int(rng.exponential(YEAR / (0.015 * frailty**2)))
    later = [(death, "Death"), *((visit, "Annual review") for visit in range(day + 365, DAYS + 1, 365))]
    for hazard, ratio, activities in COMPLICATIONS.values():
        onset = day + 1 + int(rng.exponential(YEAR / (hazard * frailty * (ratio if LAB in steps else 1))))
        later.append((diagnosis - 30 if rng.random() < 0.02 else onset, rng.choice(activities)))  # a few had it before
    yield from ((when, activity, np.nan) for when, activity in sorted(later) if when <= min(death, DAYS))
