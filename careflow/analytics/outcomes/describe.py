"""Who is in each group: attributes with missing counts and standardised differences from the rest."""

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.inference import by_group

MAX_LEVELS = 20
RARER = "(rarer values)"
SUMMARY = ["mean", "sd", "median", "q1", "q3", "p5", "p95"]
COLUMNS = ["attribute", "level", "group", "cases", "missing", "count", "share", *SUMMARY[:5], "smd"]


def describe(attributes: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """One row for each group and number (`level` is ""), or group and level of any other attribute.

    `cases` is the group's size, and `count` those with a value or with this level. `share` is of those with a value.
    """
    codes, names = by_group(attributes, groups)
    sizes, parts = np.bincount(codes, minlength=len(names)), []
    for name, values in attributes.items():
        present = values.notna().to_numpy()
        missing = np.bincount(codes[~present], minlength=len(names))
        rows = _number if is_number(values) or not present.any() else _levels
        for part in rows(values[present], codes[present], len(names)):
            parts.append(part.assign(attribute=name, group=names, cases=sizes, missing=missing))
    return pd.concat(parts, ignore_index=True).reindex(columns=COLUMNS) if parts else pd.DataFrame(columns=COLUMNS)


def is_number(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def summarise(values: np.ndarray, codes: np.ndarray, groups: int) -> pd.DataFrame:
    """`count` and SUMMARY for each numbered group."""
    grouped = pd.Series(values, dtype=float).groupby(codes)
    quantiles = grouped.quantile([0.5, 0.25, 0.75, 0.05, 0.95]).to_numpy().reshape(-1, 5).T
    table = pd.DataFrame(dict(zip(SUMMARY, [grouped.mean(), grouped.std(), *quantiles], strict=True)))
    return table.reindex(range(groups)).assign(count=np.bincount(codes, minlength=groups))


def _number(values: pd.Series, codes: np.ndarray, groups: int) -> list[pd.DataFrame]:
    numbers = values.to_numpy(float)
    table = summarise(numbers, codes, groups)
    centred = numbers - numbers[:1]
    total, squares = (pd.Series(np.bincount(codes, power, groups)) for power in (centred, centred**2))
    rest = len(numbers) - table["count"]
    rest_mean = (total.sum() - total) / rest
    rest_variance = ((squares.sum() - squares - rest * rest_mean**2) / (rest - 1)).where(rest > 1)
    smd = _standardised(total / table["count"] - rest_mean, table["sd"] ** 2 + rest_variance)
    return [table.assign(level="", smd=smd)]


def _levels(values: pd.Series, codes: np.ndarray, groups: int) -> list[pd.DataFrame]:
    levels, names = pd.factorize(values, sort=True)
    labels = pd.Index([str(name) for name in names])
    if len(labels) > MAX_LEVELS:
        common = np.sort(np.argsort(-np.bincount(levels), kind="stable")[: MAX_LEVELS - 1])
        levels, labels = pd.Index(common).get_indexer(levels) % MAX_LEVELS, [*labels[common], RARER]
    counts = np.bincount(codes * len(labels) + levels, minlength=groups * len(labels))
    table = pd.DataFrame(counts.reshape(groups, -1), columns=labels)
    present, parts = table.sum(axis=1), []
    for level, count in table.items():
        share, rest = count / present, (count.sum() - count) / (present.sum() - present)
        smd = _standardised(share - rest, share * (1 - share) + rest * (1 - rest))
        parts.append(pd.DataFrame({"level": level, "count": count, "share": share, "smd": smd}))
    return parts


def _standardised(gap: pd.Series, variances: pd.Series) -> pd.Series:
    """The gap over the root of the two variances' mean. Undefined where neither side varies."""
    return gap / np.sqrt(variances.where(variances > 0) / 2)
