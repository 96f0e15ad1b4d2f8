"""All that the board shows, as data. It is drawn once for all the browsers."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from muster.dispatch.served import ServedDispatcher
from muster.files.errors import first_few
from muster.problems.itinerary import Job
from muster.problems.measured import units_of
from muster.problems.reading.task_sheet import own_columns
from muster.problems.schedule.day.diary import TaskRecord
from muster.problems.schedule.day.event_wording import in_words
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.jobs import job_of, lateness_of, note_queues
from muster.problems.schedule.map_projection import MapProjection
from muster.problems.schedule.rules.loads import by_kind
from muster.problems.schedule.visits import Visit
from muster.problems.timeline import Timeline
from muster.problems.units import Units
from muster.report.scene import scene_of, with_weekdays
from muster.service.bulletin import Bulletin, encoded
from muster.service.calls import CallList, CustomerCall
from muster.service.live_timeline import LiveTimeline

MOST_FILED = 500  # the most archived tasks that the board still shows
MOST_NEWS = 40
MOST_SUGGESTED = 500  # the most places of a layout that a form suggests
SHARE_OF_TIME = 0.1  # the most of the desk's time that drawing takes, unless a person waits for it
LEAST_PAUSE = 0.3  # seconds between two drawings


class Board:
    def __init__(self, dispatcher: ServedDispatcher, calls: CallList, bulletin: Bulletin) -> None:
        self.dispatcher, self.calls, self.bulletin = dispatcher, calls, bulletin
        self.sheet = dispatcher.scenario._origin.task_sheet
        self.has_customers = True  # whether there are customers, who are told when to expect a crew
        self.due_at = math.inf
        self._free_at = 0.0
        self._plane: MapProjection | None = None

    def outdate(self, at_once: bool) -> None:
        """Asks for the board to be drawn anew, either at once or as soon as its share of the time allows."""
        self.due_at = 0.0 if at_once else min(self.due_at, self._free_at)

    def draw(self) -> None:
        began, self.due_at = time.monotonic(), math.inf
        self.bulletin.post_board(encoded(self._data()))
        self._free_at = began + max((time.monotonic() - began) / SHARE_OF_TIME, LEAST_PAUSE)

    def _data(self) -> dict[str, Any]:
        dispatcher, day, snapshot = self.dispatcher, self.dispatcher.day, self.dispatcher.snapshot()
        diary = dispatcher.diary(MOST_FILED)
        live = LiveTimeline(day, snapshot, diary, self._plane)
        timeline, self._plane = live.timeline(self.calls.planned), live.plane
        units = with_weekdays(units_of(day.scenario), timeline.duration)
        visits = {each.task: each for route in live.ahead.values() for each in route if isinstance(each, Visit)}
        jobs = {name: self._job(record, visits.get(name), units) for name, record in diary.tasks.items()}
        note_queues(jobs, timeline.pools)
        scene = scene_of(timeline, jobs.values(), units, snapshot.time)
        starts = {name: visit.start or 0.0 for name, visit in visits.items()}
        calls = self.calls.calls(day, starts, dispatcher.tolerance) if self.has_customers else []
        counts = Counter(job.status for job in jobs.values()) | Counter(done=dispatcher.count_done())
        return {
            "title": day.scenario.name,
            "scene": scene | {"is_live": True, "begins": min(_first_work(timeline), snapshot.time)},
            "counts": counts,
            "jobs": [self._row(job, diary.tasks[name], units) for name, job in jobs.items()],
            "calls": [*map(self._call, calls)],
            "warnings": [*self._warnings(calls, jobs, units)],
            "news": [*self._news(units)],
            "choices": self._choices(units),
        }

    def _job(self, record: TaskRecord, visit: Visit | None, units: Units) -> Job:
        day, snapshot, name = self.dispatcher.day, self.dispatcher.snapshot(), record.task.name
        job = job_of(record.task, day.atlas, units)
        job.status, job.is_history = record.progress, True
        if record.start is not None:
            job.team, job.start, job.finish = record.team, record.start, record.finish
            job.estimate = record.task.done_by(day.robots_of(record.team)).duration
        elif visit:
            job.status, job.team, job.start, job.finish = (
                "planned",
                tuple(snapshot.teams[name]),
                visit.start,
                visit.finish,
            )
        elif record.progress == "open":
            job.status, job.reason = "left out", snapshot.unassigned.get(name, "no robot has taken it so far")
            job.was = units.at(self.calls.told[name]) if name in self.calls.told else ""
        job.late = 0.0 if job.start is None else lateness_of(record.task, job.start)
        return job

    def _row(self, job: Job, record: TaskRecord, units: Units) -> dict[str, Any]:
        task, planned = record.task, self.calls.planned.get(job.name)
        fields = {name: getattr(task, name) for name in ("position", "duration", "release", "latest_start", "due")}
        return {
            "name": job.name,
            "status": job.status,
            "team": job.team,
            "start": job.start,
            "planned": planned and planned.start,
            "late": job.late and units.lasting(job.late),
            "about": job.reason or job.note,
            "fields": fields | {"prize": task.prize, "robots": task.robots, "start": task.start, "needs": task.needs},
            "columns": own_columns(self.dispatcher.day.scenario, task),
        }

    def _call(self, call: CustomerCall) -> dict[str, Any]:
        task = self.dispatcher.day.tasks[call.task]
        return call._asdict() | {"columns": own_columns(self.dispatcher.day.scenario, task)}

    def _warnings(self, calls: list[CustomerCall], jobs: dict[str, Job], units: Units) -> Iterator[dict[str, str]]:
        """Yields warnings of what only a person can put right, in the form of alerts."""
        day, overdue = self.dispatcher.day, self.dispatcher.time - self.dispatcher.tolerance
        for task, why, told, _ in calls:
            if why != "cancelled" and told is not None and told < overdue and task not in day.broken_off:
                message = (
                    f"{task} was promised for {units.at(told)}, and no start is recorded. If it has begun, record that."
                )
                yield {"kind": "unstarted", "subject": task, "message": message}
            elif why == "dropped":
                yield {
                    "kind": "dropped",
                    "subject": task,
                    "message": f"{task} was promised, and is left out: {jobs[task].reason}.",
                }
        if late := [name for name, job in jobs.items() if job.late and job.status == "planned"]:
            yield {"kind": "late", "subject": late[0], "message": f"These tasks will start late: {first_few(late)}."}

    def _news(self, units: Units) -> Iterator[dict[str, Any]]:
        """Yields the latest events, the newest first.

        What people have entered stays longer, so that they can undo it.
        """
        bulletin, undone = self.bulletin, self.dispatcher.undone
        events: dict[int, Event] = {id(each): each for each in (*bulletin.by_people, *[*bulletin.news][-MOST_NEWS:])}
        for event in sorted(events.values(), key=lambda each: each.heard or each.time)[::-1]:
            if event.event != "undo":
                words = in_words(event, units)
                yield {"time": event.time, "id": event.id, "words": words, "is_undone": event.id in undone}

    def _choices(self, units: Units) -> dict[str, Any]:
        """Returns the choices that the board's forms offer."""
        scenario = self.dispatcher.day.scenario
        named = (task.position for task in scenario.tasks if isinstance(task.position, str))
        layout_places = [*scenario.layout.stations, *scenario.layout.nodes] if scenario.layout else []
        return {
            "places": [*dict.fromkeys([*scenario.places, *named, *layout_places[:MOST_SUGGESTED]])],
            "coordinates": scenario.coordinates,
            "time_unit": units.time or ("minutes" if units.has_clock else ""),
            "skills": sorted({skill for robot in scenario.robots for skill in robot.skills}),
            "goods": sorted({kind for robot in scenario.robots for kind in by_kind(robot.capacity)}),
            "batteries": {robot.name: robot.full_charge for robot in scenario.robots if robot.battery},
            "chargers": [charger.name for charger in scenario.chargers],
            "resources": [*scenario.resources],
            "lanes": [[lane.from_, lane.to] for lane in scenario.layout.lanes[:5000]] if scenario.layout else [],
            "closed": [
                [sort, self.dispatcher.day.lanes_named[name] if sort == "lane" else name]
                for (sort, name), until in self.dispatcher.day.closures.items()
                if until > self.dispatcher.time
            ],
            "columns": self.sheet.own_titles if self.sheet else [],
            "prizes": self.sheet.words_for("prize") if self.sheet else {},
        }


def _first_work(timeline: Timeline) -> float:
    spans = (span for track in timeline.tracks for span in (*track.spans[:2], *track.planned) if span.activity != "out")
    return min((span.start for span in spans), default=math.inf)
