"""The study's [cohort] and [pathway] tables: which cases, and how their events become steps."""

from datetime import date
from typing import Literal, Self

from pydantic import Field, model_validator

from careflow.study.section import SPAN, Names, Section, Span, microseconds


class Rule(Section):
    """One test of a case: by an attribute, by its events, or by the day its window starts."""

    name: str | None = None  # for the attrition table
    attribute: str | None = None
    values: tuple[bool | float | str, ...] = ()
    min: float | None = None
    max: float | None = None
    missing: bool = False  # a case without the attribute meets the rule
    activities: Names = ()
    at_least: int = Field(1, ge=1)
    when: Literal["ever", "before", "during", "after"] = "ever"  # beside the window
    first_day: date | None = None
    last_day: date | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [
            {"attribute", "values", "min", "max", "missing"},
            {"activities", "at_least", "when"},
            {"first_day", "last_day"},
        ]
        tests = self.values or self.missing or self.min is not None or self.max is not None
        whole = (self.attribute and tests) or self.activities or self.first_day or self.last_day
        if not whole or sum(bool(keys & self.model_fields_set) for keys in kinds) > 1:
            raise ValueError(
                "a rule has one of: `attribute` with `values`, `min`, `max` or `missing`; "
                "`activities`; `first_day` or `last_day`"
            )
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise ValueError("`first_day` is after `last_day`")
        return self


class CohortRules(Section):
    """A case is in the cohort if it meets every `include` rule and no `exclude` rule."""

    include: tuple[Rule, ...] = ()
    exclude: tuple[Rule, ...] = ()


class PathwayRules(Section):
    """The window, then the rules that turn its events into steps, in the order that they apply."""

    start: Names = ()  # the index event; without it, the case's first event
    until: Names = ()  # a span, or the activities that close the window
    include_start: bool = True
    include_end: bool | None = None
    whole: bool = False  # outcomes on whole pathways, which only describes them

    aggregates: bool = False  # steps are the aggregate events of fuzzy mining
    classification: str | None = None
    level: str | None = None
    unmapped: Literal["keep", "drop"] = "keep"
    keep: Names = ()
    drop: Names = ()
    min_cases: int = Field(1, ge=1)  # steps that fewer cases have are dropped
    order: Names = ()  # of steps at the same instant
    drop_duplicates: bool = False
    join_simultaneous: bool = False
    merge_repeats: bool | Span = False  # a span is the longest gap that is bridged
    first_only: bool = False
    stratify: str | None = None

    @property
    def span(self) -> int | None:
        """The window's length, if `until` gives one."""
        return microseconds(self.until[0]) if len(self.until) == 1 and SPAN.fullmatch(self.until[0]) else None

    @property
    def includes_end(self) -> bool:
        """By default a closing event is in the window, and a span's last instant is not."""
        return not self.span if self.include_end is None else self.include_end

    @property
    def closing(self) -> tuple[str, ...]:
        """The activities that close the window."""
        return self.until if self.span is None else ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.span == 0:
            raise ValueError("`until` must be longer than zero")
        if self.whole and self.until:
            raise ValueError("`whole` and `until` contradict each other: keep one")
        if not self.classification and (self.level or self.aggregates or self.unmapped == "drop"):
            raise ValueError("`level`, `unmapped` and `aggregates` need a `classification` file")
        if self.level and self.aggregates:
            raise ValueError("steps come from either `level` or `aggregates`: keep one")
        return self
