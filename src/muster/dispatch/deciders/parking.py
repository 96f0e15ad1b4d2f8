"""Moves an idle robot away from a dock or a plug."""

import math
from dataclasses import replace

from muster.arithmetic import is_late
from muster.dispatch.deciders.bookings import Bookings
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.fields import Position
from muster.problems.schedule.history import History
from muster.problems.schedule.rules import added_time
from muster.problems.schedule.states import StartState
from muster.problems.schedule.travel import Place
from muster.problems.schedule.visits import Visit


class Parking:
    """Sends an idle robot to the nearest of the scenario's `parking` places that is free.

    Without such places, a robot only makes way when another is bound for its spot, and goes to some robot's start.
    """

    def __init__(self, past: History, bookings: Bookings, parks: bool) -> None:
        self.past, self.day, self.atlas, self.bookings, self.parks = past, past.day, past.atlas, bookings, parks
        self.taken: dict[str, Place] = {}  # the place where each robot is, or is going to park
        for name, track in self.day.tracks.items():
            told = track.orders[-1].next if track.orders and not track.work else None
            self.taken[name] = self.atlas.place(told.position, "") if told and told.park else track.place

    def after_charging(self, state: StartState, planned: Stop | None, finish: float) -> Stop | None:
        """Returns a stop that keeps the robot plugged in until `finish`, since it unplugs at that stop's `leave`."""
        call = self.day.tracks[state.robot.name].call
        assert call
        if planned and not is_late(planned.leave, finish):
            return planned.model_copy(
                update={"leave": finish, "start": max(planned.start, planned.start + finish - planned.leave)}
            )
        unplugged = replace(state, free=finish, charge=state.robot.full_charge)
        if parked := self._elsewhere(unplugged, planned):
            return parked
        is_as_first_told = not (is_late(finish, call.until) or is_late(call.until, finish))
        return (
            None if is_as_first_told and planned is None and not call.cause.inferred else self._on_the_spot(unplugged)
        )

    def stop(self, state: StartState, planned: Stop | None) -> Stop | None:
        """Returns the stop of a robot that is not to charge: the `planned` one, or a place to park until then."""
        if planned and not is_late(planned.leave, state.free):
            return planned
        if parked := self._elsewhere(state, planned):
            return parked
        is_interruptible = any(each.rate and each.name == state.plugged_in for each in self.day.scenario.chargers)
        return self._on_the_spot(state) if is_interruptible else planned

    def _on_the_spot(self, state: StartState) -> Stop:
        here = self.day.atlas.position_of(state.robot, state.place)
        return Stop(park=here, position=here, leave=state.free, start=state.free)

    def _elsewhere(self, state: StartState, planned: Stop | None) -> Stop | None:
        robot, track = state.robot, self.day.tracks[state.robot.name]
        told = track.orders[-1].next if track.orders and not (track.work or track.call) else None
        if not self.parks or robot.range is not None:
            return None
        if told and told.park and not self.day.is_near(track, state.place, self.atlas.place(told.position, "")):
            places = [(told.park, self.atlas.place(told.position, ""))]  # it is on its way there
        elif self._is_in_the_way(state, planned):
            places = self._places_for(state)
        else:
            return None
        for name, place in places:
            if self._can_go(state, place, planned):
                self.taken[robot.name] = place
                start = state.free + self.atlas.time(robot, state.place, place)
                return Stop(park=name, position=self.day.atlas.position_of(robot, place), leave=state.free, start=start)
        return None

    def _is_in_the_way(self, state: StartState, planned: Stop | None) -> bool:
        day, name, track = self.day, state.robot.name, self.day.tracks[state.robot.name]
        chargers = [each for each in day.scenario.chargers if day.is_near(track, state.place, self.atlas.site(each))]
        last = day.tasks.get(str(track.tasks[-1].cause.task)) if track.tasks else None
        is_at_a_dock = bool(last and last.uses and day.is_near(track, state.place, self.atlas.exit(last)))
        if planned and day.is_near(track, state.place, self.atlas.place(planned.position, "")) and not planned.break_:
            return bool(planned.task) and self._is_awaited(state, before=planned.start)
        if day.scenario.parking:
            is_parked = any(day.is_near(track, state.place, self.atlas.site(each)) for each in day.scenario.parking)
            return (is_at_a_dock or bool(chargers and track.calls)) and not is_parked
        is_plug_wanted = track.calls and any(each.plugs and self.bookings.others_at(each, name) for each in chargers)
        return bool(is_plug_wanted) or (is_at_a_dock and self._is_awaited(state))

    def _is_awaited(self, state: StartState, before: float = math.inf) -> bool:
        """Whether another robot's next task needs the dock that it stands at."""
        track = self.day.tracks[state.robot.name]
        routes = (route for name, route in self.past.ahead.items() if name != state.robot.name)
        firsts = (next((each for each in route if isinstance(each, Visit)), None) for route in routes)
        tasks = (self.past.tasks[each.task] for each in firsts if each and is_late(before, each.start or 0.0))
        return any(task.uses and self.day.is_near(track, state.place, self.atlas.site(task)) for task in tasks)

    def _places_for(self, state: StartState) -> list[tuple[Position, Place]]:
        """Returns the places where the robot could park: the free ones first, and then by their distance."""
        day, robot, track = self.day, state.robot, self.day.tracks[state.robot.name]
        places: list[tuple[Position, Place]] = [(each.name, self.atlas.site(each)) for each in day.scenario.parking]
        if not places:
            wanted = [
                *map(self.atlas.site, (*day.scenario.chargers, *(task for task in day.tasks.values() if task.uses)))
            ]
            starts = dict.fromkeys(
                self.atlas.trip(each)[0] for each in day.scenario.robots if each.profile == robot.profile
            )
            free = (
                start for start in starts if not any(day.is_near(track, start, each) for each in (state.place, *wanted))
            )
            places = [(day.atlas.position_of(robot, start), start) for start in free]
        others = [place for name, place in self.taken.items() if name != robot.name and day.scenario.parking]

        def rank(place: Place) -> tuple[bool, float]:
            return any(day.is_near(track, place, each) for each in others), self.atlas.distance(
                robot, state.place, place
            )

        return sorted(places, key=lambda each: rank(each[1]))

    def _can_go(self, state: StartState, place: Place, planned: Stop | None) -> bool:
        """Whether it can park there and be in time for its next stop, with the charge to get there or to a charger."""
        robot = state.robot
        goal = self.atlas.place(planned.position, "") if planned and not planned.break_ else None
        there, on = self.atlas.distance(robot, state.place, place), self.atlas.distance(robot, place, goal)
        if there + on == math.inf or (state.end and goal is None and not planned):  # it is at its end, and stays
            return False
        added = added_time(self.past.tasks[planned.task]) if planned and planned.task else 0.0
        travel = self.atlas.time(robot, state.place, place) + self.atlas.time(robot, place, goal)
        if is_late(state.free + travel + added, planned.start if planned else robot.available_until):
            return False
        back = self.day.way_to_a_charger(robot, place)
        use = robot.drain.distance * (there + max(on, back if back < math.inf else 0.0))
        return not is_late(robot.reserve + 2 * use, state.charge)
