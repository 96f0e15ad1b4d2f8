"""The rest of a robot's route with all its times. The board and the crew's page both show these."""

from muster.dispatch.snapshot import Snapshot
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.rules.breaks import Break, Trip
from muster.problems.schedule.visits import Entry, Rest, Visit


def expected_route(day: DayState, snapshot: Snapshot, name: str) -> list[Entry]:
    """Fills in the times that the dispatcher leaves open: those of the travel, and those of the breaks."""
    track, now = day.tracks[name], snapshot.time
    if not track.robot:
        return []
    place = day.atlas.exit(day.task_in(track.work)) if track.work else track.place
    free = max(now, track.busy_until(now), track.robot.available_from, 0 if track.is_out_for_good else track.back_at)
    owed = [*track.untaken_breaks, *(pause for shift in track.later_shifts for pause in shift.breaks)]
    route: list[Entry] = []
    on_the_way: list[Break] = []
    for entry in snapshot.routes.get(name, ()):
        if isinstance(entry, Rest):
            if pause := next((pause for pause in owed if pause.name == entry.name), None):
                owed.remove(pause)
                on_the_way.append(pause)
            continue
        task = None
        if isinstance(entry, Visit):
            if entry.task not in day.open:
                continue
            task = day.tasks[entry.task].done_by(day.robots_of(snapshot.teams[entry.task]))
        stop = task or day.stations[entry.key]
        trip = Trip.of(free, day.time(track, place, day.atlas.site(stop)), on_the_way)
        start = max(entry.start or 0.0, now)
        finish = max(start + stop.duration, 0.0 if task else entry.finish or 0.0)
        arrive = min(trip.arrive, start)
        times = {"leave": min(free, arrive), "arrive": arrive, "start": start, "finish": finish}
        route += [*trip.rests(), entry.model_copy(update=times)]
        place = day.atlas.exit(task) if task else day.atlas.site(stop)
        free, on_the_way = finish, []
    return [*route, *Trip.of(free, 0.0, on_the_way).rests()]
