"""Reports a robot as `out` while it has some trouble, and as `back` once that is over."""

import math

from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState
from muster.service.vda5050.jobs import Jobs
from muster.service.vda5050.reports import Reports
from muster.service.vda5050.vehicle import Vehicle


class Outages:
    def __init__(self, reports: Reports, jobs: Jobs) -> None:
        self.reports, self.jobs = reports, jobs
        self._by_people: dict[str, Event] = {}  # the last `out` of each robot that a person has not brought back

    def note_an_event(self, event: Event) -> None:
        """Of a person's. A robot that a person has taken out stays out, whatever it says."""
        if event.event == "out" and event.robot:
            self._by_people[str(event.robot)] = event
        elif event.event == "back" and event.robot:
            self._by_people.pop(str(event.robot), None)
        elif event.event == "undo":
            self._by_people = {name: out for name, out in self._by_people.items() if out.id != event.of}

    def report(self, vehicle: Vehicle, day: DayState, now: float) -> None:
        name, record = vehicle.name, vehicle.record
        if not (vehicle.trouble or record.is_reported_out) or {"out", "back"}.intersection(self.reports.about(name)):
            return
        if vehicle.trouble and not day.tracks[name].is_out_for_good:
            self.jobs.note_an_outage(name, now)
            self.reports.add("out", now, robot=name)
            record.is_reported_out = True
        elif record.is_reported_out and not (vehicle.trouble or self.jobs.of(name) or self._is_held_out(name, now)):
            self.reports.add("back", now, robot=name)
            record.is_reported_out = False

    def _is_held_out(self, name: str, now: float) -> bool:
        out = self._by_people.get(name)
        return out is not None and now < (math.inf if out.until is None else out.until)
