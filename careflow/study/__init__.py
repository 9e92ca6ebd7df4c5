"""The study file: which dataset, how to read it, which cases, which window and which methods."""

import tomllib
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from careflow.errors import StudyError
from careflow.study.careflows import CareflowSettings
from careflow.study.clusters import Clusters
from careflow.study.fuzzy import FuzzySettings
from careflow.study.outcomes import Compare, Observation, Outcome
from careflow.study.pathway import CohortRules, PathwayRules
from careflow.study.report import ReportSettings
from careflow.study.section import Section
from careflow.study.source import Source
from careflow.study.watch import WatchSettings


class Study(Section):
    """All of a study's settings. Each has a default, so an empty file is a study."""

    title: str = ""
    dataset: str = Field("default", min_length=1, max_length=200)
    source: Source = Field(default_factory=Source)
    sources: dict[str, Source] = Field(default_factory=dict)
    cohort: CohortRules = Field(default_factory=CohortRules)
    pathway: PathwayRules = Field(default_factory=PathwayRules)
    careflows: CareflowSettings = Field(default_factory=CareflowSettings)
    clusters: Clusters = Field(default_factory=Clusters)
    fuzzy: FuzzySettings = Field(default_factory=FuzzySettings)
    outcomes: dict[str, Outcome] = Field(default_factory=dict)
    observation: Observation = Field(default_factory=Observation)
    compare: Compare = Field(default_factory=Compare)
    watch: WatchSettings = Field(default_factory=WatchSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise StudyError(f"Cannot open the study {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise StudyError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise StudyError(f"{path.name} is not valid TOML: {error}.") from None
        return cls.parse(settings, path.name)

    @model_validator(mode="after")
    def _follow_up_has_a_start(self) -> Self:
        if self.outcomes and not (self.pathway.until or self.pathway.whole):
            raise ValueError(
                "outcomes need a window with an end, or a pathway gives away its own outcome. Under [pathway], set "
                'until = "90d" or until = "an activity". For a description of whole pathways, set whole = true'
            )
        return self
