"""The rules that `exact` models. It refuses a scenario that has any other."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from muster.arithmetic import TOLERANCE
from muster.planning.schedule.cpsat.tour import HOME, Tour
from muster.planning.schedule.cpsat.variables import Variables

SCALE = 10**12  # a whole need, or a whole range

Tours = Sequence[Tour]
Costs = Iterator[tuple[float, Any]]  # weights, and what they multiply


def _able(tours: Tours, task: int) -> dict[int, Any]:
    """For each robot that could serve a task, whether it does."""
    return {tour.number: tour.serves[task] for tour in tours if task in tour.serves}


def _skills(model: Variables, tours: Tours) -> None:
    held = model.problem.skills.held
    for task, needs in enumerate(model.problem.skills.needs):
        able = _able(tours, task)
        for skill in np.flatnonzero(needs):
            shares = np.minimum(held[:, skill] / (needs[skill] - TOLERANCE), 1)
            supplied = sum(math.ceil(shares[robot] * SCALE) * serves for robot, serves in able.items())
            model.cp.add(supplied >= SCALE * model.done[task])


def _windows(model: Variables, tours: Tours) -> None:
    for job, start, done in zip(model.problem.instance.tasks, model.starts, model.done):
        model.cp.add(start >= model.clock.at(job["opens"])).only_enforce_if(done)
        model.cp.add(start <= model.clock.at(job["closes"] - job["duration"])).only_enforce_if(done)


def _shifts(model: Variables, tours: Tours) -> None:
    for tour in tours:
        model.cp.add(tour.home <= model.clock.at(tour.end["closes"]))


def _ranges(model: Variables, tours: Tours) -> None:
    for tour, left in zip(tours, model.problem.ranges.left):
        if left < math.inf:
            shares = (math.floor(min(length / left, 2) * SCALE) * is_used for length, is_used in tour.lengths)
            model.cp.add(sum(shares) <= SCALE)


def _lags(model: Variables, tours: Tours) -> None:
    cp, clock, starts = model.cp, model.clock, model.starts
    for earlier, later, least, most in model.problem.lags.table.tolist():
        done, duration = model.done[later], model.problem.instance.tasks["duration"][earlier]
        gap = clock.ticks(max(duration + least, 0))
        cp.add_implication(done, model.done[earlier])
        cp.add(starts[later] >= starts[earlier] + gap).only_enforce_if(done)
        cp.add(starts[later] <= starts[earlier] + clock.ticks(duration + most) + 1).only_enforce_if(done)
        if not gap:
            model.rank(earlier, later, done)


def _breaks(model: Variables, tours: Tours) -> None:
    for tour in tours:
        last_one_ends = None
        for number, pause in enumerate(model.problem.breaks.of_robot(tour.number)):
            last_one_ends = _add_break(model, tour, number, pause, last_one_ends)


def _add_break(model: Variables, tour: Tour, number: int, pause: Any, last_one_ends: Any) -> Any:
    """Gives its end."""
    cp, clock = model.cp, model.clock
    begins = cp.new_int_var(clock.at(pause["release"]), clock.at(pause["latest_start"]), "")
    ends = begins + tour.pauses[number]
    is_taken = tour.passed[HOME][number]
    cp.add(tour.home >= ends).only_enforce_if(is_taken)
    is_spared = [~is_taken] if tour.robot["is_out"] else [~is_taken, ~tour.is_idle]
    cp.add(tour.home <= clock.at(pause["latest_start"])).only_enforce_if(is_spared)
    if last_one_ends is not None:
        cp.add(begins >= last_one_ends).only_enforce_if(is_taken)
        for passed in tour.passed.values():
            cp.add_implication(passed[number], passed[number - 1])
    for task, serves in tour.serves.items():
        is_passed = tour.passed[task][number]
        cp.add_implication(is_passed, serves)
        cp.add(model.starts[task] >= ends).only_enforce_if(is_passed)
        cp.add(model.starts[task] + model.durations[task] <= begins).only_enforce_if([serves, ~is_passed, is_taken])
    return ends


def _prizes(model: Variables, tours: Tours) -> Costs:
    for done, prize in zip(model.done, model.problem.prizes.prizes.tolist()):
        if model.most_cost < prize < math.inf:
            model.cp.add(done == 1)
        elif prize < math.inf:
            yield prize, ~done


def _makespan(model: Variables, tours: Tours) -> Costs:
    rule, clock = model.problem.makespan, model.clock
    makespan = model.new_time(max(clock.at(rule.settled), 0))
    for tour in tours:
        model.cp.add(makespan >= tour.home).only_enforce_if([~tour.is_idle] if tour.may_stay else [])
    yield rule.weight * clock.tick, makespan


def _travel(model: Variables, tours: Tours) -> Costs:
    for tour in tours:
        yield from ((model.problem.travel.weight * length, is_used) for length, is_used in tour.lengths)


def _fleet(model: Variables, tours: Tours) -> Costs:
    yield from ((fee, ~tour.is_idle) for tour, fee in zip(tours, model.problem.fleet.fees))


def _lateness(model: Variables, tours: Tours) -> Costs:
    rule, cp, clock = model.problem.lateness, model.cp, model.clock
    if not (rule.weight or rule.worst_weight):
        return
    beyond = model.new_time()  # by how much the worst lateness exceeds that so far
    yield rule.worst_weight * rule.settled_worst, 1
    yield rule.worst_weight * clock.tick, beyond
    for task in np.flatnonzero(rule.dues < np.inf):
        late = model.new_time()
        cp.add(late >= model.starts[task] - clock.at(rule.dues[task]) - 1).only_enforce_if(model.done[task])
        cp.add(beyond >= late - clock.ticks(rule.settled_worst) - 1)
        yield rule.weight * clock.tick, late


def _changes(model: Variables, tours: Tours) -> Costs:
    """Moves are left out. That keeps the bound true, but only a plan without any can then be proved."""
    rule = model.problem.changes
    for task in np.flatnonzero(rule.former.sizes).tolist() if rule.weight else ():
        is_changed = model.cp.new_bool_var("")
        former, able = rule.former.at(task), _able(tours, task)
        for robot, serves in able.items():
            model.cp.add_implication(~serves if robot in former else serves, is_changed)
        if not able.keys() >= set(former):
            model.cp.add(is_changed == 1)
        yield rule.weight, is_changed


IN_THE_CIRCUITS = ("ways", "carries", "pins")  # they decide which arcs a tour has, and how long those are
CONSTRAINTS: dict[str, Callable[[Variables, Tours], None]] = {
    "skills": _skills,
    "windows": _windows,
    "shifts": _shifts,
    "ranges": _ranges,
    "lags": _lags,
    "breaks": _breaks,
}
COSTS: dict[str, Callable[[Variables, Tours], Costs]] = {
    "prizes": _prizes,
    "makespan": _makespan,
    "travel": _travel,
    "fleet": _fleet,
    "lateness": _lateness,
    "changes": _changes,
}
MODELLED = (*IN_THE_CIRCUITS, *CONSTRAINTS, *COSTS)
