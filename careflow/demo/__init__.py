"""Seeded synthetic cohorts. No row describes a person."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import pandas as pd

from careflow.demo import diabetes, pancreatitis, tuberculosis
from careflow.errors import CareflowError

_DATA: dict[str, Callable[[], pd.DataFrame]] = {
    "diabetes.csv": diabetes.generate,
    "tuberculosis.csv": tuberculosis.registry,
    "pancreatitis.csv": pancreatitis.generate,
}
_STUDIES = {
    "study.toml": ("diabetes.toml", "diabetes.csv"),
    "tuberculosis.toml": ("tuberculosis.toml", "tuberculosis.csv"),
    "tuberculosis_paper.toml": ("tuberculosis_paper.toml", "tuberculosis.csv"),
    "pancreatitis.toml": ("pancreatitis.toml", "pancreatitis.csv"),
    "pancreatitis_outcomes.toml": ("pancreatitis_outcomes.toml", "pancreatitis.csv"),
}  # as written: as shipped, and its data
_TABLES = ["pancreatitis_classes.csv"]


def write(folder: Path) -> dict[Path, Path]:
    """Write the cohorts and their studies, and return each study's data. No file of the user's is overwritten."""
    shipped = {name: source for name, (source, _) in _STUDIES.items()} | {name: name for name in _TABLES}
    texts = {name: (files(__name__) / source).read_text(encoding="utf-8") for name, source in shipped.items()}
    texts |= {name: generate().to_csv(index=False, lineterminator="\n") for name, generate in _DATA.items()}
    marker = folder / ".careflow-demo"
    if not marker.exists() and (taken := [name for name in texts if (folder / name).exists()]):
        raise CareflowError(f"This folder already has {taken[0]}. Run the demo in an empty folder.")
    marker.touch()
    for name, text in texts.items():
        if not (folder / name).exists():
            (folder / name).write_text(text, encoding="utf-8")
    return {folder / name: folder / data for name, (_, data) in _STUDIES.items()}
