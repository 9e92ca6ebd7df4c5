"""How soon the app answers on the registry, once its analyses have been run."""

from statistics import median

from benchmarks.browser import Browser
from benchmarks.common import heading, row
from benchmarks.workloads import Inputs
from tests.bench import Bench

PAGES = ("Study", "Careflows", "Phenotypes", "Clusters", "Outcomes", "Watch", "Cypher", "Report", "Data")
SELECTIONS = {
    ("Careflows", "Phenotype"): ("Sankey", "Sunburst", "Graph"),
    ("Phenotypes", "Group"): ("Timings", "Who they are", "Risk", "Survival", "Cases"),
}


def run(inputs: Inputs) -> None:
    with inputs["registry"].loaded() as workspace:
        careflows = len(workspace.run().careflows.careflows)
        with Bench(workspace.folder).app() as page:
            browser = Browser(page)
            first = browser.reload("Past loads")
            heading(f"The app, with {careflows} careflows", "Seconds", *PAGES)
            row("First visit", *[browser.open(name) for name in PAGES[:-1]], first)
            browser.open("Data")
            row("Again", *map(browser.open, PAGES))
            times = {}
            for (name, label), views in SELECTIONS.items():
                browser.open(name)
                for view in views:
                    browser.open(view, "tab")
                    times[view] = median(browser.select(label, position) for position in (1, 2, 3))
            heading("Choosing a phenotype", *times, "Most MB sent")
            row(*times.values(), browser.most / 1e6)
