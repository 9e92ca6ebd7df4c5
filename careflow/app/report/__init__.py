"""A run's report: one HTML file, its tables as a workbook and its figures as SVG."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from careflow.analytics.disclosure import Disclosure
from careflow.app.report import about, careflows, clusters, figures, fuzzy, outcomes, watch
from careflow.app.report.document import Chapter, Figure, Part, Table, grouping_name
from careflow.app.report.page import page
from careflow.app.report.workbook import workbook
from careflow.errors import CareflowError
from careflow.progress import Progress, silent
from careflow.workspace.run import Run

HTML, WORKBOOK = "report.html", "tables.xlsx"


@dataclass(frozen=True, repr=False)
class Report:
    """files: their contents, by their paths within the report's folder."""

    name: str
    exact: bool
    files: dict[str, bytes]

    def write(self, workspace_folder: str | Path = ".") -> Path:
        """Replace the study's earlier report under reports/, and return the folder."""
        folder = Path(workspace_folder) / "reports" / self.name
        try:
            (folder / "figures").mkdir(parents=True, exist_ok=True)
            # The workbook goes first: Excel locks it, and the earlier report is then left whole.
            for name in sorted(self.files, key=lambda name: name != WORKBOOK):
                (folder / name).write_bytes(self.files[name])
            for earlier in folder.glob("figures/figure-[0-9]*.svg"):
                if earlier.relative_to(folder).as_posix() not in self.files:
                    earlier.unlink()
        except OSError as error:
            raise CareflowError(f'Cannot write "{error.filename}": {error.strerror}. Is it open elsewhere?') from None
        return folder

    def zipped(self) -> bytes:
        content = BytesIO()
        with ZipFile(content, "w", ZIP_DEFLATED) as archive:
            for name, data in self.files.items():
                archive.writestr(name, data)
        return content.getvalue()


def report(run: Run, *, exact_counts: bool | None = None, progress: Progress = silent) -> Report:
    """`exact_counts` overrides the study's. An exact report has a name of its own, so that the two never mix."""
    rules = Disclosure(run.study.report.exact_counts if exact_counts is None else exact_counts)
    marks, files = about.marks(run, rules), {}
    chapters = _numbered([Chapter(title, list(parts)) for title, parts in _chapters(run, rules)])
    drawn = [(c.parts, place, p) for c in chapters for place, p in enumerate(c.parts) if isinstance(p, Figure)]
    for number, (parts, place, figure) in enumerate(drawn, 1):
        progress("Drawing figures", number - 1, len(drawn))
        drawing = figures.drawn(figure.drawing)
        parts[place] = replace(figure, drawing=figures.cleaned(drawing, f"f{number}"))
        stem = re.sub(r"[^a-z0-9]+", "-", figure.title.lower())[:50].strip("-")
        files[f"figures/{stem}.svg"] = figures.cleaned(drawing, "f", marks).encode()
    content = run.study.title or run.name, marks, about.facts(run, rules), about.PROTECTED * (not rules.exact), chapters
    files = {HTML: page(*content).encode(), WORKBOOK: workbook(*content), **files}
    return Report(run.name + " (exact counts)" * rules.exact, rules.exact, files)


def _chapters(run: Run, rules: Disclosure) -> Iterator[tuple[str, Iterator[Part]]]:
    yield "Cohort", about.cohort(run, rules)
    if run.fuzzy:
        yield "Fuzzy mining", fuzzy.chapter(run.fuzzy, rules)
    if run.careflows:
        yield "Careflows", careflows.chapter(run.careflows, rules)
    if run.clusters:
        yield "Clusters", clusters.chapter(run.clusters, rules)
    for name, result in run.outcomes.items():
        title = f"Outcomes by {grouping_name(name)}" + " (descriptive)" * result.descriptive
        yield title, outcomes.chapter(run, result, rules)
    if run.watch:
        yield "Surveillance", watch.chapter(run.watch, run.clusters, rules)
    yield "Data, settings and software", about.provenance(run, rules)


def _numbered(chapters: list[Chapter]) -> list[Chapter]:
    """Without the empty tables, and with a number in front of each other table's and figure's title."""
    last: Counter[str] = Counter()

    def numbered(part: Part) -> Part:
        if isinstance(part, str):
            return part
        last[kind := type(part).__name__] += 1
        return replace(part, title=f"{kind} {last[kind]}. {part.title}")

    return [
        Chapter(chapter.title, [numbered(p) for p in chapter.parts if not (isinstance(p, Table) and p.frame.empty)])
        for chapter in chapters
    ]
