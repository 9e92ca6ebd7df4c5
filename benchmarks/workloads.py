"""The inputs that are timed: each is a file, and a study that names every method that applies to it."""

import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

from benchmarks.common import scratch
from careflow import Workspace
from careflow.demo import pancreatitis

CASES, PATIENTS = 212_569, 22_602
_REGISTRY = Path(__file__).with_name("registry.toml").read_text(encoding="utf-8")
_SEPSIS = (Path(__file__).parents[1] / "docs/studies/sepsis.toml").read_text(encoding="utf-8") + "[clusters]\n[fuzzy]\n"
_BPIC = """
[pathway]
until = "1y"
[careflows]
[clusters]
[fuzzy]
[outcomes.admitted]
activities = "ligdagen*"
horizon = "180d"
recurrent = true
[watch.rules.Seen]
occurs = "vervolgconsult poliklinisch"
within = "90d"
"""
_STAYS = """
[source]
case_attributes = ["age", "site"]
[pathway]
until = "Discharge"
[careflows]
[clusters]
[fuzzy]
[outcomes.back]
activities = "Readmission"
horizon = "30d"
[compare]
covariates = ["age"]
[watch]
site = "site"
[watch.rules.Early]
occurs = "A1"
within = "2d"
"""
_PANCREATITIS = f"""
[pathway]
start = "Admission"
until = ["Discharge", "Death"]
classification = {str(files("careflow.demo") / "pancreatitis_classes.csv")!r}
[fuzzy]
max_days = 40
by = "severity"
"""


@dataclass(frozen=True)
class Workload:
    file: Path
    study: str

    def without(self, *tables: str) -> Workload:
        kept = {name: table for name, table in tomllib.loads(self.study).items() if name not in tables}
        return Workload(self.file, tomlkit.dumps(kept))

    @property
    def whole(self) -> Workload:
        """With whole pathways, and so no outcomes."""
        return self.without("cohort", "pathway", "outcomes", "compare", "watch")

    @contextmanager
    def loaded(self) -> Iterator[Workspace]:
        with scratch(self.study) as workspace:
            workspace.load(self.file)
            yield workspace


@dataclass(frozen=True)
class Inputs:
    """public: a folder with data/sepsis, data/bpic2011 and workloads/registry.py. made: where files are written."""

    public: Path
    made: Path
    seed: int

    def __getitem__(self, name: str) -> Workload:
        return WORKLOADS[name](self)

    def registry(self, cases: int, month: int = 0) -> Workload:
        """The cases of each later month are new to those before."""
        path = self.made / f"registry-{cases}-{month}.csv"
        if not path.exists():
            generator = self.public / "workloads" / "registry.py"
            subprocess.run([sys.executable, generator, str(cases), path, "--seed", str(month)], check=True)
            if month:
                header, *rows = path.read_text().splitlines(keepends=True)
                path.write_text(header + "".join(f"{month}-{row}" for row in rows))
        return Workload(path, _REGISTRY)

    def inpatient(self, patients: int) -> Workload:
        return self.written(f"inpatient-{patients}", partial(pancreatitis.generate, patients), _PANCREATITIS)

    def written(self, name: str, make: Callable[..., pd.DataFrame], study: str) -> Workload:
        path = self.made / f"{name}.csv"
        if not path.exists():
            make(seed=self.seed).to_csv(path, index=False)
        return Workload(path, study)


def stays(cases: int, steps: int, activities: int, noise: float, seed: int) -> pd.DataFrame:
    """Hospital stays on 40 routes of about so many steps, eight a day. `noise` is the share that is changed."""
    rng = np.random.default_rng(seed)
    routes = [rng.zipf(1.3, int(steps * rng.uniform(0.5, 1.5))) % activities for _ in range(40)]
    route = rng.integers(0, len(routes), cases)
    case = np.repeat(np.arange(cases), [len(routes[number]) for number in route])
    codes = np.concatenate([routes[number] for number in route])
    codes = np.where(rng.random(len(codes)) < noise, rng.integers(0, activities, len(codes)), codes)
    care = pd.DataFrame({"case": case, "activity": np.char.add("A", codes.astype(str))})
    care = care[rng.random(len(care)) > noise / 2]
    care["hour"] = 3 * care.groupby("case").cumcount()
    out = care.groupby("case", as_index=False)["hour"].max().assign(activity="Discharge")
    out["hour"] += 3
    back = out[rng.random(len(out)) < 0.05 + route[out["case"]] / 200].assign(activity="Readmission")
    back["hour"] += rng.integers(24, 1000, len(back))
    events = pd.concat([care, out, back])
    hour = np.timedelta64(1, "h")
    start = np.datetime64("2020-01-01T00", "s") + hour * rng.integers(0, 4 * 8766, cases)
    age, site = rng.integers(18, 95, cases), rng.choice(["North", "South", "East"], cases)
    owner = events["case"].to_numpy()
    time = start[owner] + hour * events.pop("hour").to_numpy()
    return events.assign(time=time, age=age[owner], site=site[owner])


def _stays(name: str, cases: int, steps: int, activities: int, noise: float) -> Callable[[Inputs], Workload]:
    return lambda inputs: inputs.written(name, partial(stays, cases, steps, activities, noise), _STAYS)


WORKLOADS: dict[str, Callable[[Inputs], Workload]] = {
    "sepsis": lambda inputs: Workload(inputs.public / "data/sepsis/sepsis.xes.gz", _SEPSIS),
    "bpic": lambda inputs: Workload(inputs.public / "data/bpic2011/Hospital_log.xes.gz", _BPIC),
    "small": lambda inputs: inputs.registry(7321),
    "registry": lambda inputs: inputs.registry(CASES),
    "long": _stays("long", cases=2000, steps=500, activities=60, noise=0.05),
    "coded": _stays("coded", cases=15_000, steps=25, activities=5000, noise=0.1),
    "distinct": _stays("distinct", cases=25_000, steps=20, activities=30, noise=0.3),
    "inpatient": lambda inputs: inputs.inpatient(PATIENTS),
}
