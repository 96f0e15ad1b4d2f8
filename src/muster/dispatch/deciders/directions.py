"""Where each robot should head next by its route, and when to set off."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from muster.arithmetic import is_late
from muster.dispatch.deciders.bookings import Bookings
from muster.dispatch.deciders.idling import Idling
from muster.dispatch.deciders.outlook import Outlook
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.history import History
from muster.problems.schedule.legs import by_shift
from muster.problems.schedule.rules import added_time
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.breaks import Trip
from muster.problems.schedule.rules.duty import is_duty_tracked
from muster.problems.schedule.rules.loads import total
from muster.problems.schedule.states import StartState
from muster.problems.schedule.travel import Place
from muster.problems.schedule.visits import Call, Charge, Entry, Reload, Rest, Visit

EARLY = 1.0  # how early a robot sets off, in typical tasks, in case its team is free sooner
SPARE = 0.5  # on a layout, the share of its trip that a robot keeps in hand before a window closes
# While new work keeps coming in, a charge goes on up to this share of what a battery holds above its reserve.
TOP_UP_LEVEL = 0.8


def stops_for(
    past: History, outlook: Outlook, slacks: Mapping[str, float], parks: bool, head_start: float
) -> dict[str, Stop | None]:
    """Returns each robot's next stop. `slacks` has the time by which each route could be put off."""
    bookings, teams = Bookings(past), past.plan.teams()
    directions = {name: Direction(past, name, outlook, bookings, teams, head_start) for name in past.states}
    stops = {name: direction.stop(slacks.get(name, 0.0)) for name, direction in directions.items()}
    idle = {name: stop for name, stop in stops.items() if not directions[name].has_a_call_first}
    stops |= Idling(past, outlook, bookings, parks).stops(idle)
    return {name: directions[name].final_stop(stop) for name, stop in stops.items()}


class Direction:
    """Works out one robot's next stop from its route."""

    def __init__(
        self,
        past: History,
        name: str,
        outlook: Outlook,
        bookings: Bookings,
        teams: Mapping[str, Sequence[str]],
        head_start: float,
    ) -> None:
        self.past, self.day, self.name, self.bookings, self.teams = past, past.day, name, bookings, teams
        self.track, self.early = past.day.tracks[name], EARLY * outlook.typical_task
        self.margin = self.early + head_start  # on a layout, how long before a window closes it is there at least
        self.has_a_call_first = False
        self.unplugs_at: float | None = None  # the end of its present charge, if it is to go on charging

    def stop(self, slack: float) -> Stop | None:
        """Returns the first stop of its present shift or, once it is done with that, of the next that has work."""
        shifts = self.past.shifts[self.name]
        for state, later, route in zip(shifts, [*shifts[1:], None], by_shift(self.past, self.name, self.past.tasks)):
            if state.plugged_in:
                state, route = self._after_its_charge(state, route, slack)
            if any(not isinstance(each, Rest) for each in route):
                return self._to_its_first_stop(state, route, slack)
            if not (later and state.lasts_into(later)) and (home := self._home(state)):
                return home
        return None

    def final_stop(self, stop: Stop | None) -> Stop | None:
        """Returns the stop to send.

        If a robot's call is only inferred, it may still be on its way: its order stands.
        """
        call, order = self.track.call, next(reversed(self.track.orders), None)
        if not (call and call.cause.inferred and order and order.next and order.next.key == call.cause.subject):
            return stop
        now, station, state = self.past.plan.now or 0.0, self.day.station_of(call), self.past.states[self.name]
        finish = call.until
        if isinstance(station, Charger) and station.rate:
            full_at = state.since + (state.robot.full_charge - state.charge) / station.rate
            finish = min(self.unplugs_at or (stop.leave if stop else call.until), full_at)
        if not is_late(finish, now):
            return stop
        return order.next.model_copy(update={"leave": now, "start": now, "finish": finish})

    def _after_its_charge(self, state: StartState, route: list[Entry], slack: float) -> tuple[StartState, list[Entry]]:
        """Returns its state and route once it unplugs. It stays if its route goes on charging or its battery is low."""
        charger = self.day.stations[Charge.sort, str(state.plugged_in)]
        assert isinstance(charger, Charger)
        first = next((each for each in route if not isinstance(each, Rest)), None)
        goes_on = isinstance(first, Charge) and first.name == charger.name and not is_late(first.start or 0, state.free)
        if not charger.rate or first is None or (not goes_on and isinstance(first, Charge)):
            return state, route
        until = first.finish or state.free if goes_on else state.free
        level = charger.charged(state.charge, until - state.free + charger.duration, state.robot.full_charge)
        until = self._topped_up(charger, state, until, level, slack)
        if not is_late(until, state.free):
            return state, [each for each in route if not (goes_on and each is first)]
        self.has_a_call_first, self.unplugs_at = True, until
        rest = [each for each in route if not (goes_on and each is first)]
        return replace(state, free=until, charge=level), rest

    def _topped_up(self, charger: Charger, state: StartState, until: float, level: float, slack: float) -> float:
        """Returns the end of a charge that is needed `until` then.

        It is later if work can wait and the plug is free.
        """
        robot = state.robot
        wanted = robot.reserve + TOP_UP_LEVEL * (robot.full_charge - robot.reserve) - level
        if not (charger.rate and self.day.trends.surprises and wanted > 0):
            return until
        longer = min(until + min(wanted / charger.rate, slack), self.bookings.free_until(charger, self.name, until))
        longer = max(min(longer, self._latest_for_its_shift(state, until)), until)
        self.bookings.book(charger, self.name, until, longer)
        return longer

    def _latest_for_its_shift(self, state: StartState, until: float) -> float:
        """Returns the latest end of a top-up.

        A route's slack comes from its tasks, so without any there is no top-up.
        """
        has_tasks = any(isinstance(each, Visit) for each in self.past.ahead[self.name])
        return math.inf if has_tasks and not is_duty_tracked(self.past.scenario, state) else until

    def _to_its_first_stop(self, state: StartState, route: list[Entry], slack: float) -> Stop:
        past = self.past
        breaks = len([*takewhile(lambda each: isinstance(each, Rest), route)])
        entry = route[breaks]
        assert not isinstance(entry, Rest)
        sort, name = entry.key
        site = past.atlas.site(past.tasks[name] if isinstance(entry, Visit) else self.day.stations[entry.key])
        length, travel = past.atlas.way(state.robot, state.place, site)
        head_start = state.head_start if site.spot == state.place.spot else 0.0
        added = added_time(past.tasks[name], head_start) if isinstance(entry, Visit) else 0.0
        trip = Trip.of(state.free, travel + added, state.breaks[:breaks])
        start = max(entry.start or 0.0, trip.ready)
        # There is no use in being there before a task opens or a plug is free, nor in beginning a duty that counts.
        is_exact = not isinstance(entry, Visit) or (state.left_at is None and is_duty_tracked(past.scenario, state))
        opens = start if is_exact else min(past.window(past.tasks[name])[0], start)
        arrive = max(start - self.early, opens)
        if isinstance(entry, Visit) and past.scenario.layout:  # traffic must not make it miss a narrow window
            arrive = min(arrive, past.closes_after(past.tasks[name], start) - self.margin - SPARE * travel)
        elif isinstance(entry, Visit) and is_exact and state.robot.max_duty is None:  # nor must a cheaper duty
            arrive = min(arrive, past.closes_after(past.tasks[name], start) - self.early)
        leave = max(trip.latest_departure(max(arrive, trip.ready)), state.free)
        fields: dict[str, object] = {
            sort: name,
            "position": self.day.atlas.position_of(state.robot, site),
            "leave": leave,
            "start": start,
        }
        if isinstance(entry, Call):
            self.has_a_call_first = True
            if state.plugged_in == name and sort == Charge.sort:  # it has to let another robot have the plug first
                return Stop(park=fields["position"], position=fields["position"], leave=state.free, start=state.free)
            fields["finish"] = self._end_of(entry, state, start, length, slack)
        elif len(self.teams[name]) > 1:
            fields["team"] = self.teams[name]
        return self._break_first(state, trip, leave) or Stop.model_validate(fields | self._stock(state, route))

    def _end_of(self, call: Call, state: StartState, start: float, length: float, slack: float) -> float:
        until, charger = start + (call.finish or 0.0) - (call.start or 0.0), self.day.stations[call.key]
        if not isinstance(charger, Charger):
            return until
        level = charger.charged(
            state.charge - state.robot.drain.distance * length, until - start, state.robot.full_charge
        )
        return self._topped_up(charger, state, until, level, slack)

    def _stock(self, state: StartState, route: list[Entry]) -> dict[str, object]:
        """Returns the `stock` for its deliveries up to the next depot, if it has yet to load them."""
        if not (self.day.has_deliveries and state.robot.capacity and state.cargo.stock is None):
            return {}
        visits = (
            each for each in takewhile(lambda each: not isinstance(each, Reload), route) if isinstance(each, Visit)
        )
        shares = (
            state.robot.share_of(self.past.tasks[each.task].delivery, self.day.robots_of(self.teams[each.task]))
            for each in visits
        )
        return {"stock": total(shares) or None}

    def _home(self, state: StartState) -> Stop | None:
        """Returns the stop at its end, if it should go there.

        Where time costs nothing, it stays out for as long as its shift allows, since work may come in nearby.
        """
        robot, end = state.robot, self.past.atlas.trip(state.robot)[1]
        way = self.past.atlas.way(robot, state.place, end)
        is_there = end is None or (
            self.day.is_near(self.track, state.place, end) and not self.track.is_placed_by_a_guess
        )
        if (
            is_there
            or not 0 < way.length < math.inf
            or self.track.is_out_for_good
            or is_late(robot.drain.distance * way.length, state.charge)
            or self._would_be_stranded(state, end, way.length)
        ):
            return None
        assert end
        trip, until, leave = replace(state, way_home=way).idle_trip(), robot.available_until, state.free
        if (
            until is not None
            and not self.past.scenario.objective.makespan
            and not is_duty_tracked(self.past.scenario, state)
        ):
            resting = Trip.of(state.free, trip.travel, state.breaks)
            if not is_late(resting.ready, until):
                trip, leave = resting, max(resting.latest_departure(until), state.free)
        position = self.day.atlas.position_of(robot, end)
        home = Stop(home=True, position=position, leave=leave, start=max(trip.ready, leave + trip.travel))
        return self._break_first(state, trip, leave) or home

    def _would_be_stranded(self, state: StartState, end: Place | None, length: float) -> bool:
        """Whether all its chargers are out, and going to its end would put them out of reach. It then waits for one."""
        robot, atlas = state.robot, self.past.atlas
        closed = [atlas.site(each) for each in self.day.scenario.chargers if each.serves(robot)]
        if end is None or not closed or self.day.chargers_for(robot):
            return False
        from_here = min(atlas.distance(robot, state.place, site) for site in closed)
        by_its_end = length + min(atlas.distance(robot, end, site) for site in closed)
        is_in_reach_now = not is_late(robot.drain.distance * from_here, state.charge)
        return is_in_reach_now and is_late(robot.drain.distance * by_its_end, state.charge)

    def _break_first(self, state: StartState, trip: Trip, leave: float) -> Stop | None:
        """Returns a break that begins before the robot is to set off. A break on the way is sent when it is due."""
        if not trip.breaks or is_late(trip.begins[0], leave):
            return None
        here, begins = self.day.atlas.position_of(state.robot, state.place), trip.begins[0]
        return Stop(break_=trip.breaks[0].name, position=here, leave=begins, start=begins)
