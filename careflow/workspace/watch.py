"""Surveillance: judge the rules in Cypher, rate the open cases, and keep the worklist as history."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pandas as pd

from careflow.analytics.classification import named
from careflow.analytics.watch.alerts import Alerts, alerts
from careflow.analytics.watch.cases import Watched
from careflow.analytics.watch.changes import changes
from careflow.analytics.watch.guidelines import NOT_YET_DUE, Judged
from careflow.analytics.watch.result import Watch
from careflow.analytics.watch.survey import Changed, Rated, rated, survey
from careflow.analytics.watch.trends import formed
from careflow.cypher import chains, rules, store
from careflow.errors import StudyError
from careflow.loader.export import write_table
from careflow.study.watch import WatchSettings
from careflow.workspace import Workspace
from careflow.workspace.export import spare_inputs
from careflow.workspace.queries import FROM_PATHWAYS
from careflow.workspace.saved import fingerprint, saved

VERDICTS, WORKLIST = "verdicts", "worklist of load "
_JUDGING = "1"  # change it when the same rules would give other verdicts


def watch(workspace: Workspace, settings: WatchSettings) -> Watch:
    with workspace.locked():
        if settings.grouping == "careflows" and "careflows" not in workspace.stored.groupings():
            workspace.careflows()  # stored, so that the next load can tell what it changed
        groups = workspace.grouping(settings.grouping)
        key = (settings, fingerprint(groups))
        return workspace.current.remembered("watch", lambda: _watch(workspace, settings, groups), key)


def export(workspace: Workspace, cases: pd.DataFrame, path: Path) -> Path:
    spare_inputs(workspace, path)
    write_table(cases, path)
    return path


def _watch(workspace: Workspace, settings: WatchSettings, groups: pd.Series) -> Watch:
    study, stored = workspace.study.model_copy(update={"watch": settings}), workspace.stored
    watched = Watched(study, workspace.timelines(), workspace.cohort(), workspace.windows())
    dataset = store.datasets(workspace.database)[study.dataset]
    verdicts = _verdicts(workspace, watched, dataset)
    judged = [Judged.of(watched, number, verdicts) for number in range(len(settings.rules))]
    workspace.progress("Rating open cases", 0, 0)
    modelled = (settings.outcome, settings.attributes, settings.min_risk)
    risks = saved(workspace, "alerts", Alerts, lambda: alerts(watched), modelled)
    changed, earlier = _changed(workspace, dataset.loads), _earlier_worklist(workspace, dataset.loads)
    groups = formed(watched, groups) if settings.grouping in FROM_PATHWAYS else groups
    asked = [settings.model_dump_json(), fingerprint(groups)]
    tables = saved(workspace, "rates", Rated, lambda: rated(watched, judged, groups), asked)
    result = survey(watched, judged, tables, risks, groups, changed, dataset.loads, earlier)
    stored.keep(f"{WORKLIST}{dataset.loads}", result.worklist[["case", "risk"]])
    return result


def _earlier_worklist(workspace: Workspace, load: int) -> tuple[int, pd.Series] | None:
    kept = [int(name.removeprefix(WORKLIST)) for name in workspace.stored.kept_names() if name.startswith(WORKLIST)]
    last = max((number for number in kept if number < load), default=0)
    table = workspace.stored.kept(f"{WORKLIST}{last}")
    return None if table is None else (last, table["case"])


def _changed(workspace: Workspace, load: int) -> Changed:
    stored, cohort = workspace.stored, workspace.cohort()
    touched, pathways = stored.kept(f"before load {load}"), stored.kept(f"pathways before load {load}")
    if touched is None or pathways is None:
        return []
    found = []
    for name, own in pathways.groupby("grouping"):
        if name in FROM_PATHWAYS and name in stored.groupings():
            now = cohort.by_case(stored.groups(name).reindex(cohort.pathways["key"]))
            before = touched[touched["grouping"] == name].set_index("case")["group"].reindex(touched["case"].unique())
            found.append(changes(cohort, name, now, own.set_index("key")["group"], before))
    return found


def _verdicts(workspace: Workspace, watched: Watched, dataset: store.Dataset) -> pd.DataFrame:
    """A row for each watched case. Only those that a load or the new date can have changed are judged again."""
    timelines, guidelines, ids = watched.timelines, watched.study.watch.rules, watched.cases["case"]
    if not guidelines:
        return pd.DataFrame()
    if not (watched.ends or watched.until_last_event or watched.stop.exists.any()):
        for name in (name for name, rule in guidelines.items() if rule.needs_end):
            raise StudyError(
                f'Rule "{name}" holds until a case ends, and the study does not say how one ends. Give the rule a '
                '`within`, list `ends` under [watch], or set until = "last_event" under [observation].'
            )
    activities = timelines.events["activity"].cat.categories

    def resolve(names: Sequence[str]) -> list[str]:
        return activities[named(activities, names, timelines.classification)].tolist()

    recipe = _recipe(workspace, watched)
    valid = _still_valid(workspace, watched, dataset, recipe)
    rows = ids.index if valid is None else ids.index[~ids.isin(valid["case"])]
    if valid is None or len(rows):
        given = rules.parameters(list(guidelines.values()), watched.ends, resolve)
        fresh = rules.judge(workspace.stored, _bounds(watched, rows), given, timelines.as_of, workspace.progress)
        valid = fresh if valid is None else pd.concat([valid[fresh.columns], fresh], ignore_index=True)
        made = {"recipe": pd.Categorical([recipe])[np.zeros(len(valid), int)], "version": dataset.version}
        workspace.stored.keep(VERDICTS, valid.assign(**made, as_of=timelines.as_of))
    return valid.set_index("case").reindex(ids)


def _recipe(workspace: Workspace, watched: Watched) -> str:
    """A digest of all that decides a verdict, apart from the data and the date."""
    study = watched.study
    with workspace.locked() as stamp:
        parts = [_JUDGING, stamp.split()[1], watched.ends, study.observation.model_dump_json()]
    parts += [rule.model_dump_json(exclude={"only"}) for rule in study.watch.rules.values()]
    return blake2b(json.dumps(parts).encode(), digest_size=12).hexdigest()


def _still_valid(workspace: Workspace, watched: Watched, dataset: store.Dataset, recipe: str) -> pd.DataFrame | None:
    kept, timelines = workspace.stored.kept(VERDICTS), watched.timelines
    if kept is None or kept.empty or kept["recipe"][0] != recipe or kept["as_of"][0] > timelines.as_of:
        return None
    stale = kept["case"].isin(chains.touched_since(workspace.database, dataset, int(kept["version"][0]))["case"])
    if (then := kept["as_of"][0]) < timelines.as_of:
        stale |= kept.filter(like="status").eq(NOT_YET_DUE).any(axis=1)
        stale |= kept["case"].isin(timelines.cases["case"][watched.last.time > then])  # were still to come
    return kept[~stale]


def _bounds(watched: Watched, rows: pd.Index) -> pd.DataFrame:
    """These cases as `rules.judge` takes them."""
    timelines = watched.timelines
    cases = timelines.cases[["case"]].assign(
        events=np.bincount(timelines.events["_case"], minlength=len(timelines.cases))
    )
    for name, edge in (("start", watched.windows.start), ("stop", watched.stop)):
        cases = cases.assign(
            **{f"{name}_time": edge.instants, f"{name}_offset": edge.offset, f"{name}_is_date": edge.is_date}
        )
    return cases.loc[rows]
