"""The risk model: no leak, no alerts without skill, and skill on the synthetic registry."""

import tomllib
from dataclasses import replace
from datetime import date
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from careflow.analytics import pathways, window
from careflow.analytics.watch import model
from careflow.analytics.watch.alerts import alerts
from careflow.analytics.watch.cases import Watched
from careflow.analytics.watch.features import History, Terms
from careflow.demo import tuberculosis
from careflow.frames import in_chain_order
from careflow.study.section import DAY
from tests.bench import Bench

ENDINGS = ["Cure", "Death", "Default", "Failure"]


@pytest.fixture(scope="module")
def registry(neo4j, tmp_path_factory):
    study = tomllib.loads((files("careflow.demo") / "tuberculosis.toml").read_text(encoding="utf-8"))
    del study["dataset"]
    with pytest.MonkeyPatch.context() as patch, Bench(tmp_path_factory.mktemp("watch")) as bench:
        for name in ("uri", "username", "password"):
            patch.setenv(f"NEO4J_{name.upper()}", getattr(neo4j, name))
        workspace = bench.workspace(**study)
        workspace.load(tuberculosis.registry(), extract_date=date.fromisoformat(tuberculosis.EXTRACT))
        return Watched(workspace.study, workspace.timelines(), workspace.cohort(), workspace.windows())


@pytest.fixture(scope="module")
def rated(registry):
    return alerts(registry)


def altered(watched, attributes=None, **changes):
    """The same study on other timelines."""
    timelines, study = replace(watched.timelines, **changes), watched.study
    if attributes:
        study = study.model_copy(update={"watch": study.watch.override(attributes=attributes)})
    cohort = pathways.gather(*pathways.derive(timelines, study, "test"), study)
    return Watched(study, timelines, cohort, window.windows(timelines, study.pathway))


def test_the_pathway_model_beats_the_baseline_on_later_years_and_is_calibrated(rated):
    pathway, baseline, rate = rated.validation.itertuples()
    assert pathway.auc > baseline.auc + 0.1 and pathway.brier < baseline.brier < rate.brier
    assert rated.sides["to"][0] < "2021" <= rated.sides["from"][1]
    bins = rated.calibration.query("model == @model.PATHWAY")
    assert bins["predicted"].between(bins["low"], bins["high"]).sum() >= 9
    assert pathway.predicted == pytest.approx(pathway.observed, abs=0.015)


def test_alerts_give_reasons_and_next_steps(rated):
    top = rated.risks.nlargest(20, "risk")
    assert top["alert"].all() and top["reasons"].str.contains("Absent|In hospital|Smear positive").all()
    assert top["next_steps"].str.contains(r"\(\d+%\)").all()


def test_events_after_the_extract_change_no_prediction(registry):
    events, as_of = registry.timelines.events, registry.timelines.as_of - 200 * DAY
    known = alerts(altered(registry, as_of=as_of, events=events[events["time"] <= as_of].reset_index(drop=True)))
    with_future = alerts(altered(registry, as_of=as_of))
    assert known.useful and known.risks["risk"].notna().sum() > 400
    pd.testing.assert_frame_equal(known.risks, with_future.risks)
    pd.testing.assert_frame_equal(known.validation, with_future.validation)


def test_a_training_row_holds_nothing_from_after_its_moment(registry):
    """Not a later event, nor an attribute that a later event brings."""
    events, start = registry.timelines.events, registry.windows.start.time
    age = events["time"] - start[events["_case"]]
    events = events.assign(weight=np.where(age > 100 * DAY, events["_case"] % 7, np.nan))
    rows = registry.cases.index.to_numpy()

    def table(events, days, terms=None):
        history = History.of(altered(registry, events=events.reset_index(drop=True)), rows, ["weight", "hiv"])
        moments = model.Moments(rows, np.full(len(rows), days * DAY))
        terms = terms or Terms.of(history, moments, 400 * DAY)
        return terms.table(history, moments), terms

    later, terms = table(events, 150)
    assert later["number", "weight", ""].nunique() == 7
    pd.testing.assert_frame_equal(table(events, 90, terms)[0], table(events[age <= 90 * DAY], 90, terms)[0])


def test_the_sides_share_no_patient_and_no_time():
    rng = np.random.default_rng(0)
    columns = {"start": np.arange(2000), "age": rng.integers(1, 400, 2000), "patient": rng.integers(0, 1500, 2000)}
    earlier, later = model.split(pd.DataFrame(columns), 200)
    assert len(earlier) > 500 and not set(earlier["patient"]) & set(later["patient"])
    assert (earlier["start"] + earlier["age"].clip(lower=200)).max() < later["start"].min()


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_outcomes_give_no_alerts(registry, seed):
    events = registry.timelines.events.copy()
    ends = events["activity"].isin(ENDINGS)
    events.loc[ends, "activity"] = np.random.default_rng(seed).permutation(events["activity"][ends])
    found = alerts(altered(registry, events=in_chain_order(events)))
    assert not found.useful and not found.risks["alert"].any() and found.risks["risk"].isna().all()
    assert "no better than the base rate" in found.notes[-1]


def test_an_attribute_filled_in_at_the_end_is_left_out(registry, rated):
    results = registry.from_start.cases["result"]
    found = alerts(altered(registry, ["hiv", "doses"], cases=registry.timelines.cases.assign(doses=180 - 90 * results)))
    assert 'leaves out "doses"' in found.notes[0] and "doses" not in set(found.terms["subject"])
    assert found.validation["auc"][0] < rated.validation["auc"][0] + 0.02


def test_a_young_registry_gets_no_model(registry):
    found = alerts(altered(registry, as_of=int(registry.windows.start.time.min()) + 150 * DAY))
    assert not found.useful and len(found.risks) > 300 and found.notes[0].startswith("No alerts: a model needs")
