"""Runs a study's jobs on Ray. Files travel through Ray both ways, so the machines need no shared disk."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from muster.files.errors import InputError, optional_import
from muster.files.writing import write_atomic
from muster.interruption import own_signal_handlers
from muster.runs.config import Config
from muster.studies.jobs import RESULT, Attempt, Files, Task, read_files

SECONDS_BETWEEN_SYNCS = 1.0
KILLED = -9


def _write(root: Path, files: Files) -> None:
    """Writes a job's files. The result goes last, since it marks the job as finished."""
    for name in sorted(files, key=lambda name: (name.endswith(RESULT), "checkpoints/" in name, name.endswith(".json"))):
        write_atomic(root / name, files[name])


def resources(config: Config) -> dict[str, int]:
    """Returns the Ray resources that one run needs."""
    return {"CPU": config.threads or 1} | ({} if config.device == "cpu" else {"GPU": 1})


class Host:
    """The Ray actor: it runs an attempt in a folder of its own."""

    def __init__(self, folder: str, files: Files) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="muster-")
        self.root, self.folder, self.sent = Path(self.scratch.name), folder, files
        _write(self.root, files)
        self.attempt = Attempt(self.root, folder)

    def sync(self, stopping: bool) -> tuple[int | None, Files]:
        """Returns the attempt's exit status, and the files that have changed since the last call."""
        if stopping:
            self.attempt.ask_to_stop()
            self.attempt.wait()
        status, files = self.attempt.status(), read_files(self.root, self.folder)
        changed, self.sent = {name: data for name, data in files.items() if self.sent.get(name) != data}, files
        if status is not None:
            self.scratch.cleanup()
        return status, changed


class RemoteAttempt:
    """An `Attempt` on another machine. If its worker is lost, the next attempt resumes from the files sent back."""

    def __init__(self, ray: Any, root: Path, task: Task) -> None:
        self.ray, self.root, config = ray, root, task.job.config
        needs = resources(config)
        host = ray.remote(Host).options(num_cpus=needs["CPU"], num_gpus=needs.get("GPU", 0))
        files = read_files(root, task.folder, "inputs")
        files |= {f"{task.folder}/{name}": path.read_bytes() for name, path in task.job.code().items()}
        self.host = host.remote(task.folder, files)
        self.answer, self.asked_at, self.started = self.host.sync.remote(False), time.monotonic(), False

    def status(self) -> int | None:
        waited = time.monotonic() - self.asked_at > SECONDS_BETWEEN_SYNCS
        if not (waited and self.ray.wait([self.answer], timeout=0)[0]):
            return None
        if (status := self._receive()) is None:
            self.answer, self.asked_at = self.host.sync.remote(False), time.monotonic()
        else:
            self.ray.kill(self.host)
        return status

    def _receive(self) -> int | None:
        try:
            status, files = self.ray.get(self.answer)
        except self.ray.exceptions.RayError:
            return KILLED
        self.started = True
        _write(self.root, files)
        return status

    def ask_to_stop(self) -> None:
        self.started = self.started and self._receive() is None
        if self.started:
            self.answer = self.host.sync.remote(True)

    def wait(self) -> None:
        if self.started:
            self._receive()
        self.ray.kill(self.host)


@contextmanager
def connected(address: str, config: Config) -> Iterator[tuple[Any, int]]:
    """Connects to a cluster, and yields the module `ray` and the number of attempts that the cluster has room for."""
    ray = optional_import("ray", "ray")
    try:
        with own_signal_handlers():  # Ray's own handlers would exit at SIGTERM, before the runs are saved.
            ray.init(address, log_to_driver=False, logging_level="error")
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--ray {address}: found no Ray cluster there: {error}") from None
    except RuntimeError as error:  # The cluster may have another version of Ray or of Python.
        raise InputError(f"--ray {address}: cannot join the cluster: {' '.join(str(error).split())}") from None
    try:
        machines = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        needs = resources(config)
        if not (
            room := sum(min(int(each.get(name, 0)) // count for name, count in needs.items()) for each in machines)
        ):
            wanted = " and ".join(f"{count} {name}" for name, count in needs.items())
            raise InputError(f"--ray {address}: no machine there has the {wanted} that a run needs")
        yield ray, room
    finally:
        ray.shutdown()
