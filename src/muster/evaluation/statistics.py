"""Confidence intervals and paired tests."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from muster.arithmetic import Array

QUANTILE = 0.975  # the upper quantile of a two-sided 95% interval

RESAMPLES = 1000

Interval = tuple[float, float] | None


def mean_interval(values: Array) -> Interval:
    """Returns Student's interval for the mean, or None for a single value."""
    if len(values) < 2:
        return None
    margin = stdtrit(len(values) - 1, QUANTILE) * values.std(ddof=1) / math.sqrt(len(values))
    return float(values.mean() - margin), float(values.mean() + margin)


def share_interval(values: Array) -> Interval:
    """Returns Wilson's interval for the share of ones, which keeps a width even at 0% and 100%."""
    count, share, z = len(values), float(values.mean()), float(ndtri(QUANTILE))
    centre = share + z * z / (2 * count)
    margin = z * math.sqrt(share * (1 - share) / count + (z / count) ** 2 / 4)
    low, high = ((centre + sign * margin) / (1 + z * z / count) for sign in (-1, 1))
    return max(0.0, min(low, share)), min(1.0, max(high, share))


def interquartile_mean(values: Array) -> float:
    """Returns the mean of the middle half, which a few very long episodes do not move (Agarwal et al., 2021)."""
    quarter = values.size // 4
    return float(np.sort(values, axis=None)[quarter : values.size - quarter].mean())


def interquartile_estimate(values: Array) -> tuple[float, Interval]:
    """Returns the interquartile mean of [seeds, scenarios], with a percentile bootstrap interval over both axes."""
    (seeds, scenarios), random = values.shape, np.random.default_rng(0)
    estimate = interquartile_mean(values)
    if values.size < 2:
        return estimate, None
    resampled = [
        interquartile_mean(values[random.integers(seeds, size=seeds)][:, random.integers(scenarios, size=scenarios)])
        for _ in range(RESAMPLES)
    ]
    low, high = np.quantile(resampled, [1 - QUANTILE, QUANTILE]).tolist()
    return estimate, (low, high)


def paired_p_value(differences: Array) -> float:
    """Returns the p-value of the two-sided paired t-test."""
    if len(differences) < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / math.sqrt(len(differences))
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error)) if error else 0.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrects p-values for the number of comparisons, by Holm's step-down method."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()


def crossed_estimate(values: Array) -> tuple[Interval, float]:
    """Returns the interval for the mean of [seeds, scenarios] when both are samples, and the p-value against 0.

    The variances of the seeds' means and of the scenarios' means add up, with Satterthwaite's degrees of
    freedom. Noise that belongs to neither is counted twice, so the interval errs on the wide side.
    """
    mean = float(values.mean())
    means = [each for each in (values.mean(1), values.mean(0)) if len(each) > 1]
    variances, counts = np.array([each.var(ddof=1) / len(each) for each in means]), np.array([*map(len, means)])
    if not variances.sum():
        return (mean, mean) if means else None, float(not means or not mean)
    error, freedom = math.sqrt(variances.sum()), variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    margin = float(stdtrit(freedom, QUANTILE)) * error
    return (mean - margin, mean + margin), float(2 * stdtr(freedom, -abs(mean) / error))
