"""The results of a study, and the files that they are saved in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.evaluation.results import Comparison, corrected, interquartile_summary
from muster.evaluation.statistics import Interval, crossed_estimate
from muster.evaluation.unfinished_work import best_of, caveat, is_mostly_at_limit, tally
from muster.files.output_folder import OutputFolder
from muster.files.sheets import sheet_text
from muster.files.writing import file_name, json_text
from muster.methods.method import Curve
from muster.report.comparison import (
    FORESIGHT,
    IQM,
    Report,
    Table,
    differences,
    differing_settings,
    figure,
    iqm_text,
    marked,
    mean_text,
    other_metrics,
)
from muster.report.curves import Plot, against_bytes, learning_curves
from muster.report.findings import findings


@dataclass(frozen=True)
class Cell:
    """The results of a cell's finished runs, or of a baseline, which has no seeds. Metrics are [seeds, scenarios]."""

    label: str
    seeds: list[int]
    episodes: dict[str, Array]
    calls: float  # the mean number of decisions in an episode
    speed: float | None  # the decisions per second in training
    curves: list[Curve]
    replay: str | None
    has_foresight: bool = False
    seconds: float | None = None  # the mean training time of a run
    parameters: int | None = None

    def mean(self, metric: str) -> float:
        return float(self.episodes[metric].mean())

    def interval(self, metric: str) -> Interval:
        return crossed_estimate(self.episodes[metric])[0]


def compare_cells(cells: Sequence[Cell], reference: str, metric: str, maximise: bool) -> list[Comparison]:
    """Compares each cell with the reference, paired by scenario and by seed.

    Wins, ties and losses count scenarios, after averaging over the seeds.
    """
    base, comparisons = next((cell for cell in cells if cell.label == reference), None), []
    for cell in cells:
        if base is None or cell is base:
            continue
        own, other = cell.episodes[metric], base.episodes[metric]
        if cell.seeds and base.seeds:
            own, other = own[np.isin(cell.seeds, base.seeds)], other[np.isin(base.seeds, cell.seeds)]
        if not len(own):
            continue
        difference = own - other
        estimate = float(difference.mean()), *crossed_estimate(difference)
        counts = tally(cell.episodes, base.episodes, metric, difference.mean(0) * (1 if maximise else -1))
        reason = caveat(cell.episodes, base.episodes, metric)
        comparisons.append(Comparison(cell.label, reference, metric, *estimate, *counts, reason))
    return corrected(comparisons)


@dataclass(frozen=True)
class Study:
    """The results of a study, as `study` returns them.

    All `cells` were trained with the same budget and played the same scenarios. Each has `episodes`, with an array
    [seeds, scenarios] for each metric. `comparisons` has each cell's paired difference from the reference in `metric`.
    `failures` says why each missing run failed, and `tests` has a `Study` for each further test.
    """

    name: str
    world: str
    metric: str
    budget: str
    scenarios: list[str]
    protocol: Mapping[str, Any]
    cells: list[Cell]
    comparisons: list[Comparison]
    failures: dict[str, str]
    tests: Mapping[str, "Study"] = field(default_factory=dict)  # the results of the same runs on other scenarios
    maximise: bool = False  # whether a higher `metric` is better
    size: Mapping[str, float] = field(default_factory=dict)  # the mean numbers of robots and tasks
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # each cell's settings, by its label
    validated_by: str = ""  # the metric of the learning curves

    def report(self) -> Report:
        """Returns the report, with the tables, plots and findings of the study and of its tests."""
        known = self.cells[0].episodes if self.cells else {}
        others = [
            each for each in other_metrics(known, self.metric, ("success", "switches")) if each != "network_calls"
        ]
        with_foresight = {cell.label for cell in self.cells if cell.has_foresight}
        rows = [
            (
                marked(cell.label, with_foresight),
                str(len(cell.seeds) or ""),
                mean_text(cell.episodes, self.metric, cell.interval(self.metric)),
                iqm_text(cell.episodes, self.metric),
                *(figure(cell.mean(metric)) for metric in others),
                f"{cell.calls:,.0f}",
                f"{cell.speed:,.0f}" if cell.speed else "",
                f"{cell.seconds / 60:.1f}" if cell.seconds else "",
                f"{cell.parameters:,}" if cell.parameters else "",
            )
            for cell in self.cells
        ]
        header = (
            "cell",
            "seeds",
            self.metric,
            IQM,
            *others,
            "network calls",
            "trained decisions/s",
            "minutes",
            "parameters",
        )
        shown = len(header) if any(cell.speed for cell in self.cells) else -3
        played = {cell.label: cell.episodes for cell in self.cells}
        best = [[*played].index(label) for label in best_of(played, self.metric, self.maximise)]
        tables = [
            Table("Results", header[:shown], [row[:shown] for row in rows], best),
            differences(self.comparisons, self.metric, self.maximise, with_foresight),
        ]
        tables.append(differing_settings(self.settings))
        tables.append(Table("Failed runs", ("run", "cause"), list(self.failures.items())))
        for name, test in self.tests.items():
            tables += (replace(table, title=f"{name}: {table.title}") for table in test.report().tables)
        lead = f"{len(self.scenarios)} {self.world} scenarios; each run had {self.budget}. "
        lead += "Means with 95% intervals over seeds and scenarios." + (FORESIGHT if with_foresight else "")
        curves = {cell.label: cell.curves for cell in self.cells if cell.curves}
        replays = {cell.label: cell.replay for cell in self.cells if cell.replay}
        found = findings(played, self.comparisons, self.metric, self.maximise)
        plots = [learning_curves(curves, self.validated_by or self.metric), against_bytes(played), *self._by_size()]
        return Report(self.name, lead, [table for table in tables if table.rows], plots, replays, found)

    def _by_size(self) -> list[Plot]:
        """Returns a plot of the metric against the number of robots or, if that never varies, of tasks.

        Where several trials have the same size, it shows the first. If all do, there is no plot.
        """
        trials = {"the main trial": self, **self.tests}
        for measure in self.size:
            by_size = {trial.size[measure]: name for name, trial in reversed(trials.items())}
            if len(by_size) < 2:
                continue
            lines: dict[str, list[Curve]] = {}
            for label in (cell.label for cell in self.cells):
                cells = ((size, cell) for size, name in sorted(by_size.items()) for cell in trials[name].cells)
                lines[label] = [[(size, cell.mean(self.metric)) for size, cell in cells if cell.label == label]]
            names = ", ".join(f"{name} ({size:g})" for size, name in sorted(by_size.items()))
            return [Plot("Tests by size", f"Mean {self.metric} by the number of {measure}, on {names}.", lines)]
        return []

    def save(self, folder: Path) -> None:
        """Writes `episodes.csv`, `summary.json` and the report into a folder, and those of each test under `tests/`."""
        known = self.cells[0].episodes if self.cells else {}
        metrics = [name for name in known if all(name in cell.episodes for cell in self.cells)]
        rows = [
            (cell.label, seed, *row)
            for cell in self.cells
            for index, seed in enumerate(cell.seeds or [None])
            for row in zip(self.scenarios, *(cell.episodes[metric][index].tolist() for metric in metrics))
        ]
        output = OutputFolder(folder)
        output.write("episodes.csv", sheet_text(("method", "seed", "scenario", *metrics), rows))
        results = [
            {"method": cell.label, "seeds": cell.seeds, "decisions_per_episode": cell.calls}
            | ({"foresight": True} if cell.has_foresight else {})
            | ({"mostly_at_limit": True} if is_mostly_at_limit(cell.episodes) else {})
            | ({"training_seconds": cell.seconds} if cell.seconds else {})
            | ({"parameters": cell.parameters} if cell.parameters else {})
            | {f"test_{metric}_mean": cell.mean(metric) for metric in metrics}
            | {f"test_{metric}_ci": cell.interval(metric) for metric in metrics}
            | interquartile_summary(self.metric, cell.episodes[self.metric])
            for cell in self.cells
        ]
        about = {"format": 1, "environment": self.world, "budget": self.budget, "protocol": self.protocol}
        compared = [each.summary() for each in self.comparisons]
        found = {"results": results, "comparisons": compared, "failures": self.failures}
        output.write("summary.json", json_text(about | found))
        self.report().save(folder)
        for name, test in self.tests.items():
            test.save(folder_of_test(folder, name))


def folder_of_test(root: Path, name: str) -> Path:
    return root / "tests" / file_name(name)
