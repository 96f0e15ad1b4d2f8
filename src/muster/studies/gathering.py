"""Collects a study's results from the files that its runs have left."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from muster.evaluation.results import Evaluation, replay_name
from muster.files.errors import InputError
from muster.files.output_folder import OutputFolder
from muster.report.replay import first_replay
from muster.runs.config import Config, settings_in
from muster.studies.design import Blueprint
from muster.studies.jobs import REPLAY, Task
from muster.studies.results import Cell, Study, compare_cells
from muster.worlds.registry import world_type

MAIN = ""  # the name that the study's `evaluate` has among its tests

Finished = Sequence[tuple[Task, dict[str, Any]]]


def gather(
    blueprint: Blueprint,
    tasks: Sequence[Task],
    baselines: Mapping[str, Evaluation],
    failures: dict[str, str],
    root: Path,
) -> Study:
    design, world = blueprint.design, world_type(blueprint.base.world)
    metric, validated_by = baselines[MAIN].metric, baselines[MAIN].validated_by
    maximise = world.more_is_better(metric)
    finished = [(task, result) for task in tasks if (result := task.result(root))]

    def study(test: str, runs: Finished, missing: dict[str, str]) -> Study:
        by_label = ([run for run in runs if run[0].label == label] for label in blueprint.cells)
        cells = [_cell(own) if test else _with_training(_cell(own), own, root) for own in by_label if own]
        played, name = baselines[test], f"{design.name}: {test}" if test else design.name
        cells += _baseline_cells(played, None if test else root) if design.baselines else ()
        for cell in (cell for cell in cells if metric not in cell.episodes):
            raise InputError(f"the runs of {cell.label!r} did not record {metric}; choose another folder to redo them")
        comparisons = compare_cells(cells, design.reference or tasks[0].label, metric, maximise)
        about = name, world.name, metric, _budget(tasks[0].job.config), played.scenarios, played.protocol
        return Study(*about, cells, comparisons, missing, maximise=maximise, size=played.size)

    def tested(test: str) -> Study:
        runs = [(task, result["tests"][test]) for task, result in finished]
        refusals = {f"{task.label}, seed {task.seed}": own["refusal"] for task, own in runs if "refusal" in own}
        return study(test, [run for run in runs if "refusal" not in run[1]], refusals)

    settings = {label: settings_in(config) for label, config in blueprint.cells.items()}
    tests = {test: tested(test) for test in design.tests}
    return replace(study(MAIN, finished, failures), tests=tests, settings=settings, validated_by=validated_by)


def _cell(runs: Finished) -> Cell:
    results = [result for _, result in runs]
    # A run that an older release played lacks the newer metrics.
    names = [name for name in results[0]["episodes"] if all(name in each["episodes"] for each in results)]
    episodes = {name: np.array([each["episodes"][name] for each in results]) for name in names}
    return Cell(runs[0][0].label, [task.seed for task, _ in runs], episodes, _mean(runs, "calls") or 0, None, [], None)


def _with_training(cell: Cell, runs: Finished, root: Path) -> Cell:
    replay, curves = f"{runs[0][0].folder}/{REPLAY}", [result["curve"] for _, result in runs]
    link = replay if (root / replay).exists() else None
    speed, seconds, parameters = _mean(runs, "speed"), _mean(runs, "seconds"), runs[0][1].get("parameters")
    return replace(cell, speed=speed, seconds=seconds, parameters=parameters, curves=curves, replay=link)


def _mean(runs: Finished, name: str) -> float | None:
    values = [result[name] for _, result in runs if name in result]
    return float(np.mean(values)) if values else None


def _baseline_cells(played: Evaluation, replays_in: Path | None) -> list[Cell]:
    cells = []
    for result in played.results:
        episodes, link = {name: each[None] for name, each in result.episodes.items()}, None
        if replays_in and (page := first_replay(played.example, result.plans)):
            OutputFolder(replays_in).write(link := replay_name(result.method), page)
        cells.append(Cell(result.method, [], episodes, result.calls, None, [], link, result.has_foresight))
    return cells


def _budget(config: Config) -> str:
    [(unit, amount)] = config.budget().items()
    spent = f"{amount:g} min" if unit == "minutes" else f"{amount:,} {unit}"
    return f"{spent} on {config.threads} thread{'s' * (config.threads != 1)}"
