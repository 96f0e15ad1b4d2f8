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
        self._by_people: dict[str, list[Event]] = {}  # each `out` and `back` of each robot

    def note_an_event(self, event: Event) -> None:
        """Notes an event from a person. A robot that a person has taken out stays out, whatever it reports."""
        if event.event in ("out", "back") and event.robot:
            self._by_people.setdefault(str(event.robot), []).append(event)
        for events in self._by_people.values() if event.event == "undo" else ():
            events[:] = [each for each in events if each.id != event.of]

    def report(self, vehicle: Vehicle, day: DayState, now: float) -> None:
        name, record = vehicle.name, vehicle.record
        if not (vehicle.trouble or record.reported_out) or {"out", "back"}.intersection(self.reports.about(name)):
            return
        if vehicle.trouble and not day.tracks[name].is_out_for_good:
            self.jobs.note_an_outage(name, now)
            record.reported_out = self.reports.add("out", now, robot=name)
        elif record.reported_out and not (vehicle.trouble or self.jobs.of(name) or self._is_held_out(name, now)):
            self.reports.add("back", now, robot=name)
            record.reported_out = ""

    def _is_held_out(self, name: str, now: float) -> bool:
        last = next(reversed(self._by_people.get(name, [])), None)
        return last is not None and last.event == "out" and now < (math.inf if last.until is None else last.until)
