"""Which column of a table plays which role: as the source says, or else by its usual name."""

from collections.abc import Iterable
from dataclasses import dataclass

from careflow.errors import InputError
from careflow.loader.cells import Table, matches, plain
from careflow.loader.times import CLOCK, MIDNIGHT, Written
from careflow.study.source import ROW_POSITION, Event, Source, expand

# Plain names. Those before a bar are preferred to those after it. Between two in one group, the user chooses.
_USUAL = {
    "case": "case caseid caseconceptname | casenumber caseno idcase traceid trace episodeid episode caso idcaso"
    " | encounterid admissionid hadmid",
    "patient": "patient patientid casepatient casepatientid | subjectid personid mrn paciente idpaciente",
    "activity": "activity conceptname activityname | event eventname atividade actividad evento | eventtype task",
    "time": "time timestamp timetimestamp datetime date eventtime eventdate eventdatetime eventtimestamp activitytime"
    " activitydate data datahora fecha start starttime startdate startdatetime starttimestamp"
    " | completetimestamp completetime complete",
    "clock": "time eventtime starttime hour hora timeofday",
    "end": "end endtime enddate enddatetime endtimestamp"
    " | stop stoptime stopdate completetimestamp completetime complete",
    "end_clock": "endtime stoptime",
    "value": "value | valuenum numericvalue valor",
    "event_id": "eventid",
    "order": "order",
}
_CASE_PREFIX = "case:"


class NoSuchColumn(InputError):
    """The table is not one that the source describes."""


@dataclass(frozen=True)
class Layout:
    """A source's roles, under the names that one table has for them."""

    case: tuple[str, ...]
    patient: tuple[str, ...]
    event_id: tuple[str, ...]
    order: str | None
    events: tuple[Event, ...]
    case_attributes: dict[str, str]  # column -> name. In a table of patients, they are the patient's.
    event_attributes: tuple[str, ...]  # of every kind of event

    @property
    def attributes(self) -> dict[str, str]:
        own = [*self.event_attributes, *(name for event in self.events for name in event.attributes)]
        return {name: name for name in own} | self.case_attributes

    @property
    def columns(self) -> list[str]:
        """All that is read."""
        names = [*self.case, *self.patient, *self.event_id, self.order, *self.attributes]
        return [name for name in dict.fromkeys(names + _event_columns(self.events)) if name]


def _event_columns(events: Iterable[Event]) -> list[str | None]:
    return [n for e in events for n in (*e.activity, *e.time, e.clock, *e.end, e.end_clock, e.value, *e.attributes)]


def lay_out(table: Table, source: Source) -> Layout:
    finder = _Finder(table, source)
    patient = finder.role("patient", source.patient)
    case = () if source.rows == "patients" else finder.role("case", source.case)
    if not (case or patient):
        raise finder.lacks("patient" if source.rows == "patients" else "case")
    events = tuple(map(finder.event, source.events))
    if source.rows == "events" and not events:
        events = (finder.main_event(),)
    long = source.rows == "events"
    event_id = finder.role("event_id", source.event_id) if long else ()
    order = None if source.order == ROW_POSITION or not long else _first(finder.role("order", _one(source.order)))

    listed = finder.named(source.case_attributes, "case_attributes")
    if source.attributes is None:
        rest = [name for name in table.columns if name not in finder.taken and name not in table.unnamed]
    else:
        rest = list(finder.named(source.attributes, "attributes"))
    of_case = [name for name in rest if not long or name.lower().startswith(_CASE_PREFIX)]
    names = {
        c: c[len(_CASE_PREFIX) :].strip() or c if c.lower().startswith(_CASE_PREFIX) else c for c in (*listed, *of_case)
    }
    finder.check_settings()
    return Layout(case or patient, patient, event_id, order, events, names, tuple(n for n in rest if n not in names))


def _one(name: str | None) -> tuple[str, ...]:
    return () if name is None else (name,)


def _first(names: tuple[str, ...]) -> str | None:
    return names[0] if names else None


def has_dates(table: Table, name: str) -> bool:
    """Whether most of a column's first texts are dates, in either order."""
    texts = table.columns[name].texts[:200]
    written = Written(texts)
    return any(written.parse(order, 2000).known.sum() * 2 > len(texts) for order in ("day-first", "month-first"))


def usual_columns(table: Table, role: str) -> list[list[str]]:
    """The columns that have a usual name for a role, in groups from the most to the least usual."""
    return [[name for name in table.columns if plain(name) in usual.split()] for usual in _USUAL[role].split("|")]


class _Finder:
    def __init__(self, table: Table, source: Source) -> None:
        self.table, self.source = table, source
        declared = [
            *(*source.case, *source.patient, *source.time, *source.end, *source.event_id, *source.ignore),
            *(source.activity, source.clock, source.end_clock, source.value, source.order),
            *(*source.case_attributes, *(source.attributes or ())),
            *_event_columns(source.events),
        ]
        self.taken = {table.find(name) for name in declared if name}

    def named(self, names: Iterable[str], key: str) -> tuple[str, ...]:
        found = {name: self.table.find(name) for name in names if name}
        if absent := [name for name, own in found.items() if own is None]:
            raise NoSuchColumn(
                f'{self.table.file} has no column "{absent[0]}", which `{key}` names. '
                f"Its columns are {self.table.listing()}."
            )
        return tuple(filter(None, found.values()))

    def lacks(self, role: str) -> NoSuchColumn:
        flag = f", or with --{role}" if role != "patient" else ""
        return NoSuchColumn(
            f'{self.table.file}: no column has a usual name for the {role}. Name it in the study with {role} = "..."'
            f"{flag}; `careflow init FILE` drafts a study. The columns are {self.table.listing()}."
        )

    def role(self, role: str, declared: tuple[str, ...]) -> tuple[str, ...]:
        if declared:
            return self.named(declared, role)
        for usual in usual_columns(self.table, role):
            found = self._likely(role, [name for name in usual if name not in self.taken])
            if role in found and list(self.table.columns)[:3] == ["case", "patient", "activity"]:  # our own export
                found = [role]
            if len(found) > 1:
                raise InputError(
                    f'{self.table.file}: both "{found[0]}" and "{found[1]}" could be the {role}. '
                    f'Choose in the study, with {role} = "{found[0]}" for one.'
                )
            if found:
                self.taken.add(found[0])
                return (found[0],)
        return ()

    def _likely(self, role: str, names: list[str]) -> list[str]:
        """Of the columns with a usual name for the role, those whose cells do not speak against it."""
        if role in ("clock", "end_clock"):
            return [name for name in names if self._mostly(name, CLOCK)]
        if role == "order":  # in a hospital, an order is as often something ordered
            return [n for n in names if n == "order" and matches(self.table.columns[n].texts, r"-?[\d.]+").all()]
        if role in ("time", "end") and len(names) > 1 and not self.source.time_unit:
            return [name for name in names if has_dates(self.table, name)] or names
        return names

    def _mostly(self, name: str, pattern: str) -> bool:
        texts = self.table.columns[name].texts[:200]
        return bool(matches(texts, pattern).sum() * 2 > len(texts))

    def main_event(self) -> Event:
        source, find = self.source, self.table.find
        activity = self.role("activity", _one(source.activity)) if source.activity or not source.name else ()
        if not (activity or source.name):
            raise self.lacks("activity")
        time, end = source.time, source.end
        if not time and (start := find("start_timestamp")) and (complete := find("time:timestamp")):  # as pm4py writes
            time, end = (start,), end or (complete,)
            self.taken |= {start, complete}
        if not (time := self.role("time", time)):
            raise self.lacks("time")
        end = self.role("end", end)
        return Event.model_construct(
            name=source.name,
            activity=activity,
            time=time,
            clock=self._clock("clock", source.clock, time),
            end=end,
            end_clock=self._clock("end_clock", source.end_clock, end),
            value=_first(self.role("value", _one(source.value))),
        )

    def _clock(self, role: str, declared: str | None, dates: tuple[str, ...]) -> str | None:
        """A column of times of day is looked for only beside one of bare dates."""
        bare = dates and all(self._mostly(name, f"[^:]*(?:{MIDNIGHT})?") for name in dates)
        return _first(self.role(role, _one(declared))) if declared or bare else None

    def event(self, event: Event) -> Event:
        lists = {key: self.named(getattr(event, key), key) for key in ("activity", "time", "end", "attributes")}
        single = {key: _first(self.named(_one(getattr(event, key)), key)) for key in ("clock", "end_clock", "value")}
        return event.model_copy(update=lists | single)

    def check_settings(self) -> None:
        """A misspelt column would leave its codes unlabelled, or its range unchecked, without a word."""
        for key in ("labels", "lookups", "ranges", "missing", "skip_if_blank", "ignore", "text", "numbers"):
            self.named(expand(tuple(name for name in getattr(self.source, key) if name != "*")), key)
