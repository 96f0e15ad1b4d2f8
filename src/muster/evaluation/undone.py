"""When a metric may rank methods. One that leaves work undone can finish sooner, or only show the limit."""

import math
from collections.abc import Mapping

import numpy as np

from muster.arithmetic import TOLERANCE, Array

Episodes = Mapping[str, Array]  # by metric. The last axis is the scenario.
AT_THE_LIMIT, UNLIKE_WORK = "at the limit", "different work undone"
WORK_METRICS = ("success", "success_rate", "task_completion_ratio", "sent_percentage")  # which can always rank


def is_mostly_at_limit(episodes: Episodes) -> bool:
    """Its makespans then say what the limit is, and not how fast it is."""
    return "success" in episodes and "score" not in episodes and episodes["success"].mean() < 0.5


def work_done(episodes: Episodes) -> Array | None:
    """The share of the goods or of the tasks. What is left out at a price, in a plan that succeeds, is not owed."""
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
    """Why the metric cannot rank these two, or nothing if it can."""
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
    """The scenarios that the first wins, ties and loses: by the work done, and then by its `gains` in the metric."""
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
    """Those that no other beats: by the metric where that can rank the two, and otherwise by the work done."""

    def beats(first: Episodes, second: Episodes) -> bool:
        if caveat(first, second, metric):
            own, other = (float(np.mean(work_done(each))) for each in (first, second))  # type: ignore[arg-type]
        else:
            own, other = (float(each[metric].mean()) * (1 if maximise else -1) for each in (first, second))
        return own > other and not math.isclose(own, other)

    unbeaten = [label for label, own in methods.items() if not any(beats(other, own) for other in methods.values())]
    return unbeaten if len(methods) > 1 else []
