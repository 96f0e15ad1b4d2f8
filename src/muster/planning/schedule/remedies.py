"""What it would take to do a task that is left out. Each remedy is tried on the plan before it is stated."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from muster.arithmetic import Array
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import EARLIEST, Routes
from muster.planning.schedule.search.chain import Chain
from muster.planning.schedule.search.construction import insertion_chain
from muster.planning.schedule.search.loading import routes_of
from muster.planning.score import Score

TRIES_AT_ROOM, TRIES_AT_A_WINDOW = 24, 6
LONGER_SHIFTS = (0.5, 1, 2, 4, 8, math.inf)  # the extensions of shifts to try, in typical task times
LONGER_RANGES = (1.1, 1.3, 2, math.inf)  # the factors on ranges to try


class Attempts:
    """Tries insertions into one plan, and takes each of them back."""

    def __init__(self, problem: Problem, draft: Draft) -> None:
        self.problem = problem
        routes = routes_of(problem, draft)
        assert routes, "a legal plan stays so under looser rules"
        self.routes = routes
        self.chain: Chain = insertion_chain(problem, routes)
        self.score = self.chain.current_score()

    def insert(self, task: int, by_force: bool = False) -> tuple[Routes, Score] | None:
        """Returns the routes and the score with a task inserted, or None. The routes are valid until the next call."""
        self.chain.go_on_from(self.routes)
        self.chain.take_stock()
        fits = self.chain.squeeze_in(task) if by_force else self.chain.fill(np.array([task]))
        return (self.chain.run.current, self.chain.current_score()) if fits else None


class Remedies:
    def __init__(self, roster: Roster, problem: Problem, draft: Draft, is_out_of_time: Callable[[], bool]) -> None:
        self.roster, self.problem, self.draft = roster, problem.with_seats_for(draft), draft
        self.units, self.is_out_of_time = roster.past.units, is_out_of_time
        self._with_longer_shifts: dict[float, Attempts] = {}

    def of(self, task: int) -> list[str]:
        """Returns the remedies for a task, each worded to follow "It would"."""
        ways = self._displacing, self._by_its_window, self._by_shifts, self._by_ranges
        return [remedy for way in ways if not self.is_out_of_time() for remedy in way(task)]

    @cached_property
    def _plain_attempts(self) -> Attempts:
        """The attempts on the unchanged problem. They have their own arrays, which a remedy may change for a while."""
        ranges = self.problem.ranges.but(left=self.problem.ranges.left.copy())
        return Attempts(self.problem.but(instance=self.problem.instance.copy(), ranges=ranges), self.draft)

    def _displacing(self, task: int) -> Iterator[str]:
        attempts, options = self._plain_attempts, []
        for _ in range(TRIES_AT_ROOM):
            if self.is_out_of_time():
                break
            if found := attempts.insert(task, by_force=True):
                options.append((found[1], np.flatnonzero(attempts.routes.is_planned & ~found[0].is_planned).tolist()))
        if options:
            score, displaced = min(options)
            names = repr(self.roster.tasks[displaced[0]].name) if len(displaced) == 1 else ""
            names = f"{len(displaced)} other tasks" if len(displaced) > 1 else names
            rise = score.cost - attempts.score.cost
            price = f", at {rise:.4g} more cost" if score.missing == attempts.score.missing and rise > 0 else ""
            yield (f"displace {names}" if names else "fit if other work moves") + price

    def _by_its_window(self, task: int) -> Iterator[str]:
        attempts, entry = self._plain_attempts, self.roster.tasks[task]
        tasks = attempts.problem.instance.tasks
        closes, lack = tasks["closes"][task], math.inf
        if (
            entry.windows
            or entry.durations
            or entry.closes == math.inf
            or entry.start is not None
            or self.roster.past.window(entry)[1] < entry.closes
        ):
            return
        tasks["closes"][task] = self.roster.latest(self.roster.scenario.limit if entry.is_required else None)
        for _ in range(TRIES_AT_A_WINDOW):
            if not (found := attempts.insert(task)):
                break
            start = found[0].stops["times"][task, EARLIEST]
            lack = self.roster.origin + start - entry.closes
            tasks["closes"][task] = start + entry.duration - 1e-6 * attempts.problem.instance.units.time
        tasks["closes"][task] = closes
        if 0 < lack < math.inf:
            yield f"fit if its window closed {self._at_least(lack)} later"

    def _by_shifts(self, task: int) -> Iterator[str]:
        instance = self.problem.instance
        if (instance.ends["closes"] == math.inf).all() or not self._longer(math.inf).insert(task):
            return
        found = next(each for longer in LONGER_SHIFTS if (each := self._longer(longer).insert(task)))
        lacks = found[0].stops["times"][-len(instance.robots) :, EARLIEST] - instance.ends["closes"]
        if (instance.robots["shifts"][lacks > 0] > 1).any() and not self._shifts_stay_apart(lacks):
            return
        if (lacks > 0).any():
            yield f"fit if {self._names(lacks > 0)} worked {self._at_least(lacks.max())} longer"

    def _shifts_stay_apart(self, lacks: Array) -> bool:
        """Whether each shift would still be over before the robot's next."""
        instance = self.problem.instance
        is_followed = np.diff(instance.robots["owner"]) == 0
        overlaps = (instance.ends["closes"] + lacks.max() * (lacks > 0))[:-1] > instance.starts["opens"][1:]
        return not (is_followed & overlaps & (lacks[:-1] > 0)).any()

    def _longer(self, tasks: float) -> Attempts:
        if tasks not in self._with_longer_shifts:
            instance = self.problem.instance.copy()
            instance.ends["closes"] += tasks * instance.units.time
            self._with_longer_shifts[tasks] = Attempts(self.problem.but(instance=instance), self.draft)
        return self._with_longer_shifts[tasks]

    def _by_ranges(self, task: int) -> Iterator[str]:
        attempts, left = self._plain_attempts, self.problem.ranges.left
        for factor in LONGER_RANGES if (left < math.inf).any() else ():
            attempts.problem.ranges.left[:] = factor * left
            found = attempts.insert(task)
            attempts.problem.ranges.left[:] = left
            if found and (lacks := found[0].robots["length"] - left).max() > 0:
                more = self.units.length(_rounded_up(lacks.max()))
                yield f"fit if {self._names(lacks > 0)} had {more} more `range`"
                return

    def _names(self, is_meant: Array) -> str:
        return " and ".join(repr(self.roster.states[robot].robot.name) for robot in np.flatnonzero(is_meant))

    def _at_least(self, duration: float) -> str:
        if not self.units.time:
            return self.units.lasting(_rounded_up(duration))
        grain = float(self.units.grain / self.units.seconds)
        return self.units.lasting(math.ceil(duration / grain - 1e-9) * grain)


def _rounded_up(amount: float) -> float:
    """Rounds up to two significant digits."""
    step = 10.0 ** (math.floor(math.log10(amount)) - 1)
    return math.ceil(amount / step - 1e-9) * step
