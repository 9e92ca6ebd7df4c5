"""The study's outcomes, how long cases are observed, and what else is compared between groups."""

from typing import Literal, Self

from pydantic import Field, model_validator

from careflow.study.section import Names, Section, Span, microseconds


class Outcome(Section):
    """[outcomes.NAME]: what can happen after the window closes."""

    activities: Names = Field(min_length=1)
    ruled_out_by: Names = ()  # the case ended well
    competing: Names = ()  # the outcome can no longer happen, as after a death from another cause
    horizon: Span | None = None  # follow-up ends this long after it starts
    recurrent: bool = False  # an occurrence before follow-up does not leave the case out

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        roles = [*set(self.activities), *set(self.ruled_out_by), *set(self.competing)]
        if twice := sorted({name for name in roles if roles.count(name) > 1}):
            raise ValueError(f'"{twice[0]}" can be in only one of activities, ruled_out_by and competing')
        if self.horizon and not microseconds(self.horizon):
            raise ValueError("the horizon must be longer than zero")
        return self


class Observation(Section):
    """[observation]: until when an outcome would have been recorded."""

    until: Literal["extract", "last_event"] = "extract"
    lost: Names = ()  # activities that end observation, such as a transfer out
    last_day: str = "observation_end"  # the attribute, if the cases have it, with the last day each was observed


class Biomarker(Section):
    """[compare.biomarkers.NAME]: a measurement, reduced to one value a case."""

    activities: Names = Field(min_length=1)
    attribute: str | None = None  # the event attribute that holds the number, if not the event's value
    reduce: Literal["median", "mean", "first", "last", "min", "max"] = "median"
    during: Literal["window", "follow_up"] = "window"
    unit: str = ""


class TimeBetween(Section):
    """[compare.times.NAME]: from a case's first `start` to its next `until`."""

    start: Names = Field(min_length=1)
    until: Names = Field(min_length=1)
    unit: Literal["min", "h", "d", "w", "y"] = "d"


class Compare(Section):
    """[compare]: what groups are compared on, beside their outcomes."""

    covariates: Names = ()  # attributes that risks and hazards are adjusted for
    describe: Names | None = None  # attributes of the descriptive table; by default those of the cases
    reference: str | None = None  # the group that hazard ratios are against; by default the largest
    biomarkers: dict[str, Biomarker] = Field(default_factory=dict)
    times: dict[str, TimeBetween] = Field(default_factory=dict)
