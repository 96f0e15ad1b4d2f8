"""What the link keeps beside the journal, so that a restart knows every base and every action that has gone out."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from muster.files.errors import InputError
from muster.files.writing import write_atomic
from muster.problems.reading.journals import MARK, JournalFiles
from muster.service.vda5050.failures import Failures
from muster.service.vda5050.job import Job
from muster.service.vda5050.vehicle import VehicleRecord

FORMAT = 1


class Memory(BaseModel):
    format: int = FORMAT
    time: float = 0.0
    courses: dict[str, Any] = {}  # each robot's course, from the last reading of the signals
    vehicles: dict[str, VehicleRecord] = {}
    jobs: list[Job] = []
    are_all_paused: bool = False
    failures: Failures = Failures()
    unanswered: list[dict[str, Any]] = []  # the events that the dispatcher may not have yet


class MemoryFile:
    def __init__(self, log: Path) -> None:
        self.path = JournalFiles(log).claim("fleet")

    def read(self, is_a_new_day: bool) -> Memory:
        if is_a_new_day or not self.path.exists():
            return Memory()
        try:
            memory = Memory.model_validate_json(self.path.read_bytes())
        except ValidationError:
            advice = "delete it, and the robots' states will say where things stand"
            raise InputError(f"{self.path} is damaged, or of a newer Muster; {advice}") from None
        if memory.format > FORMAT:
            raise InputError(f"{self.path} is in format {memory.format}, which takes a newer Muster")
        return memory

    def write(self, memory: Memory) -> None:
        write_atomic(self.path, f"{json.dumps(MARK)[:-1]}, {memory.model_dump_json()[1:]}")
