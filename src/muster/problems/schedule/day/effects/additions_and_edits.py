"""Tasks and robots are added, and tasks are edited or cancelled."""

from muster.files.documents import Document
from muster.files.errors import InputError, unknown
from muster.files.schema import validate
from muster.problems.scenario import MAX_ROBOTS, ValidationContext
from muster.problems.schedule.day.effects.work import give_up
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState, Premature
from muster.problems.schedule.day.tracks import Track
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask

NAME_IS_TAKEN = "another {} has that name; each needs a name of its own"


def add(day: DayState, event: Event) -> bool:
    if isinstance(event.robot, ScheduleRobot):
        return _add_robot(day, event, event.robot)
    task = event.task
    assert isinstance(task, ScheduleTask)
    if task.name in day.tasks and task.name not in day.gone:
        if task != day.tasks[task.name] and not event.inferred:
            day.refuse(event, NAME_IS_TAKEN.format("task") + ". To change a task, send `edited`")
        return False
    for name in (*task.predecessors, *filter(None, [None if event.inferred else task.same_team_as])):
        if name not in day.tasks:
            day.refuse(event, f"it depends on an {unknown('task', name, day.tasks)}", Premature)
    for name in task.robots:
        day.track_of(event, name)
    if task.delivers:
        _claim_goods(day, event, task.delivers)
    day.tasks[task.name] = day.open[task.name] = task
    day.added_at[task.name] = event.time
    day.has_deliveries |= bool(task.delivery)
    day.gone.discard(task.name)
    return True


def _claim_goods(day: DayState, event: Event, pickup: str) -> None:
    """Ties an added delivery to its pickup. A pickup that was cancelled with its former delivery is open again."""
    if day.tasks[pickup].pickup is None:
        day.refuse(event, f"task {pickup!r} has no `pickup`, so there is nothing to deliver")
    if other := day.deliverer_of(pickup):
        advice = "" if other in day.work else "; cancel that first, or give it a new `position` by `edited`"
        day.refuse(event, f"{other!r} delivers the goods of {pickup!r}{advice}", Premature)
    day.orphans.discard(pickup)
    day.deliverers[pickup] = str(event.task_name)
    if pickup not in day.work and pickup not in day.gone:
        day.open[pickup] = day.tasks[pickup]
    elif pickup in day.work and day.work[pickup].ended_by and not _is_on_board(day, pickup):
        day.carriers[pickup] = ()  # a depot has taken them


def _is_on_board(day: DayState, pickup: str) -> bool:
    return any(pickup in track.cargo.picked for track in day.tracks.values())


def _add_robot(day: DayState, event: Event, given: ScheduleRobot) -> bool:
    robots, known = list(given.robots()), {robot.name: robot for robot in day.scenario.robots}
    if all(known.get(robot.name) == robot for robot in robots):
        return False
    if any(robot.name in known for robot in robots):
        day.refuse(event, NAME_IS_TAKEN.format("robot"))
    if len(known) + len(robots) > MAX_ROBOTS:
        day.refuse(event, f"there would be more than the limit of {MAX_ROBOTS:,} robots")
    day.scenario = day.scenario.model_copy(update={"robots": (*day.scenario.robots, *robots)})
    for robot in robots:
        track = day.tracks[robot.name] = Track.of(robot, day.atlas.trip(robot)[0])
        day.change_shifts(track, event.time)
        track.since = event.time
    return True


def edit(day: DayState, event: Event) -> bool:
    old, work = day.task_of(event), day.work.get(str(event.task))
    new = _edited(day, event, old)
    if new == old:
        return False
    if work and work.ended_by:
        raise day.contradiction(event, work.ended_by, "the task was done")
    if work and new.position != old.position:
        raise day.contradiction(event, work.cause, "work that has begun stays where it is; send `abandoned` first")
    for name in new.robots:
        day.track_of(event, name)
    day.tasks[new.name] = new
    if new.name in day.open:
        day.open[new.name] = new
    if work and (new.duration, new.durations) != (old.duration, old.durations):
        work.until = work.start + new.done_by(day.robots_of(work.team)).duration
    return True


def _edited(day: DayState, event: Event, task: ScheduleTask) -> ScheduleTask:
    fields = task.model_dump() | (event.changes or {})
    if "duration" in (event.changes or {}):
        fields["listed_only"] = False
    try:
        return validate(ScheduleTask, Document(fields, ""), ValidationContext(day.units))
    except InputError as error:
        day.refuse(event, str(error), Premature)


def cancel(day: DayState, event: Event) -> bool:
    """Cancels a task, unless it is done. A pickup and its delivery go together, unless the other has begun."""
    task = day.task_of(event)
    if task.name in day.work and not day.work[task.name].ended_by:
        give_up(day, event, task.name)
    if task.name not in day.open:
        return task.name in day.gone
    for name in (task.name, task.delivers, day.deliverer_of(task.name)):
        day.open.pop(name or "", None)
    day.orphans.update(name for name in event.goods or () if name in day.work)
    return True
