"""Adds to each robot's next stop the nodes on its way, and how many of them it may enter now."""

import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from muster.dispatch.deciders.outlook import TRAFFIC, Decision, Situation
from muster.dispatch.deciders.replanner import Replanner
from muster.dispatch.snapshot import Alert
from muster.dispatch.traffic.blockages import alerts_of, cut_off, impasses_of
from muster.dispatch.traffic.courses import course_of, retimed_paths
from muster.dispatch.traffic.goals import set_goals
from muster.dispatch.traffic.refuelling import as_refuelled, with_refuelling
from muster.dispatch.traffic.releasing import release, stop_with_path
from muster.dispatch.traffic.signals import Signals, SignalsSnapshot
from muster.dispatch.traffic.steering import Steering
from muster.dispatch.traffic.whereabouts import Whereabouts, as_under_way, on_the_layout, stops_begun, whereabouts
from muster.files.errors import InputError
from muster.planning.traffic.allowances import Blocked, TrafficAdjustments, with_scarce_places
from muster.planning.traffic.paths import Paths
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.history import History
from muster.problems.schedule.lanes.parking import parking_of
from muster.problems.schedule.vda5050 import require_one_action

EXTRA_TIME, EXTRA_TRAVEL = 0.1, 0.2  # the shares that the search adds to each way, for traffic
UNLOCKED_TRIES = 3  # the tries at new paths for one line before the signals are locked

Found = Mapping[str, Whereabouts]


class _Traffic(NamedTuple):
    steering: Steering
    courses: Mapping[str, dict[str, Any]]
    stops: Mapping[str, Stop | None]
    impasses: list[list[str]]
    alerts: list[Alert]


class TrafficControl:
    """The decider on a layout. The replanner chooses the stops, and this adds the paths to them."""

    def __init__(self, replanner: Replanner) -> None:
        self.replanner = replanner
        self.signals: Signals | None = None
        self._reusable_paths: Paths | None = None  # old paths, whose arrays the next can reuse

    def hand_over_to(self, signals: Signals, head_start: float) -> None:
        """Lets the signals release the nodes. No moving robot then waits for a line, so a search may take its time.

        `head_start` is how long before the end of a task's window its robots have to be told to begin.
        """
        self.signals = signals
        self.replanner = replace(self.replanner, least_search=1.0, head_start=head_start)

    def require_fit(self, scenario: Any) -> None:
        for task in scenario.tasks if self.signals else ():
            require_one_action(task)
        for task in (task for task in scenario.tasks if task.end not in (None, task.position)):
            advice = "write it as two tasks, one with a `pickup` and one that `delivers` it"
            raise InputError(f"task {task.name!r} has an `end`, which a live day on a `layout` cannot drive; {advice}")

    def decide(self, situation: Situation) -> Decision:
        began, day, memory = time.perf_counter(), situation.day, situation.last.memory.get(TRAFFIC, {})
        remembered = memory.get("robots", {})
        reported = {name: whereabouts(day, name, remembered.get(name)) for name in day.tracks if day.tracks[name].robot}
        found = _as_signalled(day, reported, self._read_the_signals())
        _snap_to_task_nodes(day)
        outages = [sorted(name for name in found if day.tracks[name].back_at > situation.now), len(day.closures)]
        impasses = memory.get("impasses", []) if memory.get("outages") == outages else []
        # A change in any of these calls for a new search.
        search_triggers = [len(day.open) + len(day.work), len(impasses), outages]
        blocked = {(name, position): words for name, position, words in impasses}
        out_of_reach = blocked | cut_off(day, {name: each.holds for name, each in found.items()})
        if _calls_for_a_search(situation) or memory.get("signs") != search_triggers:
            decision, past = self._replan(situation, found, out_of_reach, memory.get("refuelling", {}), began)
        else:
            decision, past = self.replanner.decide_on(situation, None, began)

        stops, refuelling = with_refuelling(past, decision.stops, memory.get("refuelling", {}), out_of_reach)
        decision = decision._replace(stops=stops)
        if self.signals and not situation.is_a_preview:
            traffic = self._plan_until_adopted(self.signals, past, found, decision, remembered)
        else:
            traffic = self._traffic(past, found, decision, remembered, self._read_the_signals())
        impasses = impasses + [each for each in traffic.impasses if (each[0], each[1]) not in blocked]
        robots = {name: course | {"begun": stops_begun(day, name)} for name, course in traffic.courses.items()}
        memory = {
            "robots": robots,
            "outages": outages,
            "impasses": impasses,
            "signs": search_triggers,
            "refuelling": refuelling,
        }
        return Decision(
            outlook=replace(decision.outlook, memory={**decision.outlook.memory, TRAFFIC: memory}),
            stops=traffic.stops,
            holds={name: tuple(each["holds"]) for name, each in traffic.courses.items()},
            alerts=traffic.alerts,
        )

    def _read_the_signals(self) -> SignalsSnapshot | None:
        if self.signals is None:
            return None
        with self.signals.lock:
            return self.signals.read()

    def _plan_until_adopted(
        self, signals: Signals, past: History, found: Found, decision: Decision, remembered: Mapping[str, Any]
    ) -> _Traffic:
        """Plans paths while the robots drive on, and retries if they have moved. The last try holds the lock."""
        for attempt in count(1):
            with signals.lock if attempt > UNLOCKED_TRIES else nullcontext():
                reading = self._read_the_signals()
                assert reading
                traffic = self._traffic(past, found, decision, remembered, reading)
                with signals.lock:
                    reusable = signals.paths
                    if signals.adopt(traffic.steering.paths, traffic.steering.courses, traffic.stops, reading):
                        self._reusable_paths = reusable
                        break
        return traffic

    def _traffic(
        self,
        past: History,
        found: Found,
        decision: Decision,
        remembered: Mapping[str, Any],
        reading: SignalsSnapshot | None,
    ) -> _Traffic:
        old = {**remembered, **reading.courses} if reading else remembered
        steering = self._steer(past, _as_signalled(past.day, found, reading), decision, old)
        paths, courses = steering.paths, dict(enumerate(steering.courses))
        if reading is None:
            release(paths, steering.courses, steering.now)
        return _Traffic(
            steering,
            courses={course.name: course.as_data(paths, robot) for robot, course in courses.items()},
            stops={
                course.name: stop_with_path(past, paths, robot, course, decision.stops[course.name])
                for robot, course in courses.items()
            },
            impasses=[*impasses_of(steering)],
            alerts=[*alerts_of(steering)],
        )

    def _replan(
        self, situation: Situation, found: Found, out_of_reach: Blocked, refuelling: Mapping[str, str], began: float
    ) -> tuple[Decision, History]:
        shown = TrafficAdjustments(out_of_reach, EXTRA_TIME, EXTRA_TRAVEL)

        def adjusted_for_traffic(past: History) -> History:
            return shown.of(with_scarce_places(as_refuelled(as_under_way(past, found), refuelling)))

        decision, past = self.replanner.decide_on(situation, adjusted_for_traffic, began)
        outlook = replace(decision.outlook, unassigned=shown.true_reasons(past, decision.outlook.unassigned))
        return decision._replace(outlook=outlook), past

    def _steer(self, past: History, found: Found, decision: Decision, old: Mapping[str, Any]) -> Steering:
        assert past.atlas.layout
        network, stops = past.atlas.layout.network, decision.stops
        courses = [course_of(past, name, found[name], stops[name]) for name in past.states]
        set_goals(past, courses, stops, old)
        paths = self._reusable_paths = retimed_paths(
            past, courses, old, decision.outlook.memory.get("lines", 0), self._reusable_paths
        )
        steering = Steering(past, paths, courses, {network.targets[node] for node in parking_of(past.day.scenario)})
        steering.steer(stops)
        return steering


def _as_signalled(day: DayState, found: Found, reading: SignalsSnapshot | None) -> Found:
    """Returns the robots' whereabouts by the signals, which hear of each node before the ledger does."""
    courses = reading.courses if reading else {}
    held = {name: on_the_layout(day, name, courses[name]["holds"]) for name in found if name in courses}
    return {name: Whereabouts(held[name], 0, False) if held.get(name) else where for name, where in found.items()}


def _snap_to_task_nodes(day: DayState) -> None:
    """Moves each robot that is at its task's station to the node of it to which the search measures ways.

    From another node of that station, the robot would seem never to get there.
    """
    for track in day.tracks.values():
        told = track.orders[-1].stop_for(track) if track.orders and track.robot else None
        if told and told.task and day.is_near(track, track.place, site := day.atlas.place(told.position, "")):
            track.place = site


def _calls_for_a_search(situation: Situation) -> bool:
    """Robots report every node, so a line with nothing but readings gets a search only now and then."""
    return situation.has_news or situation.now > situation.last.since + situation.last.typical_trip
