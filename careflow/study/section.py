"""What all sections of a study share: strict keys, lists of names and spans of time."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from careflow.errors import StudyError

# Every time and span in careflow is a whole number of microseconds.
SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
UNITS = {"s": SECOND, "min": 60 * SECOND, "h": HOUR, "d": DAY, "w": 7 * DAY, "y": 8766 * HOUR}
SPAN = re.compile(rf"(\d+(?:\.\d+)?) ?({'|'.join(UNITS)})")


def microseconds(span: str) -> int:
    """The length of a span such as "90d" or "1.5h". A year is 365.25 days."""
    match = SPAN.fullmatch(span)
    if not match:
        raise ValueError(f'"{span}" is not a span: write a number and one of {", ".join(UNITS)}, such as "90d"')
    length = round(float(match[1]) * UNITS[match[2]])
    if length > 1000 * UNITS["y"]:
        raise ValueError(f'"{span}" is longer than the limit of 1,000 years')
    return length


def _checked(span: str) -> str:
    microseconds(span)
    return span


Span = Annotated[str, AfterValidator(_checked)]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str) else v)]
"""One name, or a list of them."""


class Section(BaseModel):
    """A table of the study file. Unknown keys are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, settings: dict[str, Any], origin: str = "The settings") -> Self:
        """Validate settings, listing all their problems at once."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            lines = [_describe(problem) for problem in error.errors()]
            raise StudyError("\n  ".join([f"{origin} cannot be used:", *lines])) from None

    def override(self, **settings: Any) -> Self:
        """A copy in which each setting that is not None replaces the study's."""
        given = {key: value for key, value in settings.items() if value is not None}
        return self.parse(self.model_dump(exclude_unset=True) | given)


def _describe(problem: Any) -> str:
    where = ".".join(map(str, problem["loc"]))
    what = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Value error, ")
    return f"{where}: {what}" if where else what
