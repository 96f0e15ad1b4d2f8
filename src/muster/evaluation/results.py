"""The results of an evaluation, and the files that they are saved in."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.evaluation.ratings import Rating
from muster.evaluation.statistics import (
    Interval,
    holm,
    interquartile_estimate,
    mean_interval,
    paired_p_value,
    share_interval,
)
from muster.evaluation.unfinished_work import Episodes, caveat, is_mostly_at_limit, tally
from muster.files.output_folder import OutputFolder
from muster.files.sheets import sheet_text
from muster.files.writing import file_name, json_text
from muster.methods.method import Curve, Method, Solved
from muster.problems.plan import Plan
from muster.problems.reading.plan_files import plan_text
from muster.problems.scenario import Scenario
from muster.runs.config import settings_in

RESULT_FILES = ("episodes.csv", "summary.json", "report.html", "table.md", "table.tex")
RENEWED_FOLDERS = ("plans", "replays")


@dataclass(frozen=True)
class MethodResult:
    """One method's results on every scenario. `episodes` has an array for each metric.

    In a round robin the scenarios repeat for each opponent and side, and `labels` names those for each entry.
    """

    method: str
    loaded_step: int | None
    seconds: float
    settings: dict[str, Any]
    episodes: dict[str, Array]
    plans: list[Plan]
    calls: float  # the mean number of decisions in an episode
    curve: Curve
    labels: dict[str, list[str]]
    parameters: int | None = None  # the number of weights in the actor, if the method is a policy
    training: Mapping[str, Any] = field(default_factory=dict)  # the settings of the run that trained the policy

    @staticmethod
    def of(method: Method, seconds: float, episodes: dict[str, Array], solved: Sequence[Solved]) -> "MethodResult":
        training = settings_in(method.origin.config) if method.origin else {}
        plans, calls = [each.plan for each in solved if each.plan], float(np.mean([each.calls for each in solved]))
        return MethodResult(
            method.label,
            method.loaded_step,
            seconds,
            method.settings(),
            episodes,
            plans,
            calls,
            method.curve,
            {},
            method.parameters,
            training,
        )

    @property
    def has_foresight(self) -> bool:
        return bool(self.settings.get("foresight"))

    def mean(self, metric: str) -> float:
        return float(self.episodes[metric].mean())

    def interval(self, metric: str) -> Interval:
        if self.labels:  # The games on one scenario are not independent, so they are averaged first.
            return mean_interval(self.episodes[metric].reshape(len(set(zip(*self.labels.values()))), -1).mean(0))
        return (share_interval if metric == "success" else mean_interval)(self.episodes[metric])


def interquartile_summary(metric: str, values: Array) -> dict[str, Any]:
    """Returns the entries of `summary.json` for the interquartile mean of values [seeds, scenarios]."""
    return dict(zip((f"test_{metric}_iqm", f"test_{metric}_iqm_ci"), interquartile_estimate(values)))


@dataclass(frozen=True)
class Comparison:
    """The paired difference of `method` minus `baseline` in the main metric. The wins are those of `method`."""

    method: str
    baseline: str
    metric: str
    difference: float
    ci: Interval
    p_value: float
    wins: int
    ties: int
    losses: int
    caveat: str = ""  # the reason why the metric cannot rank the two, if any; the p-value is then NaN

    def summary(self) -> dict[str, Any]:
        fields = asdict(self)
        return fields | {"p_value": None} if self.caveat else {key: fields[key] for key in fields if key != "caveat"}


def compare(methods: Mapping[str, Episodes], metric: str, maximise: bool) -> list[Comparison]:
    """Compares every pair of methods, with p-values corrected for the number of tests."""
    comparisons = []
    for (a, first), (b, second) in itertools.combinations(methods.items(), 2):
        difference = first[metric] - second[metric]
        estimate = float(difference.mean()), mean_interval(difference), paired_p_value(difference)
        counts = tally(first, second, metric, difference if maximise else -difference)
        comparisons.append(Comparison(a, b, metric, *estimate, *counts, caveat(first, second, metric)))
    return corrected(comparisons)


def corrected(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Corrects the p-values by Holm's method. Comparisons with a caveat do not count as tests."""
    p_values = iter(holm([each.p_value for each in comparisons if not each.caveat]))
    return [replace(each, p_value=math.nan if each.caveat else next(p_values)) for each in comparisons]


@dataclass(frozen=True)
class Evaluation:
    """The results of several methods on the same scenarios, as `evaluate` returns them.

    `results` has an entry for each method, whose `episodes` hold each metric for each of the `scenarios`. `comparisons`
    has the paired difference in `metric` for each pair of methods, with its interval and p-value. Where two fleets
    compete, `ratings` has each method's Bradley-Terry rating. `protocol` records the settings, versions and hardware.
    """

    world: str
    metric: str
    scenarios: list[str]
    example: Scenario | None  # the first scenario, whose plans are always kept
    protocol: dict[str, Any]
    results: list[MethodResult]
    comparisons: list[Comparison]
    ratings: list[Rating]  # empty unless the methods played a round robin
    maximise: bool = False  # whether a higher `metric` is better
    size: Mapping[str, float] = field(default_factory=dict)  # the mean numbers of robots and tasks
    validated_by: str = ""  # the metric of the learning curves

    def summary(self) -> dict[str, Any]:
        """Returns the contents of `summary.json`: each method's means and intervals, and the comparisons."""
        results = []
        for result in self.results:
            entry: dict[str, Any] = {
                "method": result.method,
                "loaded_step": result.loaded_step,
                "evaluated_episodes": len(self.scenarios),
                "seconds": result.seconds,
                "decisions_per_episode": result.calls,
                "settings": result.settings,
            }
            if result.parameters:
                entry["parameters"] = result.parameters
            if is_mostly_at_limit(result.episodes):
                entry["mostly_at_limit"] = True
            for metric in result.episodes:
                entry |= {f"test_{metric}_mean": result.mean(metric), f"test_{metric}_ci": result.interval(metric)}
            if not self.ratings:  # The interquartile mean of wins and losses would say nothing.
                entry |= interquartile_summary(self.metric, result.episodes[self.metric][None])
            results.append(entry)
        return {
            "format": 1,
            "environment": self.world,
            "protocol": self.protocol,
            "results": results,
            "comparisons": [comparison.summary() for comparison in self.comparisons],
        } | ({"ratings": [asdict(rating) for rating in self.ratings]} if self.ratings else {})

    def save(self, folder: Path, plans: bool) -> None:
        """Writes `episodes.csv` and `summary.json` into a folder. With `plans`, it also writes the kept plans."""
        first, output = self.results[0], OutputFolder(folder)
        rows: list[Sequence[object]] = []
        foresight = ["foresight"] if any(result.has_foresight for result in self.results) else []
        for result in self.results:
            columns = *result.labels.values(), *(result.episodes[name].tolist() for name in first.episodes)
            marks = [itertools.repeat(int(result.has_foresight))] if foresight else []
            rows += zip(itertools.repeat(result.method), itertools.cycle(self.scenarios), *columns, *marks)
        output.write(
            "episodes.csv", sheet_text(("method", "scenario", *first.labels, *first.episodes, *foresight), rows)
        )
        output.clear(RENEWED_FOLDERS)
        for plan in (plan for result in self.results for plan in result.plans) if plans else ():
            output.write(plan_name(str(plan.method), str(plan.scenario)), plan_text(plan))
        output.write("summary.json", json_text(self.summary()))


def output_names(labels: Sequence[str], scenarios: Sequence[str], contested: bool) -> list[str]:
    """Returns the names of the files that an evaluation writes, if it keeps the plans of these scenarios."""
    makers = [" vs ".join(pair) for pair in itertools.permutations(labels, 2)] if contested else labels
    return [
        *RESULT_FILES,
        *map(replay_name, labels),
        *(plan_name(maker, name) for maker in makers for name in scenarios),
    ]


def plan_name(method: str, scenario: str) -> str:
    return f"plans/{file_name(method)}/{file_name(scenario)}.json"


def replay_name(method: str) -> str:
    return f"replays/{file_name(method)}.html"
