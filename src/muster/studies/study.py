"""Trains and evaluates every cell of a design."""

import json
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from muster.evaluation.results import RESULT_FILES, Evaluation, replay_name
from muster.files.claims import claim_folder, spare_inputs, spare_others
from muster.files.documents import read_document
from muster.files.errors import InputError
from muster.files.ledger import OutputFolder
from muster.files.schema import checked, validate
from muster.files.writing import file_name, locked, write_atomic
from muster.interruption import FAILED, deferred_interrupts
from muster.methods.options import AllOptions, Options
from muster.problems.loading import files_of, load_scenarios
from muster.progress import notice, progress_bar
from muster.report.replay import first_replay
from muster.runs.checkpoint import SUFFIX
from muster.runs.config import PATH_SETTINGS, Config, flatten, nest
from muster.runs.folder import Run, find_checkpoint, inputs_of, own_files, run_files
from muster.studies.cluster import RemoteAttempt, connected
from muster.studies.design import Blueprint
from muster.studies.jobs import JOB, LOG, REPLAY, RESULT, Attempt, Files, Job, Task, input_name
from muster.studies.results import Cell, Study, compare_cells
from muster.studies.trial import play_trial
from muster.training.worlds import needs_for, source_of
from muster.worlds.registry import world_type

ATTEMPTS_AFTER_A_KILL = 2
SECONDS_BETWEEN_LOOKS = 0.1

Start = Callable[[Task], Attempt | RemoteAttempt]


def run_study(blueprint: Blueprint, root: Path, ray: str | None, workers: int | None, force: bool) -> Study:
    cores = checked(Options, threads=workers).threads
    tasks, inputs = _tasks(blueprint)
    if not any(root.glob(f"cells/*/seed-*/{JOB}")):
        claim_folder(root, force)
    tasks = [_as_it_was_begun(root, task) for task in tasks]
    changed = [task for task in tasks if _saved_job(root, task) not in (None, task.job)]
    if changed and not force:
        raise InputError(
            f"{root / changed[0].folder} was run with other settings; choose another folder, or pass --force to redo it"
        )
    _claim(root, blueprint, tasks, changed)
    # This also tries the protocol, before any training is spent on it.
    given = blueprint.design
    baselines = play_trial(given.baselines or ["random"], _trial(blueprint, given.evaluate.scenarios), AllOptions())
    with ExitStack() as stack:
        threads = tasks[0].job.config.threads or 1
        start: Start = lambda task: Attempt(root, task.folder)  # noqa: E731
        room = max(1, cores // threads)
        if ray is not None:
            cluster, room = stack.enter_context(connected(ray, tasks[0].job.config))
            start = lambda task: RemoteAttempt(cluster, root, task)  # noqa: E731
        stack.enter_context(locked(root))
        for path in (path for task in changed for path in _own_files(root, task)):
            path.unlink()
        for name, content in ({f"{task.folder}/{JOB}": task.job.model_dump_json() for task in tasks} | inputs).items():
            write_atomic(root / name, content)
        failures = _run(
            [task for task in tasks if not (root / task.folder / RESULT).exists()], start, workers or room, root
        )
        finished = _gather(blueprint, tasks, baselines, failures, root)
        finished.save(root)
    return finished


def _own_files(root: Path, task: Task) -> list[Path]:
    """What a job has written. Its own file comes last, since that makes the folder known as Muster's."""
    folder = root / task.folder
    written = [folder / name for name in (RESULT, LOG, REPLAY) if (folder / name).is_file()]
    return [*written, *own_files(Run(folder / "run")), folder / JOB] if (folder / JOB).exists() else []


def _claim(root: Path, blueprint: Blueprint, tasks: Sequence[Task], changed: Sequence[Task]) -> None:
    """Refuses a study that would replace an input, or a file that is not Muster's."""
    configs, played = blueprint.cells.values(), blueprint.design.evaluate.scenarios
    inputs = [*blueprint.files, *files_of(*load_scenarios(played) if played else ())]
    inputs += (path for config in configs for path in inputs_of(config))
    uses = Counter(blueprint.design.baselines)
    labels = [name + (f"#{use}" if use > 1 else "") for name in uses for use in range(1, uses[name] + 1)]
    OutputFolder(root).claim([*RESULT_FILES, *map(replay_name, labels)], inputs)
    spare_inputs((path for task in changed for path in _own_files(root, task)), inputs)
    for task in (task for task in tasks if not (root / task.folder / JOB).exists()):
        folder = root / task.folder
        spare_others([*(folder / name for name in (JOB, RESULT, LOG, REPLAY)), *run_files(Run(folder / "run"))])


def _trial(blueprint: Blueprint, scenarios: str | None) -> dict[str, Any]:
    """What every cell is evaluated on."""
    drawn = blueprint.base.model_dump(include={"family", "env"}) if scenarios is None else {}
    return blueprint.design.evaluate.model_dump() | drawn | {"world": blueprint.base.world, "scenarios": scenarios}


def _tasks(blueprint: Blueprint) -> tuple[list[Task], Files]:
    """The runs, seed by seed so that a half-done study already compares all cells, and copies of their inputs."""
    inputs: Files = {}

    def copied(setting: str, path: str) -> str:
        if setting == "init_from":
            content = find_checkpoint(path).path.read_bytes()
            inputs[input_name(content) + SUFFIX] = content
            return input_name(content) + SUFFIX
        contents = [scenario.model_dump_json().encode() for scenario in load_scenarios(path)]
        folder = input_name(b"".join(contents))
        inputs.update({f"{folder}/{number}.json": content for number, content in enumerate(contents)})
        return folder

    configs = {}
    for label, config in blueprint.cells.items():
        source = source_of(config, config.scenarios, 0, "train")
        if config.league or source.contested:
            raise InputError(f"cell {label!r}: a study trains one fleet; use `muster league` for two")
        needs_for(config, source)
        settings = flatten(config.model_dump())
        configs[label] = nest(
            settings | {name: copied(name, settings[name]) for name in PATH_SETTINGS if settings[name]}
        )
    scenarios = blueprint.design.evaluate.scenarios
    trial = _trial(blueprint, scenarios and copied("scenarios", scenarios))
    return [
        Task(
            label,
            seed,
            f"cells/{file_name(label)}/seed-{seed}",
            Job.model_validate_json(Job(config=Config(**own | {"seed": seed}), evaluate=trial).model_dump_json()),
        )
        for seed in blueprint.design.seeds
        for label, own in configs.items()
    ], inputs


def _saved_job(root: Path, task: Task) -> Job | None:
    path = root / task.folder / JOB
    return validate(Job, read_document(path)) if path.exists() else None


def _as_it_was_begun(root: Path, task: Task) -> Task:
    """A run that began without holding any scenario files out carries on so."""
    saved = _saved_job(root, task)
    if saved and saved.model_copy(update={"config": saved.config.holding_out()}) == task.job:
        return replace(task, job=saved)
    return task


def _run(tasks: Sequence[Task], start: Start, workers: int, root: Path) -> dict[str, str]:
    """Keeps `workers` attempts going, and returns the cause of each failure."""
    waiting, failures, kills = deque(tasks), {}, Counter[str]()
    running: dict[Attempt | RemoteAttempt, Task] = {}
    with deferred_interrupts() as interrupts, progress_bar("study") as report:
        try:
            while (waiting or running) and not interrupts.signal:
                while waiting and len(running) < workers:
                    running[start(waiting[0])] = waiting[0]
                    waiting.popleft()
                time.sleep(SECONDS_BETWEEN_LOOKS)
                for attempt, task in list(running.items()):
                    if (status := attempt.status()) is None:
                        continue
                    del running[attempt]
                    was_killed = status not in (0, FAILED)
                    kills[task.folder] += was_killed
                    if was_killed and kills[task.folder] <= ATTEMPTS_AFTER_A_KILL:
                        waiting.appendleft(task)
                    elif status:
                        run = f"{task.label}, seed {task.seed}"
                        failures[run] = "its worker was killed" if was_killed else _last_words(root / task.folder / LOG)
                        notice(f"{run} failed: {failures[run]}")
                done = len(tasks) - len(waiting) - len(running)
                report(done / len(tasks), f"{done}/{len(tasks)} runs")
        finally:
            for attempt in running:
                attempt.ask_to_stop()
            for attempt in running:
                attempt.wait()
        interrupts.pass_on(f"Saved the study in {root}. Run the same command to continue")
    return failures


def _last_words(log: Path) -> str:
    return log.read_text(errors="replace").strip().rpartition("\n")[2]


def _gather(
    blueprint: Blueprint, tasks: Sequence[Task], baselines: Evaluation, failures: dict[str, str], root: Path
) -> Study:
    design, cells = blueprint.design, []
    for label in blueprint.cells:
        done = [task for task in tasks if task.label == label and (root / task.folder / RESULT).exists()]
        if not done:
            continue
        results = [json.loads((root / task.folder / RESULT).read_bytes()) for task in done]
        # A run that an older release played lacks the newer metrics.
        names = [name for name in results[0]["episodes"] if all(name in each["episodes"] for each in results)]
        episodes = {name: np.array([each["episodes"][name] for each in results]) for name in names}
        calls, speed = (float(np.mean([each[name] for each in results])) for name in ("calls", "speed"))
        replay = f"{done[0].folder}/{REPLAY}"
        curves, link = [each["curve"] for each in results], replay if (root / replay).exists() else None
        cells.append(Cell(label, [task.seed for task in done], episodes, calls, speed, curves, link))
    for result in baselines.results if design.baselines else ():
        episodes, link = {name: each[None] for name, each in result.episodes.items()}, None
        if page := first_replay(baselines.example, result.plans):
            OutputFolder(root).write(link := replay_name(result.method), page)
        cells.append(Cell(result.method, [], episodes, result.calls, None, [], link, result.has_foresight))
    world, config = world_type(blueprint.base.world), tasks[0].job.config
    comparisons = compare_cells(cells, design.reference or tasks[0].label, world.metric, world.maximise)
    budget = f"{config.updates} updates" if config.updates else f"{config.minutes:g} min"
    budget += f" on {config.threads} thread{'s' * (config.threads != 1)}"
    played = baselines.scenarios, baselines.protocol
    return Study(design.name, world.name, world.metric, budget, *played, cells, comparisons, failures)
