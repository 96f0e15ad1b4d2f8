"""Run folders. Whenever a run is killed, its newest checkpoint is intact, and resuming restores the rest from it."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from muster.files.claims import claim_file, claim_folder, require_inputs_untouched, require_paths_free
from muster.files.documents import read_document
from muster.files.errors import InputError
from muster.files.references import file_of_reference
from muster.files.writing import write_atomic, write_json
from muster.policies.config import POLICIES
from muster.problems.reading.loading import files_of, load_scenarios
from muster.progress import notice, notice_once
from muster.runs.checkpoint import SUFFIX, Checkpoint, DamagedCheckpoint, Progress
from muster.runs.code_permission import CodePermission
from muster.runs.config import CODE_SETTINGS, Config, given_settings, resolve
from muster.runs.guards import require_same_world
from muster.runs.shipped import shipped_as

if TYPE_CHECKING:
    from muster.policies.policy import Policy

NUMBERED = re.compile(r"[0-9]{6,}")  # the stem of a checkpoint's file name, which is its update


@dataclass(frozen=True)
class Run:
    """The folder of a training run, which holds `config.yaml`, `metrics.jsonl` and `checkpoints/`.

    `train` and `league` return one, and `Run(Path("runs/first"))` opens an existing one. You can pass it as a method to
    `evaluate` and `plan`, or to `load_policy`.
    """

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def config(self) -> Config:
        """The run's config, with the value of every setting."""
        if not (self.path / "config.yaml").is_file():
            raise InputError(f"{self.path} is not a run folder: it has no config.yaml")
        return resolve(given_settings(self.path / "config.yaml", {}))

    @property
    def metrics(self) -> list[dict[str, Any]]:
        """The lines of `metrics.jsonl`, as a dict for each update. A damaged line is left out, with a notice."""
        log, lines = self.path / "metrics.jsonl", []
        # What follows the last line break is empty, or is still being written.
        for number, text in enumerate(log.read_bytes().split(b"\n")[:-1] if log.exists() else (), 1):
            try:
                line = json.loads(text)
            except ValueError:
                line = None
            if isinstance(line, dict) and line.keys() >= {"update", "decisions", "seconds"}:
                lines.append(line)
            else:
                notice_once(f"{log}, line {number}: damaged, and left out")
        return lines

    def curve(self) -> list[tuple[float, float]]:
        """Returns the learning curve, as the seconds of training and the main metric at each validation."""
        logged = [[value for name, value in line.items() if name.startswith("validation_")] for line in self.metrics]
        return [(line["seconds"], values[0]) for line, values in zip(self.metrics, logged) if values]

    @property
    def updates(self) -> list[int]:
        """The numbers of the updates that have a checkpoint, in order."""
        files = (self.path / "checkpoints").glob(f"*{SUFFIX}")
        return sorted(int(file.stem) for file in files if NUMBERED.fullmatch(file.stem))

    def checkpoint_path(self, update: int | None = None) -> Path:
        """Returns the path of an update's checkpoint or, by default, that of the best one by validation."""
        if not self.updates:
            raise InputError(f"{self.path} has no checkpoints; expected a run folder that has been trained")
        if update is None:
            update = self._marked_best()
        if update == 0 and file_of(self, 0, "snapshots").exists():  # This is a league's first champion.
            return file_of(self, 0, "snapshots")
        if update not in self.updates:
            raise InputError(f"{self.path} has no checkpoint of update {update}; it has {self.updates}")
        return file_of(self, update)

    def _marked_best(self) -> int:
        mark = self.path / "checkpoints" / "best.json"
        try:
            return int(json.loads(mark.read_text())["update"]) if mark.exists() else self.updates[-1]
        except (ValueError, KeyError, TypeError):
            notice_once(f"{mark}: damaged; the newest whole checkpoint says which is best")
            return _best_of(self, intact_checkpoints(self))


def file_of(run: Run, update: int, folder: str = "checkpoints") -> Path:
    """Returns the path that the checkpoint or snapshot of an update has, whether it exists or not."""
    return run.path / folder / f"{update:06d}{SUFFIX}"


def intact_checkpoints(run: Run) -> Iterator[Checkpoint]:
    """Yields a run's intact checkpoints, newest first, and prints a notice for each damaged one."""
    for update in reversed(run.updates):
        try:
            yield Checkpoint.load(file_of(run, update))
        except DamagedCheckpoint as error:
            notice_once(f"{error}. Falling back to an earlier checkpoint")


def _best_of(run: Run, checkpoints: Iterator[Checkpoint]) -> int:
    """Returns the update of the best intact checkpoint, as the newest of them records it."""
    whole = {each.description.progress.update: each.description.progress.best_update for each in checkpoints}
    if not whole:
        raise InputError(f"{run.path}: all of its checkpoints are damaged; --resume trains it again")
    return next((best for best in whole.values() if best is not None and (best in whole or best == 0)), max(whole))


def run_files(run: Run) -> list[Path]:
    """Returns the paths that a run would write to in this folder, whoever wrote the files that are there."""
    found = [run.path / "config.yaml", run.path / "metrics.jsonl", run.path / "checkpoints" / "best.json"]
    for folder in ("checkpoints", "snapshots"):
        found += (path for path in (run.path / folder).glob(f"*{SUFFIX}") if NUMBERED.fullmatch(path.stem))
    return found


def is_run(run: Run) -> bool:
    """Returns whether Muster made this folder a run. A user's own config lacks some settings, and has no log."""
    try:
        settings = read_document(run.path / "config.yaml").data
    except InputError:
        return False
    has_trained = any((run.path / name).exists() for name in ("metrics.jsonl", ".lock"))
    return has_trained and settings.keys() >= {
        "format",
        "world",
        "network",
        "mappo",
        "reinforce",
        "validation",
        "device",
    }


def own_files(run: Run) -> list[Path]:
    """Returns all files that Muster wrote into a run folder."""
    logs = (run.path / "tensorboard").glob("events.out.tfevents.*")
    return [path for path in (*run_files(run), *logs) if path.is_file()] if is_run(run) else []


def claim_run(run: Run, force: bool, inputs: Iterable[Path]) -> None:
    """Refuses a new run in a folder where it would replace anything but an earlier run."""
    claim_folder(run.path, force)
    own = own_files(run)
    require_inputs_untouched([*own, *run_files(run)], inputs)
    require_paths_free(path for path in run_files(run) if path not in own)


class RunWriter:
    """Writes a run folder. Only one process of a run has a writer."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def start(self, config: Config) -> None:
        """Deletes the files of an earlier run in the folder, and writes the new config."""
        for path in own_files(self.run):
            if path.name != "config.yaml":  # The old config marks the folder as a run until it is replaced.
                path.unlink()
        self.state(config)

    def state(self, config: Config) -> None:
        """Writes `config.yaml`."""
        write_atomic(self.run.path / "config.yaml", yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False))

    def rewind(self, progress: Progress) -> None:
        """Drops the metrics and snapshots of updates that no checkpoint holds, and sets later checkpoints aside."""
        for update in (update for update in self.run.updates if update > progress.update):
            path = file_of(self.run, update)
            names = (path.with_name(f"{path.stem}-unusable-{number}{SUFFIX}") for number in itertools.count(1))
            notice(
                f"{path} cannot be resumed from, and is kept as {path.rename(next(n for n in names if not n.exists()))}"
            )
        lines = [json.dumps(line) + "\n" for line in self.run.metrics if line["update"] <= progress.update]
        write_atomic(self.run.path / "metrics.jsonl", "".join(lines))
        self._mark_best(progress)
        for file in (self.run.path / "snapshots").glob(f"*{SUFFIX}"):
            if NUMBERED.fullmatch(file.stem) and int(file.stem) > progress.update:
                file.unlink()

    def log(self, line: Mapping[str, float]) -> None:
        with (self.run.path / "metrics.jsonl").open("a") as file:
            file.write(json.dumps(line) + "\n")

    def save(self, checkpoint: Checkpoint) -> None:
        checkpoint.save()
        self._mark_best(checkpoint.description.progress)

    def _mark_best(self, progress: Progress) -> None:
        mark = self.run.path / "checkpoints" / "best.json"
        if progress.best_update is None:
            mark.unlink(missing_ok=True)
        else:
            write_json(mark, {"update": progress.best_update})


def find_checkpoint(path: str | Path | Run, update: int | None = None) -> Checkpoint:
    """Loads a checkpoint file, or one of a run folder's."""
    path = path.path if isinstance(path, Run) else Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such run folder or checkpoint file")
    if not path.is_dir() or update is not None:
        return Checkpoint.load(Run(path).checkpoint_path(update) if path.is_dir() else path)
    run = Run(path)
    try:
        return Checkpoint.load(run.checkpoint_path())
    except InputError as error:
        if not run.updates or (not isinstance(error, DamagedCheckpoint) and run._marked_best() in run.updates):
            raise
        notice_once(f"{error}. Falling back to an earlier checkpoint")
        return Checkpoint.load(run.checkpoint_path(_best_of(run, intact_checkpoints(run))))


def checkpoint_after(run: Run, steps: int) -> Checkpoint:
    """Loads the checkpoint that is nearest to this many steps of the environment."""
    counts = {line["update"]: line.get("steps", -1) for line in run.metrics if line["update"] in run.updates}
    if not counts or -1 in counts.values():
        raise InputError(f"{run.path} has no count of steps for its checkpoints; name them by update: {run.updates}")
    return find_checkpoint(run, min(counts, key=lambda update: abs(counts[update] - steps)))


def inputs_of(config: Config) -> list[Path]:
    """Returns the files that a run with this config reads."""
    named = [config.init_from, *(config.league.opponents if config.league else ())]
    checkpoints = [find_checkpoint(name).path for name in named if name and Path(name).exists()]
    folders = [folder for folder in (config.scenarios, config.validation.scenarios) if folder]
    code = [path for name in CODE_SETTINGS if (path := file_of_reference(getattr(config, name)))]
    return checkpoints + code + [path for folder in folders for path in files_of(*load_scenarios(folder))]


def load_policy(
    path: str | Path | Run, *, world: str | None = None, policy: str | type | None = None, allow_code: bool = False
) -> "Policy":
    """Loads a trained policy.

    Args:
        path: A checkpoint file, a run folder (for its best checkpoint), or `pretrained`.
        world: The world that the policy must be for. It also chooses the `pretrained` policy, by default that of
            `delivery`.
        policy: The class of the network or its `file.py:Class`, if the network is your own.
        allow_code: Whether a checkpoint of your own network may run the Python file that it names, so that you need not
            give `policy`.
    """
    checkpoint = find_checkpoint(shipped_as(path, world) or path)
    named = given_settings(None, {"policy": policy}).data.get("policy")
    if world:
        require_same_world(checkpoint, world)
    if named and (trained := checkpoint.description.config.policy) in POLICIES and named != trained:
        raise InputError(f"{checkpoint.path} was trained with policy {trained!r}, not {named!r}")
    return checkpoint.policy(CodePermission(named, allow_code)).eval()


def save_policy(policy: "Policy", path: str | Path, *, force: bool = False) -> Path:
    """Writes a policy's current weights as a checkpoint, and returns the path.

    Args:
        policy: A policy from `make_policy` or `load_policy`.
        path: The .safetensors file to write.
        force: Whether to replace the file if it exists.
    """
    return claim_file(Path(path), force, (SUFFIX,), ()).write(Checkpoint.of(policy).content())
