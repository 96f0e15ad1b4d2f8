"""Decides when a metric may rank methods.

A method that leaves work undone can finish sooner for that reason, or its makespan may only show the time limit.
"""

import math
from collections.abc import Mapping

import numpy as np

from muster.arithmetic import TOLERANCE, Array

Episodes = Mapping[str, Array]  # an array for each metric, whose last axis is the scenario
AT_THE_LIMIT, UNLIKE_WORK = "at the limit", "different work undone"
# These metrics measure the work done, so they can always rank methods.
WORK_METRICS = ("success", "success_rate", "task_completion_ratio", "sent_percentage")


def is_mostly_at_limit(episodes: Episodes) -> bool:
    """Returns whether most episodes fail. The makespans then show the time limit, and not the method's speed."""
    return "success" in episodes and "score" not in episodes and episodes["success"].mean() < 0.5


def work_done(episodes: Episodes) -> Array | None:
    """Returns each episode's share of the goods sent or of the tasks done, or None if the metrics do not tell.

    A plan that succeeds counts as complete, even if it leaves out optional tasks at a price.
    """
    if "success" not in episodes or "score" in episodes:
        return None
    if "sent_percentage" in episodes:
        return episodes["sent_percentage"] / 100
    return np.where(episodes["success"], 1.0, episodes.get("success_rate", 0.0))


def describe_limit(episodes: Episodes) -> str:
    share = f"{1 - episodes['success'].mean():.0%}"
    if "sent_percentage" in episodes:
        return f"at the limit in {share}; {episodes['sent_percentage'].mean():.0f}% of goods sent"
    tasks = f"; {episodes['success_rate'].mean():.0%} of tasks done" if "success_rate" in episodes else ""
    return f"at the limit in {share}{tasks}"


def caveat(first: Episodes, second: Episodes, metric: str) -> str:
    """Returns why the metric cannot rank these two methods, or an empty string if it can."""
    if metric in WORK_METRICS:
        return ""
    if is_mostly_at_limit(first) or is_mostly_at_limit(second):
        return AT_THE_LIMIT
    if (own := work_done(first)) is None or (other := work_done(second)) is None:
        return ""
    if "sent_percentage" in first:
        # An unfinished delivery lasts until the limit, which misleads only if the faster method delivers less.
        lead, more_work = second[metric].mean() - first[metric].mean(), own.mean() - other.mean()
        return UNLIKE_WORK if abs(more_work) > TOLERANCE and lead * more_work < 0 else ""
    own, other = (np.atleast_2d(each).mean(0) for each in (own, other))
    return "" if np.allclose(own, other, 0, TOLERANCE) else UNLIKE_WORK


def tally(first: Episodes, second: Episodes, metric: str, gains: Array) -> tuple[int, int, int]:
    """Counts the scenarios that the first method wins, ties and loses: by the work done, and then by its `gains`."""
    if (
        metric not in WORK_METRICS
        and (own := work_done(first)) is not None
        and (other := work_done(second)) is not None
    ):
        more_work = np.atleast_2d(own).mean(0) - np.atleast_2d(other).mean(0)
        gains = np.where(np.abs(more_work) > TOLERANCE, more_work, gains)
    wins, losses = int(np.sum(gains > TOLERANCE)), int(np.sum(gains < -TOLERANCE))
    return wins, len(gains) - wins - losses, losses


def best_of(methods: Mapping[str, Episodes], metric: str, maximise: bool) -> list[str]:
    """Returns the methods that no other beats: by the metric where it can rank the two, and else by the work done."""

    def beats(first: Episodes, second: Episodes) -> bool:
        if caveat(first, second, metric):
            own, other = (float(np.mean(work_done(each))) for each in (first, second))  # type: ignore[arg-type]
        else:
            own, other = (float(each[metric].mean()) * (1 if maximise else -1) for each in (first, second))
        return own > other and not math.isclose(own, other)

    unbeaten = [label for label, own in methods.items() if not any(beats(other, own) for other in methods.values())]
    return unbeaten if len(methods) > 1 else []
