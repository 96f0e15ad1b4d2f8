"""Begins the job of each robot that has reached its stop. A team's actions go out together, once all of it is there."""

from muster.dispatch.starting import may_begin, unplugs_at
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.day.state import DayState
from muster.service.vda5050.job import Job, Part
from muster.service.vda5050.jobs import Jobs
from muster.service.vda5050.orders import Action
from muster.service.vda5050.site import PLAIN_WORK, Site
from muster.service.vda5050.vehicle import Vehicle

FULL = 99.0  # the battery level, in per cent, from which no charge is begun
HEAD_START = 1.0  # real seconds, for a task that has to start on the dot


class JobStarter:
    def __init__(self, jobs: Jobs, site: Site) -> None:
        self.jobs, self.site = jobs, site
        self.vehicles, self.reports = jobs.vehicles, jobs.reports
        self._arrivals: dict[str, tuple[str, float]] = {}  # the last node of each robot, and when it got there

    def begin(self, day: DayState, now: float) -> None:
        stops = {name: self._stop_reached(vehicle, day, now) for name, vehicle in self.vehicles.items()}
        keys = {name: stop.key for name, stop in stops.items() if stop}
        for name, stop in stops.items():
            if stop is None or self.jobs.of(name):
                continue
            team, under_way = stop.team or (name,), [(job.sort, job.name) for job in self.jobs.jobs]
            is_taken = stop.task and (stop.key in under_way or self._has_to_wait(stop.task, day))
            if is_taken or any(keys.get(member) != stop.key for member in team):
                continue
            there_for = now - max(self._arrivals[member][1] for member in team)
            if may_begin(day, stop, now, there_for, under_way, HEAD_START * self.jobs.rate):
                self._begin(stop, [self.vehicles[member] for member in team], day, now)

    def _has_to_wait(self, task: str, day: DayState) -> bool:
        """Whether the task waits for a person, or for the answer to a line that may cancel or move it."""
        in_question = self.reports.desk.tasks_in_question()
        return task in self.jobs.failures.withheld or not in_question.isdisjoint([task, day.deliverer_of(task)])

    def _stop_reached(self, vehicle: Vehicle, day: DayState, now: float) -> Stop | None:
        """Returns the stop that the robot is ready to begin, if the dispatcher knows all that the robot has done."""
        name, (nodes, _, stop) = vehicle.name, vehicle.guidance
        if name not in self._arrivals or self._arrivals[name][0] != nodes[0]:
            self._arrivals[name] = nodes[0], now
        if stop is None or len(nodes) > 1 or stop.key[0] in ("park", "home"):
            return None
        track = day.tracks[name]
        is_free = not (self.jobs.of(name) or self.reports.about(name) or track.work or track.back_at > now)
        is_able = vehicle.takes_orders and vehicle.is_idle and not (vehicle.is_charging and stop.task)
        is_there = nodes[0] in self.site.layout.nodes_at(str(stop.position))
        return stop if is_free and is_able and is_there else None

    def _begin(self, stop: Stop, team: list[Vehicle], day: DayState, now: float) -> None:
        (sort, name), first = stop.key, team[0]
        if stop.task:
            task = day.open[name].done_by(vehicle.robot for vehicle in team)
            duration, parts = task.duration, [_part(vehicle, self.site.action_for(task)) for vehicle in team]
        elif stop.charge:
            if (first.percent or 0.0) >= FULL or now >= unplugs_at(day, name, stop, now):
                return
            duration, parts = 0.0, [_part(first, None if first.is_charging else self.site.action("startCharging"))]
        else:
            duration, parts = _duration_of_a_pause(stop, first, day), [_part(first, None)]
        by_robot = {vehicle.name: part for vehicle, part in zip(team, parts)}
        self.jobs.jobs.append(Job(sort=sort, name=name, position=stop.position, duration=duration, parts=by_robot))
        self.reports.has_changed = True


def _duration_of_a_pause(stop: Stop, vehicle: Vehicle, day: DayState) -> float:
    if stop.depot:
        return day.stations[stop.key].duration
    [shift] = day.robots_of([vehicle.name])
    return next((pause.duration for pause in shift.breaks if pause.name == stop.break_), 0.0)


def _part(vehicle: Vehicle, action: Action | None) -> Part:
    """Gives the robot the order for its action, and returns its part of the job."""
    if action and action.type == PLAIN_WORK and vehicle.record.lacks_noop:
        action = None
    if action:
        vehicle.act(action)
    return Part(action=action, loads=vehicle.loads, percent=vehicle.percent)
