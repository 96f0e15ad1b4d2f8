"""A rule or a policy on a live day. The simulator's own code says who is asked, and what each sees."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from muster.arithmetic import is_late
from muster.dispatch.deciders.bookings import Bookings
from muster.dispatch.deciders.margins import calibrate, ready_for_a_live_day
from muster.dispatch.deciders.outlook import Decision, Outlook, Situation
from muster.dispatch.deciders.parking import Parking
from muster.methods.players import TurnByTurn
from muster.planning.schedule.problem import problem_for
from muster.planning.schedule.reasons import Diagnosis, reasons_without_robots
from muster.planning.schedule.roster import Roster
from muster.problems.scenario import require_features
from muster.problems.schedule.day.effects import apply
from muster.problems.schedule.day.events import inferred
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Track
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.history import History
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Charge, Route, Visit
from muster.worlds.contract import Player
from muster.worlds.schedule.day.engine import DayEngine
from muster.worlds.schedule.day.live_tables import HOME_TARGET, LiveTables, Target
from muster.worlds.schedule.day.tables import UNDER_WAY
from muster.worlds.schedule.world import ScheduleWorld
from muster.worlds.source import Source

MOST_WAITS = 200  # the most future decision points that are played ahead for idle robots
NOBODY = np.zeros(0, np.int64)


class TurnByTurnDecider:
    """The decider that asks a rule or a policy, for one robot after another."""

    def __init__(self, method: TurnByTurn, scenario: ScheduleScenario) -> None:
        self.method, self.past_days = method, method.past_days([scenario])
        self.require_fit(scenario)
        # A warm-up, so that the first line is as quick as any.
        began, first = scenario.first_available, scenario.robots[0]
        errand = ScheduleTask(name=first.name, position=first.position, duration=1, prize=1)
        self.decide(Situation.of(DayState(scenario.with_tasks([errand])), began, (), Outlook()))

    def require_fit(self, scenario: Any) -> None:
        require_features(scenario, DayEngine.simulated, self.method.label, "; use the method `replan`")

    def decide(self, situation: Situation) -> Decision:
        """Asks the free robots. While tasks wait for a team, work that seems to be over counts as finished."""
        calibrate(situation)
        decision, day = self._ask(situation), situation.day
        targets = {stop.task for stop in decision.stops.values() if stop}
        over = [track.work for track in day.tracks.values() if track.work and _seems_over(day, track, situation.now)]
        if not over or targets >= day.open.keys():
            return decision
        day = day.copy()
        for task in dict.fromkeys(work.cause.task for work in over):
            apply(day, inferred(situation.now, "finished", task=task))
        return self._ask(situation._replace(day=day))

    def _ask(self, situation: Situation) -> Decision:
        day, now, last = situation.day, situation.now, situation.last
        mirror = LiveTables(day, now, sorted({*day.scenario.skills, *_skills_needed(day)}), self.method.needs.kinds)
        mirror.recall(last.memory, _targets(last, now))
        source = Source([mirror.scenario], state=mirror.tables, past=self.past_days, skills=tuple(mirror.skills))
        world = ScheduleWorld(source, 1, self.method.needs, self.method.cadence)
        states = self.method.blank_memory(world)
        remembered = np.array(last.memory.get("states", states))
        states[:, : remembered.shape[1]] = remembered[:, : states.shape[1]]  # robots may have joined since
        with self.method.one_thread_each():
            player = self.method.player(world, states)
            world.reset()
            mirror.tables = world.tables
            _let_them_choose(world, player)
            memory = mirror.memory() | {"states": states.tolist()}
            stops = {name: _stop(mirror, slot, now) for slot, name in enumerate(mirror.tracks)}
            later = _later_stops(mirror, world, player, stops)
        stops |= later
        memory["homeward"] = [name for name, stop in stops.items() if stop and stop.home]
        memory["holds_until"] = {name: stop.leave for name, stop in later.items()}
        time, length, pace = (float(mirror.episode[unit]) for unit in ("time", "length", "pace"))
        routes = {name: _route_to(stop) for name, stop in stops.items()}
        past = _past_of(situation, routes)
        outlook = Outlook(routes, self._reasons(past, stops), now, length * pace, time, memory)
        return Decision(outlook, _final_stops(past, stops))

    def _reasons(self, past: History, stops: Mapping[str, Stop | None]) -> dict[str, str]:
        """A rule has no plan. So only a fleet with nothing more to do shows which tasks it leaves out."""
        is_busy = any(track.work for track in past.day.tracks.values())
        if not past.day.open or is_busy or any(stop and (stop.task or stop.charge) for stop in stops.values()):
            return {}
        roster = Roster(past)
        if not roster.states:
            return reasons_without_robots(roster)
        diagnosis, passed_over = Diagnosis(roster, problem_for(roster)), f"{self.method.label} sends no team to it"
        return {name: diagnosis.obstacle(number) or passed_over for name, number in roster.task_numbers.items()}


def _seems_over(day: DayState, track: Track, now: float) -> bool:
    """Whether the robot's task is long overdue, or the robot has been seen elsewhere since it should have ended."""
    work = track.work
    assert work
    is_long_overdue = now - work.until > work.until - work.start
    has_left = track.since > work.until and not day.is_near(track, track.place, day.atlas.exit(day.task_in(work)))
    return is_long_overdue or (has_left and not day.task_in(work).end)


def _with_teams(stops: Mapping[str, Stop | None]) -> dict[str, Stop | None]:
    teams: dict[str, list[str]] = {}
    for name, stop in stops.items():
        if stop and stop.task:
            teams.setdefault(stop.task, []).append(name)
    told = dict(stops)
    for team in (team for team in teams.values() if len(team) > 1):
        told |= {name: stop.model_copy(update={"team": tuple(team)}) for name in team if (stop := stops[name])}
    return told


def _targets(last: Outlook, now: float) -> dict[str, Target]:
    """Returns the robots' last targets, except those that were given in advance and are not due yet."""
    targets = dict.fromkeys(last.memory.get("homeward", ()), HOME_TARGET)
    for name, route in last.routes.items():
        if stop := next((each for each in route if isinstance(each, Visit | Charge)), None):
            targets[name] = stop.key
    holds_until = last.memory.get("holds_until", {})
    return {name: stop for name, stop in targets.items() if is_late(now, holds_until.get(name, -1))}


def _skills_needed(day: DayState) -> set[str]:
    return {skill for task in day.open.values() for skill in task.needs}


def _let_them_choose(world: ScheduleWorld, player: Player) -> None:
    while len(world.turn.episode):
        world.step(player(world.turn))


def _later_stops(
    mirror: LiveTables, world: ScheduleWorld, player: Player, now: Mapping[str, Stop | None]
) -> dict[str, Stop]:
    """Plays ahead until some task starts, and returns what the idle robots would choose by then without news."""
    robots, tasks = mirror.tables.robots[0], mirror.tables.tasks[0]
    is_idle = ~(robots["is_busy"] | robots["is_out"])
    idle = {slot: name for slot, name in enumerate(mirror.tracks) if is_idle[slot] and not now[name]}
    under_way, stops = np.sum(tasks["state"] == UNDER_WAY), {}
    for _ in range(MOST_WAITS):
        if not idle or mirror.episode["is_over"]:
            break
        world.step(NOBODY)
        if np.sum(tasks["state"] == UNDER_WAY) > under_way:
            break
        _let_them_choose(world, player)
        for slot in list(idle):
            if stop := _stop(mirror, slot, float(mirror.episode["now"])):
                stops[idle.pop(slot)] = stop
    return stops


def _stop(mirror: LiveTables, slot: int, now: float) -> Stop | None:
    if (target := mirror.target_of(slot)) is None:
        return None
    day, (sort, name), row = mirror.day, target, mirror.tables.robots[0, slot]
    track, leave = [*mirror.tracks.values()][slot], max(now, float(row["leaves"]))
    robot = track.robot
    assert robot
    if target == HOME_TARGET:
        site = day.atlas.trip(robot)[1]
    else:
        site = day.atlas.site(day.tasks[name] if sort == "task" else day.stations[target])
    length, travel = day.atlas.way(robot, track.place, site)
    start = leave + travel
    if site is None or (target == HOME_TARGET and not is_late(start, leave)):
        return None
    told = {sort: name or True, "position": day.atlas.position_of(robot, site), "leave": leave, "start": start}
    if sort == "task":
        task = mirror.tables.tasks[0, row["target"] - len(mirror.targets) + len(mirror.scenario.tasks)]
        told["start"] = max(start, float(task["ready"]), float(task["opens"]))
    elif isinstance(charger := day.stations.get(target), Charger):
        if not (track.call and track.call.cause.subject == target):  # it waits its turn
            told["start"] = start = max(start, _next_free_plug(day, charger, now))
        level = day.charge_at(track, now) - robot.drain.distance * length
        told["finish"] = start + charger.time_to_fill(max(level, 0), robot.full_charge)
    return Stop.model_validate(told)


def _next_free_plug(day: DayState, charger: Charger, now: float) -> float:
    calls = (track.call for track in day.tracks.values() if track.call)
    ends = sorted(call.until for call in calls if call.cause.subject == (Charge.sort, charger.name))
    return ends[-charger.plugs] if charger.plugs and len(ends) >= charger.plugs else now


def _route_to(stop: Stop | None) -> Route:
    if stop and stop.task:
        return (Visit(task=stop.task, start=stop.start, leave=stop.leave),)
    return (Charge(name=stop.charge, start=stop.start, finish=stop.finish),) if stop and stop.charge else ()


def _past_of(situation: Situation, routes: dict[str, Route]) -> History:
    plan = SchedulePlan.model_construct(now=situation.now, routes={})
    past = ready_for_a_live_day(History(situation.day.scenario, plan, situation.day, situation.tasks), situation.now)
    return past.with_plan(plan.model_copy(update={"routes": routes}), is_all_ahead=True)


def _final_stops(past: History, stops: Mapping[str, Stop | None]) -> dict[str, Stop | None]:
    """Adds the teams to the stops, and lets a robot that holds clear its plug or dock.

    A robot that has reported plugging in is not sent to that charger again.
    """
    told, parking = _with_teams(stops), Parking(past, Bookings(past), parks=bool(past.scenario.parking))
    for name, stop in stops.items():
        state, track = past.states[name], past.day.tracks[name]
        if stop and stop.charge and track.call and stop.charge == state.plugged_in and not track.call.cause.inferred:
            told[name] = None
        elif stop is None and not (state.is_retired or state.is_flat or track.work) and track.back_at <= state.free:
            told[name] = parking.stop(state, None)
    return told
