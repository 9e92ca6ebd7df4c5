"""A synthetic cohort with acute pancreatitis: three severities, and bundles of care for fuzzy mining to find."""

import numpy as np
import pandas as pd

SEVERITIES = ["mild", "severe", "organ failure"]

# A bundle is the chance of each of its activities on a day when it is given.
SURGERY = {
    "endoscopy": {"ERCP": 1, "Sphincterotomy": 0.9, "Stone extraction": 0.85, "Stent placement": 0.1},
    "gallbladder": {"Laparoscopic cholecystectomy": 1, "Cholangiography": 0.9, "Lysis of adhesions": 0.2},
    "drainage": {"Percutaneous drainage": 1, "Fine-needle aspiration": 0.9, "Cavity lavage": 0.85},
    "necrosis": {"Necrosectomy": 1, "Abscess drainage": 0.9, "Lysis of adhesions": 0.8, "Open cholecystectomy": 0.15},
    "cyst": {"Cystogastrostomy": 1, "Endoscopic ultrasound": 0.9, "Stent placement": 0.85},
}
# Each bundle's chance by severity, and the share of the stay that has passed when it is given.
_WHEN = {
    "endoscopy": ((0.25, 0.2, 0.1), 0.1),
    "drainage": ((0, 0.3, 0.55), 0.3),
    "necrosis": ((0, 0.2, 0.5), 0.55),
    "cyst": ((0.01, 0.1, 0.12), 0.7),
    "gallbladder": ((0.35, 0.08, 0), 0.85),
}
_RARE = ["Splenectomy", "Colectomy", "Embolisation", "Laparostomy", "Jejunostomy", "Tracheostomy", "Hernia repair"]
_DRUGS = {
    "resuscitation": {"Ringer's lactate": 1, "Saline": 0.4, "Morphine": 0.7, "Fentanyl": 0.3, "Octreotide": 0.85},
    "infection": {"Meropenem": 0.8, "Imipenem": 0.2, "Metronidazole": 0.9, "Albumin": 0.85, "Tube feed": 0.9},
    "recovery": {"Pancreatic enzymes": 0.95, "Paracetamol": 0.9, "Omeprazole": 0.9, "Insulin": 0.15},
}
_TESTS = {
    "admission": ["Amylase", "Lipase", "Triglycerides", "Calcium", "Bilirubin", "ALT", "Glucose"],
    "sepsis": ["Procalcitonin", "Blood culture", "Lactate", "Blood gas", "INR", "D-dimer", "Platelets"],
    "routine": ["CRP", "White cells", "Haematocrit", "Creatinine", "Urea", "Sodium", "Potassium"],
}
# Long-term orders: the chance by severity, and the shares of the stay at which they start and stop.
_ORDERS = {
    "Special nursing": ((0.05, 0.5, 1), 0, 0.35),
    "Grade 1 nursing": ((0.9, 1, 1), 0, 0.6),
    "Grade 2 nursing": ((1, 1, 1), 0.4, 0.9),
    "Grade 3 nursing": ((1, 1, 1), 0.6, 1),
    "ECG monitoring": ((0.4, 0.9, 1), 0, 0.5),
    "Blood pressure hourly": ((0.1, 0.7, 1), 0, 0.3),
    "Blood pressure 4-hourly": ((1, 1, 1), 0, 0.8),
    "Urine output": ((0.3, 0.8, 1), 0, 0.45),
    "Rhubarb enema": ((0.6, 0.8, 0.8), 0.05, 0.4),
    "Herbal decoction": ((0.7, 0.8, 0.7), 0.1, 0.7),
    "Acupuncture": ((0.2, 0.4, 0.3), 0.1, 0.5),
}


def generate(cases: int = 800, seed: int = 0) -> pd.DataFrame:
    """One row an order: case, activity, time and end, with the case's severity, age and sex."""
    rng = np.random.default_rng(seed)
    severity = rng.choice(3, cases, p=[0.6, 0.26, 0.14])
    stay = np.clip(rng.gamma(8, np.array([12, 24, 34])[severity] / 8), 7, 70).astype(int)
    everyone = np.arange(cases)
    surgery, had = _surgery(rng, severity, stay)
    dies = rng.random(cases) < np.array([0.005, 0.05, 0.2])[severity] + 0.15 * had["necrosis"]
    parts = [
        ("Admission", everyone, 0 * stay, -1),
        ("Death", everyone[dies], stay[dies], -1),
        ("Discharge", everyone[~dies], stay[~dies], -1),
        *surgery,
        *_daily(rng, severity, stay),
        *_orders(rng, severity, stay),
    ]
    activity, names = pd.factorize(np.array([part[0] for part in parts]))
    sizes = [len(part[1]) for part in parts]
    case, day, end = (np.concatenate([np.broadcast_to(part[i], len(part[1])) for part in parts]) for i in (1, 2, 3))
    order = np.argsort(case * 100 + day, kind="stable")
    case, day, end = case[order], day[order], end[order]
    one_day = np.timedelta64(1, "D")
    admitted = (np.datetime64("2015-01-01") + rng.integers(0, 9 * 365, cases) * one_day)[case]
    return pd.DataFrame(
        {
            "case": pd.Categorical.from_codes(case, [f"AP{number:06d}" for number in everyone]),
            "activity": pd.Categorical.from_codes(np.repeat(activity, sizes)[order], names),
            "time": admitted + day * one_day,
            "end": np.where(end < 0, np.datetime64("NaT", "D"), admitted + end * one_day),
            "case:severity": pd.Categorical.from_codes(severity[case], SEVERITIES),
            "case:age": np.clip(rng.normal(48 + 4 * severity, 15), 12, 95).astype("int16")[case],
            "case:sex": pd.Categorical.from_codes(rng.integers(0, 2, cases)[case], ["F", "M"]),
        }
    )


type Part = tuple[str, np.ndarray, np.ndarray, np.ndarray | int]  # an activity's cases, days and end days (-1 for none)


def _give(rng: np.random.Generator, bundle: dict, case: np.ndarray, day: np.ndarray) -> list[Part]:
    given = {activity: rng.random(len(case)) < chance for activity, chance in bundle.items()}
    return [(activity, case[own], day[own], -1) for activity, own in given.items()]


def _surgery(rng: np.random.Generator, severity: np.ndarray, stay: np.ndarray) -> tuple[list[Part], dict]:
    parts, had = [], {}
    for name, (chances, share) in _WHEN.items():
        had[name] = rng.random(len(stay)) < np.array(chances)[severity]
        case = np.flatnonzero(had[name])
        parts += _give(rng, SURGERY[name], case, (share * stay[case]).astype(int))
    again = np.flatnonzero(had["necrosis"] & (rng.random(len(stay)) < 0.3))
    parts += _give(rng, SURGERY["necrosis"], again, (0.55 * stay[again]).astype(int) + 2)
    unusual = np.flatnonzero(rng.random(len(stay)) < 0.015 * severity)
    return parts + _give(rng, dict.fromkeys(_RARE, 0.4), unusual, (0.45 * stay[unusual]).astype(int)), had


def _daily(rng: np.random.Generator, severity: np.ndarray, stay: np.ndarray) -> list[Part]:
    """Drugs follow the phases of a stay. Tests do too, but with so much else that few days are alike."""
    case = np.repeat(np.arange(len(stay)), stay)
    day = np.arange(len(case)) - np.repeat(stay.cumsum() - stay, stay)
    infected = (rng.random(len(stay)) < np.array([0.05, 0.6, 0.95])[severity])[case]
    phase = np.select([day < 3 + severity[case], infected & (day < 0.7 * stay[case])], [0, 1], 2)
    tested = (day == 0) | (rng.random(len(case)) < 0.5 + 0.2 * severity[case])
    any_test = {test: 0.05 for panel in _TESTS.values() for test in panel}
    parts = []
    for number, (drugs, panel) in enumerate(zip(_DRUGS.values(), _TESTS.values(), strict=True)):
        own = phase == number
        parts += _give(rng, drugs, case[own], day[own])
        parts += _give(rng, any_test | dict.fromkeys(panel, 0.85), case[own & tested], day[own & tested])
    return parts


def _orders(rng: np.random.Generator, severity: np.ndarray, stay: np.ndarray) -> list[Part]:
    parts: list[Part] = []
    for activity, (chances, start, stop) in _ORDERS.items():
        case = np.flatnonzero(rng.random(len(stay)) < np.array(chances)[severity])
        until = np.clip(stop * rng.uniform(0.8, 1.3, len(case)), start, 1)
        parts.append((activity, case, (start * stay[case]).astype(int), (until * stay[case]).astype(int)))
    return parts
