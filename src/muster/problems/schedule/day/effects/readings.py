"""An `at` says where a robot is, what is in its battery, and what it has on board."""

from dataclasses import replace

from muster.files.errors import unknown
from muster.problems.schedule.day.effects.goods import hand_over, holders_of
from muster.problems.schedule.day.effects.work import move
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState, Premature
from muster.problems.schedule.day.tracks import Track
from muster.problems.schedule.rules.batteries import level_in
from muster.problems.schedule.rules.loads import by_kind
from muster.problems.schedule.travel import Place
from muster.progress import notice_once


def read(day: DayState, event: Event) -> bool:
    track = day.track_of(event, event.robot_name)
    charge, place = charge_in(day, event, track), place_in(day, event, track)
    require_pickups(day, event)
    _mention_unknown_kinds(event, track)
    if place:
        _see_it_at(day, event, track, place)
    if place and not event.inferred:
        track.toward = event.toward or (track.toward if place == track.sighted_on else None)
        track.sighted_on = place
    if event.travelled is not None:
        ahead = day.carry(track, day.task_in(track.work)) if track.work else 0.0
        track.travelled = max(event.travelled - ahead, 0.0)
    if charge is not None:
        track.charge, track.gauged_at, track.spent_since_reading = charge, event.time, 0.0
    if event.stock is not None:
        track.cargo = replace(track.cargo, stock=by_kind(event.stock))
    if event.goods is not None:
        _count_goods(day, event, track)
    track.used |= event.used
    return True


def _see_it_at(day: DayState, event: Event, track: Track, place: Place) -> None:
    if track.call and event.time >= track.call.until and not day.is_near(track, place, track.place):
        day.end_call(track, event, track.call.until)
    if track.work and not event.inferred:  # the place matters if the work is abandoned
        track.place = place
        track.since = max(track.since, event.time)
    elif not (track.work or track.call) and (event.time >= track.since or track.is_placed_by_a_guess):
        move(day, track, place, event.time, event.inferred)


def _mention_unknown_kinds(event: Event, track: Track) -> None:
    if track.robot and event.stock and not event.inferred:
        for kind in sorted(by_kind(event.stock).keys() - by_kind(track.robot.capacity).keys()):
            notice_once(f"{event.robot!r} has no `capacity` for {kind or 'that'}, so such `stock` has no effect")


def _count_goods(day: DayState, event: Event, track: Track) -> None:
    """Makes a robot's cargo agree with the reported `goods`.

    Goods that are being picked up or delivered just then are left to that task.
    """
    name, listed = str(event.robot), event.goods or ()
    in_hand = {day.task_in(each.work).delivers for each in day.tracks.values() if each.work}
    for pickup in [each for each in track.cargo.picked if each not in listed and each not in in_hand]:
        hand_over(day, pickup, tuple(member for member in day.carriers_of(pickup) if member != name))
    for pickup in (each for each in listed if each not in track.cargo.picked and each not in in_hand):
        if pickup in day.work and day.deliverer_of(pickup) not in day.work:
            team, holders = day.work[pickup].team, holders_of(day, pickup)
            is_its_share = name in team and set(holders) <= set(team)
            hand_over(day, pickup, (*holders, name) if is_its_share else (name,))


def require_pickups(day: DayState, event: Event) -> None:
    for name in event.goods or ():
        if name not in day.tasks:
            day.refuse(event, f"its `goods` have an {unknown('task', name, day.tasks)}", Premature)
        if day.tasks[name].pickup is None:
            advice = f"name {day.tasks[name].delivers!r}" if day.tasks[name].delivers else "name tasks that have one"
            day.refuse(event, f"its `goods` have {name!r}, which has no `pickup`; {advice}")
    robot = day.tracks[str(event.robot)].robot
    if event.goods and robot and not robot.capacity:
        day.refuse(event, f"{robot.name!r} has no `capacity`, so it cannot have `goods`")


def charge_in(day: DayState, event: Event, track: Track) -> float | None:
    if event.charge is None or track.robot is None:
        return None
    if track.robot.battery is None:
        notice_once(f"{event.robot!r} has no battery, so its `charge` has no effect")
        return None
    full = track.robot.full_charge
    try:
        level = level_in(event.charge, full)
        level = day.units.read_duration(level) if isinstance(level, str) else level
    except ValueError:
        day.refuse(event, f"found the `charge` {event.charge!r}; expected a number, or a share such as 80%")
    if not 0 <= level <= full:
        day.refuse(event, f"found a `charge` of {level:g}; its battery holds 0 to {full:g}")
    return level


def place_in(day: DayState, event: Event, track: Track) -> Place | None:
    if event.toward and not (day.atlas.layout and event.position and event.toward in day.atlas.layout.nodes):
        day.refuse(event, "`toward` takes a node of the `layout`, beside the `position` that the robot has left")
    if event.position is None or track.robot is None:
        return None
    place = day.atlas.place(event.position, "")
    if not day.atlas.ways_of(track.robot).knows(place):
        if layout := day.atlas.layout:
            day.refuse(event, unknown("node", str(event.position), layout.nodes))
        if track.robot.profile in day.atlas.matrices:
            day.refuse(event, f"it travels by a matrix, which has no label {event.position!r}")
        day.refuse(event, unknown("place", str(event.position), day.scenario.places))
    if place.point and day.scenario.coordinates == "latlon" and (abs(place.point[0]) > 90 or abs(place.point[1]) > 180):
        day.refuse(event, f"found {list(place.point)}; a position is [latitude, longitude], in degrees")
    return place
