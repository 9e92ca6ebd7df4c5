"""Rates by period and their control limits, on simulated cohorts whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import betabinom, binomtest

from careflow.analytics.watch.rates import DROPPED, OPEN, TAIL, WITH, WITHOUT, Course, _count_limits
from careflow.analytics.watch.trends import series


def simulated(rng, risks, size, unrecorded=0.0):
    """Months of cases up to an extract. Bad endings come in the first half of a year, and good ones after it."""
    month = np.repeat(np.arange(len(risks)), size)
    reach = (len(risks) - month - rng.random(len(month))) * 30
    state = np.where(rng.random(len(month)) < np.array(risks)[month], WITH, WITHOUT)
    state[rng.random(len(month)) < 0.05] = DROPPED
    age = np.where(state == WITHOUT, rng.uniform(180, 270, len(month)), rng.uniform(0, 180, len(month)))
    state[(age > reach) | (rng.random(len(month)) < unrecorded)] = OPEN
    cases = pd.DataFrame({"period": pd.Categorical(month)})
    return series(Course(state, np.minimum(age, reach), reach).weights(), cases, "outcome", "")


def test_an_ended_period_has_its_plain_rate_and_wilson_interval():
    row = simulated(np.random.default_rng(0), [0.2] * 24, 200).iloc[3]
    interval = binomtest(row["events"], row["cases"]).proportion_ci(method="wilson")
    assert row["open"] == 0
    assert row[["rate", "low", "high"]].tolist() == pytest.approx([row["events"] / row["cases"], *interval])


@pytest.mark.parametrize("unrecorded", [0, 0.2])
def test_open_cases_make_a_recent_period_look_no_better_and_no_worse(unrecorded):
    table = simulated(np.random.default_rng(1), [0.2] * 24, 20_000, unrecorded)
    recent = table.iloc[-3]
    assert recent["events"] / (recent["cases"] - recent["open"]) == 1  # among the cases with a result
    assert recent["events"] / recent["cases"] < 0.1  # with open cases as successes
    assert table["rate"][:-1].tolist() == pytest.approx([0.2] * 23, abs=0.015)
    assert np.isnan(table["rate"].iloc[-1])  # too early to say


def test_a_planted_shift_is_flagged_while_most_of_its_cases_are_open():
    table = simulated(np.random.default_rng(2), [0.1] * 32 + [0.25] * 4, 400)
    assert set(table["signal"][:32]) == {""} and table["signal"][32] == "high"
    assert table["open"][32] > 250


def test_a_steady_series_is_flagged_no_more_often_than_the_limits_promise():
    rng = np.random.default_rng(3)
    table = pd.concat(
        simulated(rng, [risk] * 60, size) for risk in (0.03, 0.2, 0.6) for size in (20, 150, 600) for _ in range(25)
    )
    tested = table[table["expected"].notna()]
    assert len(tested) > 12_000 and (tested["signal"] != "").mean() <= 2 * TAIL
    recent = tested[tested["open"] > 0]
    assert binomtest(int((recent["signal"] != "").sum()), len(recent), 2 * TAIL, alternative="greater").pvalue > 0.05


@pytest.mark.parametrize(("size", "events", "earlier"), [(50, 30, 200), (4000, 900, 9000), (7, 0, 40), (90, 60, 60)])
def test_limits_are_scipys_beta_binomial_quantiles(size, events, earlier):
    expected = betabinom(size, events + 0.5, earlier - events + 0.5).ppf([TAIL, 1 - TAIL])
    assert list(_count_limits(size, 1, events / earlier, earlier)) == expected.tolist()


def test_no_rate_is_given_before_most_cases_have_been_seen_to_end():
    assert simulated(np.random.default_rng(4), [0.2] * 5, 500)["rate"].isna().all()
