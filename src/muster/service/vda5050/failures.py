"""A failed action is tried again, but only so often. Then its task, or its robot, waits for a person."""

from collections.abc import Iterable, Iterator, Mapping

from pydantic import BaseModel

from muster.dispatch.snapshot import Alert
from muster.problems.itinerary import describe_place
from muster.problems.schedule.fields import Position
from muster.service.vda5050.vehicle import Vehicle

MOST_TRIES = 3  # the most tries of one task, and the most tasks or charges that a robot may fail at in a row


class Failure(BaseModel):
    tries: int = 0
    why: str = ""


class Failures(BaseModel):
    of_tasks: dict[str, Failure] = {}
    of_robots: dict[str, list[str]] = {}  # what each has failed at since its last success
    missed_changes: dict[str, str] = {}  # the tasks that were moved too late, with their old places

    def note_a_success(self, task: str, robots: Iterable[str]) -> None:
        self.of_tasks.pop(task, None)
        for name in robots:
            self.of_robots.pop(name, None)

    def note_a_failed_task(self, task: str, reasons: Mapping[Vehicle, str], has_moved_goods: bool) -> None:
        """Counts a failed try. If some of the team have moved their goods, the task is not simply tried again."""
        failure = self.of_tasks.setdefault(task, Failure())
        failure.tries = MOST_TRIES if has_moved_goods else failure.tries + 1
        failure.why = " and ".join(f"{vehicle.name!r} {why}" for vehicle, why in reasons.items())
        failure.why += ", while the rest of its team has moved its goods" * has_moved_goods
        for vehicle, why in reasons.items():
            tasks = self.of_robots.setdefault(vehicle.name, [])
            tasks += [task] if task not in tasks else []
            if len(tasks) >= MOST_TRIES:  # the robot is the likelier cause, so others may try
                vehicle.record.fault = f"has failed at {len(tasks)} tasks in a row, and last {why}"
                for each in self.of_robots.pop(vehicle.name):
                    self.of_tasks.pop(each, None)

    def leave_to_a_person(self, task: str) -> None:
        if task in self.of_tasks:
            self.of_tasks[task].tries = MOST_TRIES

    def note_a_failed_charge(self, vehicle: Vehicle, why: str) -> None:
        failed = self.of_robots.setdefault(vehicle.name, [])
        failed.append("")
        if failed.count("") >= MOST_TRIES:
            vehicle.record.fault = f"cannot charge, and last {why}"
            del self.of_robots[vehicle.name]

    def note_a_missed_change(self, task: str, position: Position) -> None:
        self.missed_changes[task] = describe_place(position)

    def reset(self, task: str) -> None:
        self.of_tasks.pop(task, None)
        self.missed_changes.pop(task, None)

    @property
    def withheld(self) -> dict[str, str]:
        failed = (task for task, failure in self.of_tasks.items() if failure.tries >= MOST_TRIES)
        return {task: f"{self.of_tasks[task].why}; put that right, and try it again" for task in failed}

    def alerts(self) -> Iterator[Alert]:
        for task, failure in self.of_tasks.items():
            if failure.tries < MOST_TRIES:
                yield Alert(kind="robot", subject=task, message=f"{task!r} will be tried again, since {failure.why}.")
        for task, place in self.missed_changes.items():
            message = f"{task!r} was done at {place}, since the robot was already at work when it was moved."
            yield Alert(kind="goods", subject=task, message=message)
