"""The rest of a robot's route with all its times. The board and the crew's page both show these."""

from muster.arithmetic import is_late
from muster.dispatch.snapshot import Snapshot
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.rules.breaks import Break, Trip, in_order, way_home
from muster.problems.schedule.visits import Charge, Entry, Reload, Rest, Visit


def expected_route(day: DayState, snapshot: Snapshot, name: str) -> list[Entry]:
    """Fills in what the dispatcher leaves open: the times of travel and breaks, and the breaks on the way home."""
    if not day.tracks[name].robot:
        return []
    walk = _Walk(day, snapshot, name)
    for entry in snapshot.routes.get(name, ()):
        walk.change_shifts(entry.start or 0.0)
        if isinstance(entry, Rest):
            walk.plan_a_break(entry.name)
        elif not isinstance(entry, Visit) or entry.task in day.open:
            walk.go_to(entry)
    walk.go_home()
    return walk.route


class _Walk:
    """Follows one robot from stop to stop, and writes down their times in `route`."""

    def __init__(self, day: DayState, snapshot: Snapshot, name: str) -> None:
        self.day, self.snapshot = day, snapshot
        self.track = track = day.tracks[name]
        assert track.robot
        self.shift, self.later_shifts = track.robot, [*track.later_shifts]
        self.place = day.atlas.exit(day.task_in(track.work)) if track.work else track.place
        back_at = 0 if track.is_out_for_good else track.back_at
        self.free = max(snapshot.time, track.busy_until(snapshot.time), track.robot.available_from, back_at)
        self.owed = track.untaken_breaks
        self.on_the_way: list[Break] = []  # the breaks that come before the next stop
        self.route: list[Entry] = []

    def plan_a_break(self, name: str) -> None:
        self.on_the_way += [pause for pause in self.owed if pause.name == name]
        self.owed = [pause for pause in self.owed if pause.name != name]

    def go_to(self, entry: Visit | Charge | Reload) -> None:
        day, task = self.day, None
        if isinstance(entry, Visit):
            task = day.tasks[entry.task].done_by(day.robots_of(self.snapshot.teams[entry.task]))
        stop = task or day.stations[entry.key]
        trip = Trip.of(self.free, day.time(self.track, self.place, day.atlas.site(stop)), self.on_the_way)
        start = max(entry.start or 0.0, self.snapshot.time)
        finish = max(start + stop.duration, 0.0 if task else entry.finish or 0.0)
        arrive = min(trip.arrive, start)
        times = {"leave": min(self.free, arrive), "arrive": arrive, "start": start, "finish": finish}
        self.route += [*trip.rests(), entry.model_copy(update=times)]
        self.place = day.atlas.exit(task) if task else day.atlas.site(stop)
        self.free, self.on_the_way = finish, []

    def go_home(self) -> None:
        """Ends the shift, with the breaks that fall due before the robot is at its end."""
        end = self.day.atlas.trip(self.shift)[1]
        travel = self.day.time(self.track, self.place, end) if end and not self.track.is_out_for_good else 0.0
        still_open = [pause for pause in self.owed if not is_late(self.free, pause.latest_start)]
        ordered = in_order([*self.on_the_way, *still_open], self.free)
        self.route += way_home(self.free, travel, ordered).rests()

    def change_shifts(self, time: float) -> None:
        """Goes on to the last shift that has begun by this time."""
        while self.later_shifts and not is_late(self.later_shifts[0].available_from, time):
            self.go_home()
            self.shift = self.later_shifts.pop(0)
            self.place = self.place if self.day.atlas.layout else self.day.atlas.trip(self.shift)[0]
            self.free = max(self.free, self.shift.available_from)
            self.owed, self.on_the_way = [*self.shift.breaks], []
