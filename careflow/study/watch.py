"""The study's [watch] table: guideline rules, alerts and trends."""

from typing import Literal, Self

from pydantic import Field, model_validator

from careflow.study.pathway import Rule
from careflow.study.section import Names, Section, Span, microseconds

MOST_RULES = 100
Period = Literal["week", "month", "quarter", "year"]
_GOES_WITH = {
    "starts_with": {"among"},
    "occurs": {"after", "within", "early", "every"},
    "never": {"after", "within", "before"},
}


class Guideline(Section):
    """[watch.rules.NAME]: one of `starts_with`, `occurs` and `never`, with what qualifies it."""

    starts_with: Names = ()
    among: Names = ()  # the activities that must not come first; by default all others
    occurs: Names = ()
    never: Names = ()
    before: Names = ()
    after: Names = ()  # each such event starts the clock; by default the window's start does
    within: Span | None = None
    early: Span | None = None  # an event this long before `after` counts too
    every: Span | None = None
    only: tuple[Rule, ...] = ()  # the scope, written like cohort rules

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.starts_with, *self.among, *self.occurs, *self.never, *self.before, *self.after)

    @property
    def needs_end(self) -> bool:
        """Whether it holds for as long as the case lasts."""
        return not (self.starts_with or self.before or self.within)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = {key for key, value in self if value} - {"only"}
        kinds = given & set(_GOES_WITH)
        if len(kinds) != 1:
            raise ValueError("a rule has exactly one of `starts_with`, `occurs` and `never`")
        [kind] = kinds
        if stray := sorted(given - kinds - _GOES_WITH[kind]):
            raise ValueError(f"`{stray[0]}` does not go with `{kind}`")
        if self.before and (self.after or self.within):
            raise ValueError("`before` goes with neither `after` nor `within`")
        if self.early and (self.every or not self.after):
            raise ValueError("`early` needs `after`, and does not go with `every`")
        if self.every and not microseconds(self.every):
            raise ValueError("`every` must be longer than zero")
        if self.every and self.within and microseconds(self.every) > microseconds(self.within):
            raise ValueError("`every` is longer than `within`, so nothing would ever be due")
        return self


class WatchSettings(Section):
    grouping: str = "careflows"
    site: str | None = None  # the attribute that says where a case is treated
    period: Period = "quarter"
    outcome: str | None = None  # of the alerts and trends; by default the study's first
    attributes: Names | None = None  # that the risk model may use; by default the covariates of [compare]
    min_risk: float | None = Field(None, gt=0, lt=1)  # for the worklist; by default twice the base rate
    ends: Names | None = None  # activities after which no rule is due; by default all that end follow-up
    rules: dict[str, Guideline] = Field(default_factory=dict, max_length=MOST_RULES)
