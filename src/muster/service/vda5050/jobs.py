"""Follows each job by the robots' states, and reports how it goes."""

from collections.abc import Iterator, Mapping

from muster.dispatch.starting import unplugs_at
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval
from muster.service.vda5050.failures import Failures
from muster.service.vda5050.job import Job, Outcome, Part
from muster.service.vda5050.reports import PREFIX, Reports
from muster.service.vda5050.sending import CANCEL, STOP_CHARGING
from muster.service.vda5050.site import DROP, PICK, PLAIN_WORK
from muster.service.vda5050.vehicle import Vehicle

NEARLY_FULL = 90.0  # the battery level, in per cent, from which a robot may end its charge by itself
RETRY_AFTER = 5.0  # real seconds after a failure
JUST_BEFORE = 1e-6
OUTCOMES: dict[str, Outcome] = {"WAITING": "sent", "FINISHED": "done", "FAILED": "failed", "RETRIABLE": "failed"}


class Jobs:
    """The jobs that are under way. All times here are in the scenario's unit."""

    def __init__(self, jobs: list[Job], vehicles: Mapping[str, Vehicle], reports: Reports, failures: Failures) -> None:
        self.jobs, self.vehicles = jobs, vehicles
        self.reports, self.failures = reports, failures
        self.rate = reports.desk.clock.rate

    def of(self, robot: str) -> Job | None:
        return next((job for job in self.jobs if job.binds(robot)), None)

    def note_an_event(self, event: Event) -> None:
        """Calls off the jobs that a person's event has taken away from their robots."""
        for job in (job for job in self.jobs if job.sort == "task"):
            is_ended = event.event in ("abandoned", "finished") and event.task == job.name
            loses_a_member = event.event == "out" and event.robot in job.parts and job.interrupted_at is None
            if event.event == "cancelled" and event.task == job.name:
                job.called_off = "cancelled"
            elif is_ended or loses_a_member:
                job.called_off = job.called_off or "abandoned"

    def note_an_outage(self, robot: str, time: float) -> None:
        job = self.of(robot)
        if job and job.sort != "task":
            self.jobs.remove(job)  # the outage ends it
        elif job and job.interrupted_at is None:
            job.interrupted_at = time

    @property
    def withheld(self) -> dict[str, str]:
        """The tasks that nobody else may begin, since a robot that is out may have done them, with the reasons."""
        advice = "if it will not come back, record the task's finish, or try it again"
        interrupted = (job for job in self.jobs if job.interrupted_at is not None and not job.called_off)
        return {
            job.name: f"{job.unfinished[0]!r} is out, and may have done it; {advice}"
            for job in interrupted
            if job.unfinished
        }

    def forget(self, task: str) -> None:
        """Drops a task's interrupted job.

        A robot that is still at it then follows a stray order, which is cancelled.
        """
        for job in [job for job in self.jobs if job.name == task and job.interrupted_at is not None]:
            self.jobs.remove(job)
            for name in job.unfinished:
                self.vehicles[name].record.order = None

    def instant_actions(self, vehicle: Vehicle, now: float) -> Iterator[str]:
        job, order = self.of(vehicle.name), vehicle.record.order
        if job and job.sort == "task":
            if (job.called_off or "failed" in job.outcomes) and order and order.is_acknowledged:
                yield CANCEL
        elif vehicle.is_charging and (job.called_off if job else _is_wanted_elsewhere(vehicle, now)):
            yield STOP_CHARGING

    def follow(self, day: DayState, now: float) -> None:
        for job in [*self.jobs]:
            if job.sort == "task":
                self._see_if_it_is_wanted(job, day)
            for name in job.unfinished:
                self._follow_a_part(job, job.parts[name], name, now)
            if job.sort == "charge":
                self._follow_a_charge(job, day, now)
            is_wanted = not job.called_off and job.interrupted_at is None
            if job.started_at is None and is_wanted and job.outcomes & {"running", "done"}:
                job.started_at = now
                self.reports.add("started", now, **job.subject)
            if not job.unfinished:
                self._end(job, day, now)
        for work in {id(track.work): track.work for track in day.tracks.values() if track.work}.values():
            if (work.cause.id or "").startswith(PREFIX) and not any(job.name == work.cause.task for job in self.jobs):
                self._settle(work, day, now)

    def _see_if_it_is_wanted(self, job: Job, day: DayState) -> None:
        if job.name not in day.open and job.name not in day.work:
            job.called_off = "cancelled"
        elif day.tasks[job.name].position != job.position:
            job.called_off = job.called_off or "abandoned"
        for name in job.unfinished if job.called_off or "failed" in job.outcomes else ():
            if name in self.vehicles and (order := self.vehicles[name].record.order):
                order.is_withdrawn = True

    def _settle(self, work: Interval, day: DayState, now: float) -> None:
        """Ends work that the dispatcher has and no job does, as after an `undo`. Only the loads can show it done."""
        team = [self.vehicles.get(name) for name in work.team]
        if any(map(self.reports.about, work.team)) or not all(vehicle and vehicle.is_idle for vehicle in team):
            return
        task, first = day.task_in(work), self.vehicles[work.team[0]]
        gained = 0 if first.loads is None else first.loads - len(day.tracks[first.name].cargo.picked)
        is_done = (task.pickup and gained > 0) or (task.delivers and gained < 0)
        self.reports.add("finished" if is_done else "abandoned", now, task=task.name, robots=[*work.team])

    def _follow_a_part(self, job: Job, part: Part, robot: str, now: float) -> None:
        if (vehicle := self.vehicles.get(robot)) is None:
            part.outcome, part.why = "failed", "has left the scenario"
        elif part.action is None:
            _stand(job, part, now)
        elif vehicle.state and (found := vehicle.state.action(part.action.id)):
            part.outcome = OUTCOMES.get(found.action_status, "running")
            if part.outcome == "failed":
                complaints = (str(error) for error in vehicle.state.errors if error.refers_to(found.action_id))
                part.why = f"failed at `{part.action.type}` ({next(complaints, found.result or 'no reason given')})"
            elif job.sort == "charge" and part.outcome == "done":
                part.action, part.outcome = None, "running"  # the action ends as soon as charging begins
        elif _loads_show_it_done(part, vehicle):  # it has restarted since, and forgotten the order
            part.outcome = "done"
        elif vehicle.state and not (vehicle.record.order and vehicle.record.order.action == part.action):
            _note_a_lost_order(part, vehicle)

    def _follow_a_charge(self, job: Job, day: DayState, now: float) -> None:
        [(name, part)] = job.parts.items()
        if part.action or part.is_over or (vehicle := self.vehicles[name]).state is None:
            return
        if not vehicle.is_charging:
            has_gained = (vehicle.percent or 0.0) >= min((part.percent or 0.0) + 1, NEARLY_FULL)
            part.outcome = "done" if has_gained or job.called_off else "failed"
            part.why = "stopped charging before it had gained anything"
            return
        is_known = job.started_at is not None and not self.reports.about(name)
        if is_known and now >= unplugs_at(day, job.name, vehicle.guidance.stop, now):
            job.called_off = "abandoned"

    def _end(self, job: Job, day: DayState, now: float) -> None:
        if job.sort != "task":
            self._end_a_call(job, now)
        elif job.outcomes == {"done"}:
            self._finish(job, day, now)
        elif any(self.reports.about(name) for name in job.parts):
            return  # the dispatcher has to have the job's start first
        else:
            self._give_up(job, day, now)
        self.jobs.remove(job)
        self.reports.has_changed = True
        # What is left of its orders is stray now, and gets cancelled.
        for record, part in ((self.vehicles[n].record, part) for n, part in job.parts.items() if n in self.vehicles):
            if record.order and record.order.action and record.order.action == part.action:
                record.order = None

    def _end_a_call(self, job: Job, now: float) -> None:
        [(name, part)] = job.parts.items()
        if job.started_at is not None:
            self.reports.add("finished", now, **job.subject)
        if part.outcome == "done":
            self.failures.note_a_success(job.name, [name])
        elif name in self.vehicles:
            self.failures.note_a_failed_charge(self.vehicles[name], part.why)

    def _finish(self, job: Job, day: DayState, now: float) -> None:
        """Reports a task as finished, even if it was called off. An interrupted one ends just before its outage."""
        self.failures.note_a_success(job.name, job.parts)
        work, task = day.work.get(job.name), day.tasks.get(job.name)
        if task is None or (work and work.is_done):
            return
        time = now if job.interrupted_at is None else max(job.interrupted_at - JUST_BEFORE, job.started_at or 0.0)
        self.reports.add("finished", time, **job.subject)
        if task.position != job.position:
            self.failures.note_a_missed_change(job.name, job.position)

    def _give_up(self, job: Job, day: DayState, now: float) -> None:
        work = day.work.get(job.name)
        is_under_way = work is not None and not work.ended_by and set(work.team) == set(job.parts)
        has_moved_goods = any(part.has_moved_goods for part in job.parts.values())
        if not job.called_off:
            self.reports.add("abandoned", now, until=now + RETRY_AFTER * self.rate, **job.subject)
        elif job.called_off == "cancelled" and is_under_way:  # it began before the cancellation reached it
            self.reports.add("cancelled", now, task=job.name)
        elif job.started_at is not None and not (work and work.is_done):  # it counts if the person's event is undone
            self.reports.add("abandoned", now, **job.subject)
        if has_moved_goods or not job.called_off:
            failed = (name for name, part in job.parts.items() if part.outcome == "failed" and name in self.vehicles)
            reasons = {self.vehicles[name]: job.parts[name].why for name in failed}
            self.failures.note_a_failed_task(job.name, reasons, has_moved_goods)
            if any(part.is_in_doubt for part in job.parts.values()):
                self.failures.leave_to_a_person(job.name)


def _is_wanted_elsewhere(vehicle: Vehicle, now: float) -> bool:
    """Whether a robot that charges without having been told to should stop, since its next stop is due."""
    nodes, _, stop = vehicle.guidance
    return stop is not None and now >= stop.leave and (len(nodes) > 1 or stop.task is not None)


def _stand(job: Job, part: Part, now: float) -> None:
    """Follows a part that has no action, in which the robot only stands there for the job's duration."""
    if job.called_off and job.sort == "task":
        part.outcome = "failed"
    elif job.interrupted_at is not None or "failed" in job.outcomes:
        part.outcome, part.why = "failed", "was interrupted"
    elif job.sort != "charge" and job.started_at is not None and now >= job.started_at + job.duration:
        part.outcome = "done"
    else:
        part.outcome = "running"


def _loads_show_it_done(part: Part, vehicle: Vehicle) -> bool:
    assert part.action
    gained = 0 if vehicle.loads is None else vehicle.loads - (part.loads or 0)
    return (part.action.type == PICK and gained > 0) or (part.action.type == DROP and gained < 0)


def _note_a_lost_order(part: Part, vehicle: Vehicle) -> None:
    """Handles a part whose order the robot has rejected or forgotten."""
    assert part.action
    if part.action.type == PLAIN_WORK and vehicle.has_refused_its_order:
        part.action, vehicle.record.lacks_noop = None, True  # the standard does not require `noop`
    else:
        part.outcome, part.why = "failed", vehicle.last_refusal or "lost its order"
        if part.action.type in (PICK, DROP) and vehicle.loads is None and not vehicle.has_refused_its_order:
            part.is_in_doubt = True
            part.why += f", and reports no `loads` that would show whether its `{part.action.type}` was done"
