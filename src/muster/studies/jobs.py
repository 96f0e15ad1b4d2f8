"""One cell with one seed, as a folder that holds all that a worker needs.

Paths in a job count from the study's folder, so that it can run in a copy of that folder elsewhere.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from muster.files.references import file_of_reference
from muster.files.schema import Schema, unstated
from muster.runs.config import CODE_SETTINGS, Config

JOB, RESULT, LOG, REPLAY = "job.json", "result.json", "log.txt", "replay.html"
CODE = ".code"  # the folder that holds copies of a user's own code on another machine

Files = dict[str, bytes]


class Job(Schema):
    """What a worker has to train and evaluate. It is stored as `job.json`."""

    config: Config
    evaluate: dict[str, Any]
    tests: dict[str, dict[str, Any]] = unstated({})

    def is_like(self, other: "Job") -> bool:
        """Returns whether the jobs are equal but for their `tests`, which can change without new training."""
        return (self.config, self.evaluate) == (other.config, other.evaluate)

    def code(self) -> dict[str, Path]:
        """Returns the user's own Python files that the job runs, by the names of their copies."""
        files = {name: file_of_reference(getattr(self.config, name)) for name in CODE_SETTINGS}
        return {f"{CODE}/{name}.py": path for name, path in files.items() if path}


@dataclass(frozen=True)
class Task:
    """A job, with its cell's label, its seed and its folder within the study."""

    label: str
    seed: int
    folder: str
    job: Job

    def result(self, root: Path) -> dict[str, Any] | None:
        """Returns the contents of `result.json`, or None until the run is trained and has played all of its tests."""
        path = root / self.folder / RESULT
        found = json.loads(path.read_bytes()) if path.exists() else None
        played = {name: test["trial"] for name, test in (found or {}).get("tests", {}).items()}
        return found if all(played.get(name) == trial for name, trial in self.job.tests.items()) else None


class Attempt:
    """A worker process, which resumes from whatever the job's folder holds."""

    def __init__(self, root: Path, folder: str) -> None:
        paths = os.pathsep.join(os.path.abspath(path) for path in sys.path)  # noqa: PTH100
        # The worker stops when this lock is free, so it never outlives the study.
        self.scratch = tempfile.TemporaryDirectory(prefix="muster-", ignore_cleanup_errors=True)
        self.lease = FileLock(Path(self.scratch.name) / "lease", thread_local=False)
        self.lease.acquire()
        with (root / folder / LOG).open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "muster.studies.worker", folder, self.lease.lock_file],
                cwd=root,
                env=os.environ | {"PYTHONPATH": paths},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def status(self) -> int | None:
        """Returns the worker's exit status, or None while it runs."""
        if self.process.poll() is not None:
            self.lease.release()
            self.scratch.cleanup()
        return self.process.returncode

    def ask_to_stop(self) -> None:
        self.lease.release()

    def wait(self) -> None:
        """Waits until the worker has saved and ended."""
        self.process.wait()
        self.status()


def read_files(root: Path, *folders: str) -> Files:
    """Reads the files in these folders, by their paths from `root`. Checkpoints are read before the metrics.

    Hidden files are locks and unfinished writes, and are left out.
    """
    paths = (path for folder in folders for path in (root / folder).rglob("[!.]*") if path.is_file())
    paths = (path for path in paths if path.parent.name != CODE)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in sorted(paths)}


def input_name(content: bytes) -> str:
    """Names the copy of an input after its content, so that a changed input makes a different job."""
    return f"inputs/{hashlib.sha256(content).hexdigest()[:16]}"
