"""Trains and evaluates every cell of a design."""

import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from muster.evaluation.results import RESULT_FILES, replay_name
from muster.files.claims import claim_folder, require_inputs_untouched, require_paths_free
from muster.files.documents import read_document
from muster.files.errors import InputError
from muster.files.output_folder import OutputFolder
from muster.files.schema import checked, validate
from muster.files.writing import file_name, locked, write_atomic
from muster.interruption import FAILED, deferred_interrupts
from muster.methods.options import AllOptions, Options
from muster.migration import set_unlisted_reports_aside, with_original_held_out
from muster.policies.config import POLICIES
from muster.problems.reading.loading import files_of, load_scenarios
from muster.progress import notice, progress_bar
from muster.runs.checkpoint import SUFFIX
from muster.runs.config import PATH_SETTINGS, Config, flatten, nest
from muster.runs.folder import Run, find_checkpoint, inputs_of, own_files, run_files
from muster.studies.cluster import RemoteAttempt, connected
from muster.studies.design import Blueprint, Trial
from muster.studies.gathering import MAIN, gather
from muster.studies.jobs import JOB, LOG, REPLAY, RESULT, Attempt, Files, Job, Task, input_name
from muster.studies.results import Study, folder_of_test
from muster.studies.trial import play_trial
from muster.training.worlds import needs_for, source_of

ATTEMPTS_AFTER_A_KILL = 2
SECONDS_BETWEEN_LOOKS = 0.1

Start = Callable[[Task], Attempt | RemoteAttempt]


def run_study(blueprint: Blueprint, root: Path, ray: str | None, workers: int | None, force: bool) -> Study:
    """Trains the runs that are not finished, saves the reports in `root`, and returns the results."""
    cores = checked(Options, threads=workers).threads
    tasks, inputs = _tasks(blueprint)
    if not any(root.glob(f"cells/*/seed-*/{JOB}")):
        claim_folder(root, force)
    tasks = [_matching_saved_job(root, task) for task in tasks]
    changed = [task for task in tasks if not task.job.is_like(_saved_job(root, task) or task.job)]
    if changed and not force:
        raise InputError(
            f"{root / changed[0].folder} was run with other settings; choose another folder, or pass --force to redo it"
        )
    _claim(root, blueprint, tasks, changed)
    # Without baselines, `random` plays. That finds any fault in a trial before time is spent on training.
    design = blueprint.design
    baselines = {
        name: play_trial(design.baselines or ["random"], blueprint.played_on(trial), AllOptions(), metric=design.metric)
        for name, trial in ({MAIN: design.evaluate} | design.tests).items()
    }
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
        waiting = [task for task in tasks if not task.result(root)]
        for task in waiting:
            (root / task.folder / RESULT).unlink(missing_ok=True)  # An existing result lacks one of the tests.
        for name, content in ({f"{task.folder}/{JOB}": task.job.model_dump_json() for task in tasks} | inputs).items():
            write_atomic(root / name, content)
        failures = _run(waiting, start, workers or room, root)
        finished = gather(blueprint, tasks, baselines, failures, root)
        finished.save(root)
    return finished


def _own_files(root: Path, task: Task) -> list[Path]:
    """Returns the files that a job has written. `job.json` comes last, since it marks the folder as Muster's."""
    folder = root / task.folder
    written = [folder / name for name in (RESULT, LOG, REPLAY) if (folder / name).is_file()]
    return [*written, *own_files(Run(folder / "run")), folder / JOB] if (folder / JOB).exists() else []


def _claim(root: Path, blueprint: Blueprint, tasks: Sequence[Task], changed: Sequence[Task]) -> None:
    """Refuses a study that would replace an input, or a file that is not Muster's."""
    played = [trial.scenarios for trial in (blueprint.design.evaluate, *blueprint.design.tests.values())]
    inputs = [*blueprint.files, *(path for folder in played if folder for path in files_of(*load_scenarios(folder)))]
    inputs += (path for config in blueprint.cells.values() for path in inputs_of(config))
    uses = Counter(blueprint.design.baselines)
    labels = [name + (f"#{use}" if use > 1 else "") for name in uses for use in range(1, uses[name] + 1)]
    reports = [*RESULT_FILES, *map(replay_name, labels)]
    require_inputs_untouched((root / name for name in reports), inputs)
    set_unlisted_reports_aside(root, reports)
    OutputFolder(root).claim(reports, inputs)
    for name in blueprint.design.tests:
        OutputFolder(folder_of_test(root, name)).claim(RESULT_FILES, inputs)
    require_inputs_untouched((path for task in changed for path in _own_files(root, task)), inputs)
    for task in (task for task in tasks if not (root / task.folder / JOB).exists()):
        folder = root / task.folder
        require_paths_free([*(folder / name for name in (JOB, RESULT, LOG, REPLAY)), *run_files(Run(folder / "run"))])


def _tasks(blueprint: Blueprint) -> tuple[list[Task], Files]:
    """Returns the runs, and copies of their inputs. The runs go seed by seed, so a half-done study has all cells."""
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
        if config.policy not in POLICIES:
            from muster.training.train import new_policy

            new_policy(config, source)  # A fault in a user's network should stop the study at once.
        settings = flatten(config.model_dump())
        configs[label] = nest(
            settings | {name: copied(name, settings[name]) for name in PATH_SETTINGS if settings[name]}
        )

    def from_copies(trial: Trial) -> dict[str, Any]:
        return blueprint.played_on(trial) | {"scenarios": trial.scenarios and copied("scenarios", trial.scenarios)}

    main = from_copies(blueprint.design.evaluate)
    tests = {name: from_copies(trial) for name, trial in blueprint.design.tests.items()}

    def task(label: str, seed: int) -> Task:
        config = Config(**configs[label] | {"seed": seed})
        own = {"world": config.world}  # A policy that was trained in a variant may need that variant's columns.
        job = Job(config=config, evaluate=main | own, tests={name: trial | own for name, trial in tests.items()})
        return Task(
            label, seed, f"cells/{file_name(label)}/seed-{seed}", Job.model_validate_json(job.model_dump_json())
        )

    return [task(label, seed) for seed in blueprint.design.seeds for label in configs], inputs


def _saved_job(root: Path, task: Task) -> Job | None:
    path = root / task.folder / JOB
    return validate(Job, read_document(path)) if path.exists() else None


def _matching_saved_job(root: Path, task: Task) -> Task:
    """Returns the task without held-out files, if its saved job was begun so and is otherwise the same."""
    if not (saved := _saved_job(root, task)):
        return task
    config = Config(**with_original_held_out(task.job.config.model_dump(), saved.config.model_dump()))
    job = task.job.model_copy(update={"config": config})
    return replace(task, job=job) if job.is_like(saved) else task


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
                        failures[run] = "its worker was killed" if was_killed else _last_line(root / task.folder / LOG)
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


def _last_line(log: Path) -> str:
    return log.read_text(errors="replace").strip().rpartition("\n")[2]
