"""Time careflow and its peers, and print Markdown tables. Run it with nothing else running."""

import argparse
import os
import sys
import warnings
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import doors
from benchmarks.workloads import WORKLOADS, Inputs

PARTS = ["doors", "peers", "loading", "app", "model", "scale"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS), help="of doors and peers")
    parser.add_argument("--doors", nargs="+", choices=doors.DOORS, default=list(doors.DOORS))
    parser.add_argument("--seed", type=int, default=1, help="of the workloads that are made here")
    parser.add_argument(
        "--inputs",
        type=Path,
        default=Path(__file__).parents[2] / "shared",
        help="a folder with data/sepsis, data/bpic2011 and workloads/registry.py",
    )
    parser.add_argument("--rscript", default="Rscript", help="an R with TraMineR and fastcluster")
    parser.add_argument("--sequenzo", default=sys.executable, help="a Python with Sequenzo")
    given = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed careflow is compiled
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder:
        inputs = Inputs(given.inputs.resolve(), Path(folder), given.seed)
        more = {"doors": (given.workloads, given.doors), "peers": (given.workloads, given.rscript, given.sequenzo)}
        for part in given.parts:
            import_module(f"benchmarks.{part}").run(inputs, *more.get(part, ()))


if __name__ == "__main__":
    main()
