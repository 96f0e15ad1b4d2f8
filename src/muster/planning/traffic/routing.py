"""Gives each stop of a plan its paths and its true times, in the order of the times that were planned."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from muster.arithmetic import is_late, leeway
from muster.planning.traffic.floor import Floor, Plans, Sent
from muster.planning.traffic.intervals import ANYWHERE
from muster.planning.traffic.paths import Cut, Goal
from muster.planning.traffic.pools import Needs, Pools, needs_at, needs_of
from muster.planning.traffic.stops import Meeting, Miss, Stop, in_order
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.fields import Site
from muster.problems.schedule.rules.breaks import Break
from muster.problems.schedule.rules.duty import is_duty_tracked
from muster.problems.schedule.rules.lags import Lag
from muster.problems.schedule.states import StartState
from muster.problems.schedule.timetable import Passage, Timetable
from muster.problems.schedule.travel import Place
from muster.problems.schedule.visits import Entry, Rest, Visit

RETRIES = 8  # the attempts to find a start that the windows and the resources allow


class Routing:
    def __init__(self, times: Timetable, floor: Floor) -> None:
        """`times` is the timetable of a plan without paths. The floor's robots are in the order of its states."""
        self.times, self.past, self.floor, self.pools = times, times.past, floor, Pools(times.past)
        self.numbers = {name: number for number, name in enumerate(self.past.states)}
        self.targets = floor.paths.network.targets
        self.meetings: list[list[Meeting]] = [[] for _ in self.numbers]
        self.spans = {name: (start, start + self.past.tasks[name].duration) for name, start in self.past.starts.items()}
        self.missed: dict[str, Miss] = {}
        self.stranded: dict[StartState, Miss] = {}  # the shifts that cannot be brought to their ends, and why
        lags = [(task, lag) for task in times.tasks.values() for lag in task.lags]
        self._punctual = {lag.task for _, lag in lags if lag.max is not None}
        self._linked = {name for task, lag in lags if not self._is_implied(task, lag) for name in (task.name, lag.task)}

    def _is_implied(self, task: ScheduleTask, lag: Lag) -> bool:
        """Whether a lag holds anyway, by the order of the tasks in their shared route."""
        is_one_robot = self.times.teams.get(lag.task) == self.times.teams.get(task.name)
        return is_one_robot and not lag.min and lag.max is None

    def run(self, is_out_of_time: Callable[[], bool]) -> "Routing":
        for stop in in_order(self.times):
            (state, passage), leg = stop.members[0], stop.members[0][1].leg
            if leg.task and is_out_of_time():
                self.missed[leg.task.name] = Miss("time ran out before it had a path; give more `seconds`")
            elif leg.task:
                self._route_task(leg.task, stop)
            elif leg.station:
                self._route_call(state, passage)
            else:
                self._go_home(state, passage)
        self._come_back_home()
        return self

    def _route_task(self, task: ScheduleTask, stop: Stop) -> None:
        """Sends a task's team to it, or records in `missed` why that fails."""
        if lacking := [name for name in task.predecessors if name not in self.spans]:
            self.missed[task.name] = Miss(f"it comes after {lacking[0]!r}, which is left out")
            return
        if miss := next((self.stranded[state] for state, _ in stop.members if state in self.stranded), None):
            self.missed[task.name] = miss
            return
        opens, closes = self._window(task, stop)
        needs, restore = needs_of(task.uses), self.floor.saved()
        admit = partial(self._first_start, task.next_start, needs, task.duration)
        site, exit = self.targets[str(task.position)], self.targets[str(task.end or task.position)]
        carry = max(self.past.atlas.time(state.robot, *self._ends_of(task)) for state, _ in stop.members)
        goal = Goal(site, opens, closes + leeway(closes) / 2, duration=max(task.duration - carry, 0))
        stop = Stop(stop.planned, self._with_their_breaks(stop.members, -math.inf))
        met = self._meet(stop.members, goal, admit)
        if met and (members := self._with_their_breaks(stop.members, met[0] + task.duration)) != stop.members:
            restore()
            stop, met = Stop(stop.planned, members), self._meet(members, goal, admit)
        if met is None:
            self.missed[task.name] = self._miss(stop.members, site, task, closes)
            return
        start, sent = met
        finish, ended = start + task.duration, None
        if exit != site:
            moved = [(state, _at_work(passage)) for state, passage in stop.members]
            ended = self._meet(moved, Goal(exit, finish), lambda time: time)
            if ended is None or self.pools.free_from(needs, start, ended[0] - start) > start:
                restore()
                self.missed[task.name] = self._miss(stop.members, exit, task, math.inf)
                return
            finish = ended[0]
        self.spans[task.name] = start, finish
        self.pools.take(needs, start, finish)
        is_fixed = len(stop.members) > 1 or bool(needs or ended) or task.name in self._linked
        for state, passage in stop.members:
            window = (start, start) if is_fixed else _window_around(task, start, opens, goal.latest)
            self._record_meetings(
                state, passage.leg.breaks, sent[state], Visit(task=task.name), start, finish - start, window
            )
            if ended:
                self._record_meetings(state, (), ended[1][state], None, finish, 0.0, (finish, finish))

    def _with_their_breaks(
        self, members: list[tuple[StartState, Passage]], finish: float
    ) -> list[tuple[StartState, Passage]]:
        """Revises the breaks before a stop, adding those that cannot wait until `finish` and dropping those taken.

        Traffic may delay a stop so much that a break planned for later has to come before it.
        """

        def revised(state: StartState, passage: Passage) -> Passage:
            taken = {each.entry.name for each in self._meetings_of(state) if isinstance(each.entry, Rest)}
            planned = {pause.name: pause for pause in passage.leg.breaks}
            due = {pause.name: pause for pause in state.breaks if is_late(finish, pause.latest_start)}
            breaks = [pause for name, pause in (planned | due | planned).items() if name not in taken]
            return passage._replace(leg=passage.leg._replace(breaks=breaks))

        return [(state, revised(state, passage)) for state, passage in members]

    def _ends_of(self, task: ScheduleTask) -> tuple[Place, Place]:
        return self.past.atlas.site(task), self.past.atlas.exit(task)

    def _window(self, task: ScheduleTask, stop: Stop) -> tuple[float, float]:
        """Returns a task's earliest and latest start. A start that the plan put off on purpose is kept."""
        opens, closes = self.past.window(task)
        for lag in task.lags:
            start, finish = self.spans[lag.task]
            least, most = lag.between_starts(finish - start)
            opens, closes = max(opens, start + least), min(closes, start + most)
        if task.is_required and (limit := self.past.scenario.limit) is not None:
            closes = min(closes, limit - task.duration)
        is_first = any(
            is_duty_tracked(self.past.scenario, state) and not self._meetings_of(state) for state, _ in stop.members
        )
        is_promised = self.past.plan.former.move_weight and task.name in self.past.plan.former.starts
        if task.name in self._punctual or is_first:
            opens = max(opens, min(stop.planned, closes))
        elif is_promised:
            opens = max(opens, min(stop.planned, self.past.plan.former.starts[task.name], closes))
        return opens, closes

    def _first_start(self, by_windows: Callable[[float], float], needs: Needs, duration: float, time: float) -> float:
        while (later := self.pools.free_from(needs, by_windows(time), duration)) != time and later < math.inf:
            time = later
        return later

    def _meet(
        self, members: list[tuple[StartState, Passage]], goal: Goal, admit: Callable[[float], float]
    ) -> tuple[float, dict[StartState, Sent]] | None:
        """Brings the members to a goal. Returns the start time and how each has come, or None if that fails."""
        floor, restore = self.floor, self.floor.saved()
        robots = {self.numbers[state.robot.name]: (state, passage) for state, passage in members}
        hours = {robot: self._hours(state) for robot, (state, _) in robots.items()}
        for _ in range(RETRIES):
            goal = goal._replace(earliest=admit(goal.earliest))
            if goal.earliest > goal.latest or goal.earliest == math.inf:
                break
            plans = {
                robot: self._plans(robot, passage.leg.breaks, goal._replace(lead=passage.leg.added))
                for robot, (_, passage) in robots.items()
            }
            team = floor.gather(plans, hours) if len(robots) > 1 else self._alone(plans, hours)
            if not team:
                break
            arrived = max(sent.meetings[-1].time for sent in team.values())
            start = admit(arrived)
            if start <= goal.latest and (start == arrived or len(robots) > 1):
                self._disperse(team, start + goal.duration)
                return start, {robots[robot][0]: sent for robot, sent in team.items()}
            restore()
            goal = goal._replace(earliest=start)
        restore()
        return None

    def _alone(self, plans: dict[int, Plans], hours: dict[int, tuple[float, float]]) -> dict[int, Sent]:
        return {robot: sent for robot in plans if (sent := self.floor.send(robot, plans[robot], hours[robot]))}

    def _disperse(self, team: dict[int, Sent], finish: float) -> None:
        """Parks the members of a team after their task. The last to come is the first that can leave."""
        for robot in team if len(team) > 1 else ():
            self.floor.cuts[robot] = Cut(team[robot].meetings[-1].step, finish)
        for robot in reversed(team) if len(team) > 1 else ():
            self.floor.park(robot, near=self.floor.paths.node_at(robot))

    def _hours(self, state: StartState) -> tuple[float, float]:
        ends = state.robot.latest_end
        return state.free, math.inf if ends is None or self.past.plan.now is not None else ends + leeway(ends) / 2

    def _plans(self, robot: int, breaks: Sequence[Break], goal: Goal) -> Plans:
        """Returns the ways to take breaks before a goal: best on a parking node, else at the goal, else anywhere."""
        if not breaks:
            return [[goal]]
        near = self.floor.paths.node_at(robot, self.floor.cuts[robot].step) if goal.target == ANYWHERE else goal.target
        targets = dict.fromkeys([*self.floor.parkings_for(robot, near)[:1], goal.target, ANYWHERE])
        return [
            [*(Goal(target, each.release, each.latest_start, duration=each.duration) for each in breaks), goal]
            for target in targets
        ]

    def _meetings_of(self, state: StartState) -> list[Meeting]:
        return [each for each in self.meetings[self.numbers[state.robot.name]] if each.state is state]

    def _record_meetings(
        self,
        state: StartState,
        breaks: Sequence[Break],
        sent: Sent,
        entry: Entry | None,
        start: float,
        lasts: float,
        window: tuple[float, float],
    ) -> None:
        """Records a robot's meetings for a stop, and for the breaks before it."""
        meetings = self.meetings[self.numbers[state.robot.name]]
        for pause, goal, at in zip(breaks, sent.goals, sent.meetings):
            meetings.append(Meeting(goal, at, state, Rest(name=pause.name), pause.duration))
        goal = sent.goals[-1]._replace(earliest=window[0], latest=window[1], is_last=False)
        meetings.append(Meeting(goal, Cut(sent.meetings[-1].step, start), state, entry, lasts))

    def _route_call(self, state: StartState, passage: Passage) -> None:
        """Sends a robot to a charger or a depot, or records in `stranded` why that fails."""
        [(_, passage)] = self._with_their_breaks([(state, passage)], -math.inf)
        station, stay = passage.leg.station, passage.finish - passage.start
        assert station and passage.leg.call
        needs, target = needs_at(station), self.targets[str(station.position)]
        goal = Goal(target, station.opens, station.closes - stay + leeway(station.closes) / 2, duration=stay)
        admit = partial(self._first_start, lambda time: time, needs, stay)
        met = None if state in self.stranded else self._meet([(state, passage)], goal, admit)
        if met is None:
            self.stranded.setdefault(state, self._miss([(state, passage)], target, station, station.closes))
            return
        start, sent = met
        self.pools.take(needs, start, start + stay)
        room = len(self.floor.paths.network.members[target])
        is_scarce = any(self.pools.rooms[pool] < room or pool[0] == "resource" for pool in needs)
        is_fixed = is_scarce or self.past.day.closures
        window = (start, start) if is_fixed else (goal.earliest, goal.latest)
        self._record_meetings(state, passage.leg.breaks, sent[state], passage.leg.call, start, stay, window)

    def _go_home(self, state: StartState, passage: Passage) -> None:
        """Sends a robot to its end. If it arrives later than planned, it may be owed more breaks."""
        floor, robot, done = self.floor, self.numbers[state.robot.name], self._meetings_of(state)
        taken = {each.entry.name for each in done if isinstance(each.entry, Rest)}
        untaken = [pause for pause in state.breaks if pause.name not in taken]
        count = sum(pause.name not in taken for pause in passage.leg.breaks)
        if state.is_retired or not (state.end or (count and done)):
            return
        target, restore = self.targets[state.end.label] if state.end else ANYWHERE, floor.saved()
        count = count if done or state.used else 0
        while sent := floor.send(robot, self._plans(robot, untaken[:count], Goal(target)), self._hours(state), True):
            home = sent.meetings[-1].time
            if not ((done or state.used) and any(is_late(home, pause.latest_start) for pause in untaken[count:])):
                latest = min([self._hours(state)[1], *(pause.latest_start for pause in untaken[count:])])
                self._record_meetings(state, untaken[:count], sent, None, home, 0.0, (0.0, max(latest, home)))
                return
            restore()
            count += 1
        self.stranded.setdefault(state, self._miss([(state, passage)], target, None, self._hours(state)[1]))

    def _come_back_home(self) -> None:
        """Sends the robots home again that have given way since they got there."""
        for robot, nodes in enumerate(self.floor.homes):
            if nodes and self.floor.paths.node_at(robot) not in nodes and robot not in self.floor.pinned:
                self.floor.move(robot, nodes[0])

    def _miss(self, members: list[tuple[StartState, Passage]], target: int, stop: Site | None, closes: float) -> Miss:
        """Explains why the members could not get to a stop or, if `stop` is None, to their end."""
        for name in (state.robot.name for state, _ in members if target != ANYWHERE):
            if words := self.floor.impasse(self.numbers[name], target):
                return Miss(words, (name, self.floor.paths.network.target_names[target]))
        who = " and ".join(repr(state.robot.name) for state, _ in members)
        where = repr(stop.position) if stop else "its end"
        when = f"by {self.past.units.exactly_at(closes)}" if closes < math.inf else "in time"
        return Miss(f"other robots keep {who} from getting to {where} {when}")


def _at_work(passage: Passage) -> Passage:
    """Returns the passage for the way during a task, which has no break and no setup."""
    return passage._replace(leg=passage.leg._replace(breaks=[], added=0.0))


def _window_around(task: ScheduleTask, start: float, opens: float, closes: float) -> tuple[float, float]:
    """Narrows the span from `opens` to `closes` to the one of a task's windows that `start` is in."""
    own = next(((a, b) for a, b in task.windows if a <= start and not is_late(start, b)), (opens, closes))
    return max(own[0], opens), max(min(own[1], closes), start)
