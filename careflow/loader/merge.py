"""Work out what a load changes, by laying its tables over what is stored. Nothing here writes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from careflow.cypher.chains import complete
from careflow.errors import InputError
from careflow.frames import in_chain_order, is_attribute, row_hashes, stack, taken, typed, with_columns
from careflow.loader.extract import EventTable

MOST_EVENTS_PER_CASE = 100_000
_ALWAYS = ["activity", "time", "_offset", "_date", "_source"]
_OPTIONAL, _OF_END = ["end", "value", "order", "_id"], ["_end_offset", "_end_date"]
LOOKALIKES = (
    "new events with the case, activity and time of a stored one (if they are corrections, see --replace-cases)"
)


@dataclass(frozen=True)
class Stored:
    """What the graph has on the cases and patients that a load names."""

    cases: pd.DataFrame
    events: pd.DataFrame
    patients: pd.DataFrame
    columns: dict[str, list[str]]  # see Dataset


@dataclass(frozen=True)
class Change:
    """The new and changed cases with all their events in chain order, and the new and changed patients."""

    cases: pd.DataFrame  # `_serial` is missing for a new case
    events: pd.DataFrame
    patients: pd.DataFrame
    columns: dict[str, list[str]]
    counts: dict[str, int]
    oddities: dict[str, int]


def merge(stored: Stored, tables: list[EventTable], types: dict[str, str], mode: str | None) -> Change:
    """mode: "replace" drops the named cases' stored events first; "add" takes lookalikes without asking."""
    ids = pd.Index(named(tables, "case"))
    before = with_columns(stored.events, _case=ids.get_indexer(stored.cases["case"])[stored.events["_case"].to_numpy()])
    rows = [ids.get_indexer(table.cases["case"]) for table in tables]
    events = with_columns(before, _given=False)
    if mode == "replace":
        for table, cases in zip(tables, rows, strict=True):
            events = events[~_owned(events, table, cases)] if len(table.events) else events

    columns, lookalikes = dict(stored.columns), 0
    for table, cases in zip(tables, rows, strict=True):
        given = with_columns(table.events, _case=cases[table.events["_case"].to_numpy()], _given=True)
        known = columns.get(table.source or "", [])
        if table.whole:
            events = stack([events[~_owned(events, table, cases)], given])
        else:
            events, alike = _added(events, given, table, known, ask=mode is None)
            lookalikes += alike
        columns[table.source or ""] = sorted({*known, *_spoken_of(table), *_marks(table)})

    _refuse_long_chains(events, ids)
    events = complete(events)
    counts, touched = _event_changes(before, events, len(ids))
    cases, differs = _overlaid(
        stored.cases.drop(columns="_events"), [(table.cases, table.whole) for table in tables], ids, types
    )
    cases["patient"] = cases["patient"].where(cases["patient"].notna(), cases["case"])
    new = cases["_serial"].isna().to_numpy()
    write = new | touched | differs
    counts |= {"new_cases": new.sum(), "changed_cases": (write & ~new).sum(), "unchanged_cases": (~write).sum()}

    people = pd.Index(named(tables, "patient"), name="patient")
    patients, altered = _overlaid(stored.patients, [(table.patients, False) for table in tables], people, types)
    altered |= ~people.isin(stored.patients["patient"])
    counts["patients_described"] = altered.sum()

    del events["_given"]
    events = events if write.all() else taken(events, write[events["_case"].to_numpy()])
    return Change(
        cases=cases[write].reset_index(drop=True),
        events=in_chain_order(with_columns(events, _case=(np.cumsum(write) - 1)[events["_case"].to_numpy()])),
        patients=patients[altered],
        columns=columns,
        counts={name: int(count) for name, count in counts.items()},
        oddities={LOOKALIKES: lookalikes} if lookalikes else {},
    )


def named(tables: list[EventTable], what: str) -> pd.Index:
    """The distinct cases of these tables, or the distinct patients that they describe."""
    frames = [table.cases if what == "case" else table.patients for table in tables]
    return pd.Index(
        pd.unique(np.concatenate([[], *(frame[what].to_numpy(object) for frame in frames)])), object, name=what
    )


def _owned(events: pd.DataFrame, table: EventTable, cases: np.ndarray) -> np.ndarray:
    """The events that a table speaks for: its source's, in the cases that it names."""
    source = events["_source"] == table.source if table.source else events["_source"].isna()
    return source.to_numpy(bool) & events["_case"].isin(cases).to_numpy()


def _spoken_of(table: EventTable) -> list[str]:
    """The optional columns that a table has, even if it leaves them blank."""
    return [*(name for name in _OPTIONAL if name not in table.absent), *filter(is_attribute, table.events)]


def _marks(table: EventTable) -> list[str]:
    """Which of careflow's marks its events carry, and so must be read back."""
    return [name for name in ("_date", "_end_date") if table.events[name].any()] + ["_source"] * bool(table.source)


def _added(
    events: pd.DataFrame, given: pd.DataFrame, table: EventTable, known: list[str], ask: bool
) -> tuple[pd.DataFrame, int]:
    """Add a long table's rows. One with an id replaces its earlier version; one without is kept if it is there.

    Rows are compared on the columns that both sides can have had, so an extract that gains or loses a
    column does not double its events.
    """
    near = _owned(events, table, given["_case"].unique())
    if not near.any():
        return stack([events, given]), 0
    both = stack([events[near], given])
    is_new = np.arange(len(both)) >= near.sum()
    spoken = _spoken_of(table)
    shared = [name for name in spoken if name in known and not (name == "order" and table.positional)]
    compared = [*_ALWAYS, *shared, *(_OF_END if "end" in shared else ())]
    by_id = both["_id"].notna().to_numpy() & ("_id" in shared)
    identity = np.where(by_id, row_hashes(both, ["_case", "_id"]), row_hashes(both, ["_case", *compared]))
    old, new = _paired(identity[~is_new], identity[is_new])
    new += near.sum()
    lacking = both.columns.difference(["_case", "_given", *_ALWAYS, *spoken, *(_OF_END if "end" in spoken else ())])
    for name in lacking:  # what the later file does not speak of stays
        both.iloc[new, both.columns.get_loc(name)] = both[name].array[old]

    unmatched = ~by_id | is_new
    unmatched[old] = unmatched[new] = False
    alike = _lookalikes(both, unmatched, is_new)
    if ask and alike.any():
        _refuse_restated(both, alike, is_new, compared, table.file)
    return stack([events[~near], both.drop(index=old)]), int((alike & is_new).sum())


def _lookalikes(both: pd.DataFrame, unmatched: np.ndarray, is_new: np.ndarray) -> np.ndarray:
    """Stored and new rows that did not match, though they share a case, an activity and a time."""
    rows = [np.flatnonzero(unmatched & side) for side in (~is_new, is_new)]
    pairs = _paired(*(row_hashes(both.take(side), ["_case", "activity", "time"]) for side in rows))
    alike = np.zeros(len(both), bool)
    for side, paired in zip(rows, pairs, strict=True):
        alike[side[paired]] = True
    return alike


def _refuse_restated(both: pd.DataFrame, alike: np.ndarray, is_new: np.ndarray, names: list[str], file: str) -> None:
    """Stop where a case's events come again with one column changed throughout: adding them would double it."""
    times = both[alike].groupby("_case")["time"].nunique()
    suspect = both["_case"].isin(times.index[times > 1]).to_numpy()
    for name in names:
        values = pd.DataFrame({"case": both["_case"][suspect], "new": is_new[suspect]})
        values["value"] = row_hashes(both[suspect], [name])
        distinct = values.drop_duplicates().groupby("case")["value"].agg(["size", "nunique"])
        if restated := int(((distinct["size"] == 2) & (distinct["nunique"] == 2)).sum()):
            raise InputError(
                f'{file} repeats the stored events of {restated:,} cases, with another value of "{name.strip("_")}" '
                "throughout. Nothing was written.\nIf the file corrects these cases, load it with --replace-cases, and "
                "list columns that describe the case under `case_attributes`. If these are further events, use --add."
            )


def _paired(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions of equal hashes, each used once: the second of a kind on one side meets the second on the other."""

    def numbered(hashes: np.ndarray) -> pd.Index:
        column = pd.Series(hashes)
        repeated = column[column.duplicated(keep=False)]
        column[repeated.index] += repeated.groupby(repeated).cumcount().astype("uint64")
        return pd.Index(column)

    found = numbered(left).get_indexer(numbered(right))
    return found[found >= 0], np.flatnonzero(found >= 0)


def _event_changes(before: pd.DataFrame, after: pd.DataFrame, cases: int) -> tuple[dict[str, int], np.ndarray]:
    """Count the events that are new, changed, unchanged and removed, and mark the cases whose events differ."""
    touched = np.zeros(cases, bool)
    came, went, changed = len(after), 0, 0
    if len(before):
        sides = (before, after)
        hashes = [row_hashes(side, side.columns.difference(["order", "_given"])) for side in sides]
        rest = [side.drop(index=side.index[same]) for side, same in zip(sides, _paired(*hashes), strict=True)]
        went, came = map(len, rest)
        had_ids = before["_id"].notna().any()
        slots = [
            np.where(r["_id"].notna() & had_ids, *(row_hashes(r, ["_case", "_source", by]) for by in ("_id", "time")))
            for r in rest
        ]
        changed = len(_paired(*slots)[0])
        sums = np.zeros((2, cases), "uint64")
        for total, side, content in zip(sums, sides, hashes, strict=True):
            np.add.at(total, side["_case"].to_numpy(), pd.util.hash_array(content + row_hashes(side, ["order"])))
        touched = sums[0] != sums[1]
    touched[after["_case"].to_numpy()] |= not len(before)
    counts = {"new_events": came - changed, "changed_events": changed, "removed_events": went - changed}
    return counts | {"unchanged_events": after["_given"].sum() - came}, touched


def _overlaid(
    stored: pd.DataFrame, layers: list[tuple[pd.DataFrame, bool]], ids: pd.Index, types: dict[str, str]
) -> tuple[pd.DataFrame, np.ndarray]:
    """One row an id, with the last value given for each column, and whether that differs from the stored row.

    A blank erases only in a layer that is marked whole, and never erases the patient.
    """
    before = stored.set_index(ids.name).reindex(ids)
    after = {name: before[name].astype(object).where(before[name].notna(), None).to_numpy() for name in before}
    original = {name: values.copy() for name, values in after.items()}
    for frame, whole in layers:
        rows = ids.get_indexer(frame[ids.name])
        for name in frame.columns.drop(ids.name):
            given = frame[name].notna().to_numpy()
            values = after.setdefault(name, np.full(len(ids), None))
            if whole and name != "patient":
                values[rows] = None
            values[rows[given]] = frame[name][given].to_numpy(object)
    differs = np.zeros(len(ids), bool)
    for name, values in after.items():
        differs |= values != original.get(name)
    columns = {name: typed(values, types[name]) if name in types else values for name, values in after.items()}
    return pd.DataFrame({ids.name: ids.to_numpy(), **columns}), differs


def _refuse_long_chains(events: pd.DataFrame, ids: pd.Index) -> None:
    sizes = np.bincount(events["_case"].to_numpy(), minlength=1)
    if sizes.max() > MOST_EVENTS_PER_CASE:
        raise InputError(
            f'Case "{ids[sizes.argmax()]}" would have {sizes.max():,} events, and the limit is '
            f"{MOST_EVENTS_PER_CASE:,}. Check that the case column is the right one. Nothing was written."
        )
