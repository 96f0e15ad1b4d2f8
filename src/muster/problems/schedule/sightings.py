"""Where each robot was during a plan's history, with the charge and the goods that it had then."""

from typing import NamedTuple

from muster.problems.schedule.day.effects import apply
from muster.problems.schedule.day.stored_plans import blank_day, events_of
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.rules.future import foreseen
from muster.problems.schedule.rules.loads import Cargo
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.travel import Place


class Sighting(NamedTuple):
    """One robot's state just after an event."""

    time: float
    place: Place | None  # where an `at` event has put the robot between two stops, if it has
    charge: float
    cargo: Cargo


def sightings_of(scenario: ScheduleScenario, plan: SchedulePlan) -> dict[str, list[Sighting]]:
    if plan.now is None:
        return {}
    scenario = foreseen(scenario, plan.now)
    day = blank_day(scenario, plan)
    sightings = {
        name: [Sighting(0.0, None, track.charge, track.cargo)] for name, track in day.tracks.items() if track.robot
    }
    for event in events_of(scenario, plan):
        work = day.work.get(event.task_name or "")
        apply(day, event)
        # Goods may have been taken from any robot.
        names = day.tracks if event.goods else dict.fromkeys([*event.crew, *(work.team if work else ())])
        for name in (name for name in names if name in day.tracks and day.tracks[name].robot):
            track = day.tracks[name]
            is_seen = event.event == "at" and event.robot == name and event.position and not (track.work or track.call)
            sighting = Sighting(
                event.time, track.place if is_seen else None, day.charge_at(track, event.time), track.cargo
            )
            sightings.setdefault(name, []).append(sighting)
    return sightings
