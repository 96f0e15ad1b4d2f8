"""Draws one robot's track."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from muster.problems.schedule.lanes.layout import Stay
from muster.problems.schedule.travel import Point
from muster.problems.schedule.visits import Entry, Rest
from muster.problems.timeline import Activity, Span, Track

Ends = Mapping[tuple[str, str], tuple[Point, Point]]  # where each stop begins and ends, by its key
Courses = dict[tuple[Point, Point], Sequence[Point]]  # the polylines of the ways that are not straight, by their ends
ACTIVITIES: dict[str, Activity] = {"task": "work", "charge": "charge", "depot": "load"}


class Mark(NamedTuple):
    """A stop in a robot's history or, without an activity, a reading."""

    start: float
    finish: float
    site: Point
    exit: Point
    way: float  # the travel time to `site`
    activity: Activity | None = None
    target: str = ""
    known: float = 0.0  # when the task became known, before which no robot could set off for it
    via: tuple[Point, ...] = ()  # on a layout, the nodes on the way


class TrackBuilder:
    """Records a robot's track in the order of time. Its `pauses` interrupt whatever else it does."""

    def __init__(self, track: Track, available: float) -> None:
        self.track, self.time, self.point = track, available, track.path[0][1:]
        self.pauses: list[Span] = []
        self.courses: Courses = {}
        track.record(Span(0, available, "out", ""), *self.point)

    def add_stops(self, entries: Iterable[Entry], ends: Ends) -> None:
        """Records the travel to each stop, the wait there, and the work."""
        for stop in (entry for entry in entries if not isinstance(entry, Rest)):
            (sort, name), (site, exit), start = stop.key, ends[stop.key], stop.start or 0
            self.go(site, start if stop.arrive is None else stop.arrive, name)
            self.stay(start, name)
            self._along(self._course_to(exit), 0.0, 1.0, Span(self.time, stop.finish or 0, ACTIVITIES[sort], name))
            self.time, self.point = max(self.time, stop.finish or 0), exit

    def retrace(self, marks: Iterable[Mark]) -> None:
        """Records the robot's history."""
        for mark in marks:
            is_a_reading = mark.activity is None
            if mark.site == self.point and is_a_reading:
                self.stay(mark.start, "")
                continue
            # A robot arrives at a reading just in time. For a task, it sets off as soon as it can.
            self.stay(min(math.inf if is_a_reading else mark.known, mark.start - mark.way), "")
            self.courses |= {(self.point, mark.site): (self.point, *mark.via, mark.site)} if mark.via else {}
            self.go(mark.site, mark.start if is_a_reading else min(self._after(mark.way), mark.start), mark.target)
            if mark.activity:
                self.stay(mark.start, mark.target)
                span = Span(self.time, mark.finish, mark.activity, mark.target)
                self._along(self._course_to(mark.exit), 0.0, 1.0, span)
                self.time, self.point = max(self.time, mark.finish), mark.exit

    def _after(self, travel: float) -> float:
        """Returns the time at which the robot has been in motion for `travel`, given its pauses."""
        time = self.time + travel
        for pause in self.pauses:
            time += max(pause.end - max(pause.start, self.time), 0.0) if pause.start < time else 0.0
        return time

    def drive(self, path: Sequence[tuple[Point, Stay]], entries: Iterable[Entry]) -> None:
        """Records a path on a layout, with the stops along it."""
        stops = [each for each in entries if not isinstance(each, Rest)]
        busy = [Span(each.start or 0, each.finish or 0, ACTIVITIES[each.key[0]], each.key[1]) for each in stops]
        self.pauses, self.point, ahead = sorted([*self.pauses, *busy]), path[0][0], 0
        for (_, stay), (point, reached) in pairwise(path):
            while ahead < len(busy) and busy[ahead].end <= (stay.leave or 0):
                self.stay(busy[ahead].end, busy[ahead].target)
                ahead += 1
            self.stay(stay.leave or 0, target := busy[ahead].target if ahead < len(busy) else "")
            is_a_carry = target and busy[ahead].start <= self.time
            self.track.record(Span(self.time, reached.arrive, "work" if is_a_carry else "travel", target), *point)
            self.time, self.point = reached.arrive, point
        for span in busy[ahead:]:
            self.stay(span.end, span.target)

    def go(self, goal: Point, until: float, target: str) -> None:
        pieces, course, share = self._pieces(until), self._course_to(goal), 0.0
        moving = sum(span.end - span.start for span in pieces if _is_free(span))
        for span in pieces:
            if _is_free(span):
                reached = share + (span.end - span.start) / moving
                self._along(course, share, reached, span._replace(activity="travel", target=target))
                share = reached
            else:
                self.track.record(span, *self.point)
        self.point = goal

    def _course_to(self, goal: Point) -> Sequence[Point]:
        return self.courses.get((self.point, goal), (self.point, goal))

    def _along(self, course: Sequence[Point], first: float, last: float, span: Span) -> None:
        """Records the part of a course from the share `first` of its length to the share `last`."""
        lengths = [0.0, *accumulate(map(math.dist, course, course[1:]))]
        shares, time = [length / (lengths[-1] or 1) for length in lengths], span.start
        for share, point in zip(shares, course):
            if first < share < last - 1e-9:
                passes = span.start + (span.end - span.start) * (share - first) / (last - first)
                self.track.record(span._replace(start=time, end=passes), *point)
                time = passes
        x, y = course[-1] if last > 1 - 1e-9 else (float(np.interp(last, shares, axis)) for axis in zip(*course))
        self.track.record(span._replace(start=time), x, y)
        self.point = x, y

    def stay(self, until: float, target: str) -> None:
        """Records standing still until that time. Waiting is drawn only if it is for a `target`."""
        for span in self._pieces(until):
            if not _is_free(span) or target:
                self.track.record(span._replace(target=span.target or target), *self.point)

    def _pieces(self, until: float) -> list[Span]:
        """Advances to `until`, and returns the time that has passed, cut into spans of waiting and pauses."""
        spans = []
        for pause in self.pauses:
            begins, ends = max(pause.start, self.time), min(pause.end, until)
            if begins < ends:
                spans += [Span(self.time, begins, "wait", ""), pause._replace(start=begins, end=ends)]
                self.time = ends
        spans.append(Span(self.time, until, "wait", ""))
        self.time = max(self.time, until)
        return [span for span in spans if span.start < span.end]


def _is_free(span: Span) -> bool:
    return span.activity == "wait" and not span.target
