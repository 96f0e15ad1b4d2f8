"""One cell with one seed, as a folder that holds all that a worker needs.

Paths in a job count from the study's folder, so that it can run in a copy of that folder elsewhere.
"""

import hashlib
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from muster.files.schema import Schema
from muster.runs.config import Config

JOB, RESULT, LOG = "job.json", "result.json", "log.txt"

Files = dict[str, bytes]


class Job(Schema):
    config: Config
    evaluate: dict[str, Any]


@dataclass(frozen=True)
class Task:
    label: str
    seed: int
    folder: str
    job: Job


class Attempt:
    """A worker process, which carries on from whatever its folder holds."""

    def __init__(self, root: Path, folder: str) -> None:
        paths = os.pathsep.join(os.path.abspath(path) for path in sys.path)  # noqa: PTH100
        with (root / folder / LOG).open("wb") as log:
            # The worker stops when its input closes, so it never outlives the study.
            self.process = subprocess.Popen(
                [sys.executable, "-m", "muster.studies.worker", folder],
                cwd=root,
                env=os.environ | {"PYTHONPATH": paths},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def status(self) -> int | None:
        """None while it runs, and negative if it was killed."""
        return self.process.poll()

    def stop(self) -> None:
        """Has it save, and waits for that."""
        self.process.communicate()


def read_files(root: Path, *folders: str) -> Files:
    """Hidden files are locks and unfinished writes, and stay behind. Checkpoints are read before the metrics."""
    paths = (path for folder in folders for path in (root / folder).rglob("[!.]*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in sorted(paths)}


def input_name(content: bytes) -> str:
    """Named after its content, so that a changed input makes a different job."""
    return f"inputs/{hashlib.sha256(content).hexdigest()[:16]}"
