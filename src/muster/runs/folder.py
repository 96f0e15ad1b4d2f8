"""Run folders. Whenever a run is killed, its newest checkpoint is whole, and the rest follows from that."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from muster.files.errors import InputError
from muster.files.writing import write_atomic, write_json
from muster.runs.checkpoint import SUFFIX, Checkpoint, Progress
from muster.runs.config import Config, given_settings, resolve

if TYPE_CHECKING:
    from muster.policies.policy import Policy


@dataclass(frozen=True)
class Run:
    """A run folder: `config.yaml`, `metrics.jsonl` and `checkpoints/`."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def config(self) -> Config:
        if not (self.path / "config.yaml").is_file():
            raise InputError(f"{self.path} is not a run folder: it has no config.yaml")
        return resolve(given_settings(self.path / "config.yaml", {}))

    @property
    def metrics(self) -> list[dict[str, Any]]:
        """A dict for each update."""
        log = self.path / "metrics.jsonl"
        # What follows the last line break is empty, or was cut off by a crash.
        return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []

    def curve(self) -> list[tuple[float, float]]:
        """The seconds of training and the main metric, at each validation."""
        logged = [[value for name, value in line.items() if name.startswith("validation_")] for line in self.metrics]
        return [(line["seconds"], values[0]) for line, values in zip(self.metrics, logged) if values]

    @property
    def updates(self) -> list[int]:
        """The updates that have a checkpoint."""
        files = (self.path / "checkpoints").glob(f"*{SUFFIX}")
        return sorted(int(file.stem) for file in files if file.stem.isdecimal())

    def checkpoint_path(self, update: int | None = None) -> Path:
        """The checkpoint of an update or, by default, the best by validation."""
        if not self.updates:
            raise InputError(f"{self.path} has no checkpoints; expected a run folder that has been trained")
        if update is None:
            update = self._marked_best() or self.updates[-1]
        if update not in self.updates:
            raise InputError(f"{self.path} has no checkpoint of update {update}; it has {self.updates}")
        return file_of(self, update)

    def _marked_best(self) -> int | None:
        mark = self.path / "checkpoints" / "best.json"
        try:
            return int(json.loads(mark.read_text())["update"]) if mark.exists() else None
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{mark}: damaged; name a checkpoint file, or repair it with --resume") from None


def file_of(run: Run, update: int, folder: str = "checkpoints") -> Path:
    return run.path / folder / f"{update:06d}{SUFFIX}"


class RunWriter:
    """The one process that may change a run folder."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def start(self, config: Config) -> None:
        for folder in ("checkpoints", "snapshots", "tensorboard"):
            shutil.rmtree(self.run.path / folder, ignore_errors=True)
        (self.run.path / "metrics.jsonl").unlink(missing_ok=True)
        write_atomic(self.run.path / "config.yaml", yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False))

    def rewind(self, progress: Progress) -> None:
        """Drops the metrics and snapshots of updates that no checkpoint holds."""
        lines = [json.dumps(line) + "\n" for line in self.run.metrics if line["update"] <= progress.update]
        write_atomic(self.run.path / "metrics.jsonl", "".join(lines))
        self._mark_best(progress)
        for file in (self.run.path / "snapshots").glob(f"*{SUFFIX}"):
            if file.stem.isdecimal() and int(file.stem) > progress.update:
                file.unlink()

    def log(self, line: Mapping[str, float]) -> None:
        with (self.run.path / "metrics.jsonl").open("a") as file:
            file.write(json.dumps(line) + "\n")

    def save(self, checkpoint: Checkpoint) -> None:
        checkpoint.save()
        self._mark_best(checkpoint.description.progress)

    def _mark_best(self, progress: Progress) -> None:
        if progress.best_update:
            mark = {"update": progress.best_update}
            write_json(self.run.path / "checkpoints" / "best.json", mark)


def find_checkpoint(path: str | Path | Run, update: int | None = None) -> Checkpoint:
    """Loads a checkpoint file, or one of a run folder's."""
    path = path.path if isinstance(path, Run) else Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such run folder or checkpoint file")
    return Checkpoint.load(Run(path).checkpoint_path(update) if path.is_dir() else path)


def load_policy(path: str | Path | Run) -> "Policy":
    """The policy in a checkpoint file, or the best of a run folder."""
    return find_checkpoint(path).policy().eval()
