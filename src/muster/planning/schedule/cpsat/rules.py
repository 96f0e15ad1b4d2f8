"""The rules that `exact` models. It refuses a scenario that has any other."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from muster.arithmetic import TOLERANCE
from muster.planning.schedule.cpsat.tour import HOME, Tour
from muster.planning.schedule.cpsat.variables import Variables

SCALE = 10**12  # the integer that stands for a whole need, or a whole range
MOST_WORKLOAD = 10**15  # the largest workload, in ticks

Tours = Sequence[Tour]
Costs = Iterator[tuple[float, Any]]  # weights, and what they multiply


def _serves_by_robot(tours: Tours, task: int) -> dict[int, Any]:
    """Returns, for each robot that could serve a task, the literal that says whether it does."""
    return {tour.number: tour.serves[task] for tour in tours if task in tour.serves}


def _serves_by_owner(tours: Tours, task: int) -> dict[int, Any]:
    """Returns, for each real robot that could serve a task, the number of its shifts that do."""
    crew: dict[int, Any] = {}
    for tour in (tour for tour in tours if tour.is_real and task in tour.serves):
        crew[tour.owner] = crew.get(tour.owner, 0) + tour.serves[task]
    return crew


def _by_owner(tours: Tours) -> dict[int, list[Tour]]:
    """Groups the tours by real robot, which has one for each shift."""
    return {
        owner: [*shifts] for owner, shifts in groupby((tour for tour in tours if tour.is_real), lambda tour: tour.owner)
    }


def _rota(model: Variables, tours: Tours) -> None:
    """Keeps a robot from counting twice in a team, where one of its shifts ends as the next begins."""
    for task in range(len(model.done)) if len(_by_owner(tours)) < len(tours) else ():
        for serves in _serves_by_owner(tours, task).values():
            model.cp.add(serves <= 1)


def _ties(model: Variables, tours: Tours) -> None:
    for task, leader in enumerate(model.problem.ties.leaders.tolist()):
        own, theirs = (_serves_by_owner(tours, each) if leader >= 0 else {} for each in (task, leader))
        for robot in own.keys() | theirs.keys():
            model.cp.add(own.get(robot, 0) == theirs.get(robot, 0)).only_enforce_if(model.done[task])


def _durations(model: Variables, tours: Tours) -> None:
    rule = model.problem.durations
    for task, row in enumerate(rule.table):
        model.cp.add(model.starts[task] <= model.clock.at(rule.latest_starts[task])).only_enforce_if(model.done[task])
        for robot, serves in _serves_by_robot(tours, task).items():
            model.cp.add(model.durations[task] >= model.clock.ticks(row[rule.sorts[robot]])).only_enforce_if(serves)


def _appointments(model: Variables, tours: Tours) -> None:
    windows, cp, at = model.problem.appointments.windows, model.cp, model.clock.at
    for task in np.flatnonzero(windows.sizes).tolist():
        spans: Any = windows.at(task)
        chosen = [cp.new_bool_var("") for _ in spans]
        cp.add(sum(chosen) == model.done[task])
        for (opens, closes), is_chosen in zip(spans, chosen):
            cp.add_linear_constraint(model.starts[task], at(opens), at(closes)).only_enforce_if(is_chosen)


def _skills(model: Variables, tours: Tours) -> None:
    held = model.problem.skills.held
    for task, needs in enumerate(model.problem.skills.own_needs):
        able = _serves_by_robot(tours, task)
        for skill in np.flatnonzero(needs):
            shares = np.minimum(held[:, skill] / (needs[skill] - TOLERANCE), 1)
            supplied = sum(math.ceil(shares[robot] * SCALE) * serves for robot, serves in able.items())
            model.cp.add(supplied >= SCALE * model.done[task])


def _windows(model: Variables, tours: Tours) -> None:
    for stop, start, duration, done in zip(model.problem.instance.tasks, model.starts, model.durations, model.done):
        model.cp.add(start >= model.clock.at(stop["opens"])).only_enforce_if(done)
        model.cp.add(start + duration <= model.clock.at(stop["closes"])).only_enforce_if(done)


def _shifts(model: Variables, tours: Tours) -> None:
    for tour in tours:
        model.cp.add(tour.home <= model.clock.at(tour.end["closes"]))


def _ranges(model: Variables, tours: Tours) -> None:
    for owner, shifts in _by_owner(tours).items():
        if (left := model.problem.ranges.left[owner]) < math.inf:
            lengths = (each for tour in shifts for each in tour.lengths)
            shares = (math.floor(min(length / left, 2) * SCALE) * is_used for length, is_used in lengths)
            model.cp.add(sum(shares) <= SCALE)


def _lags(model: Variables, tours: Tours) -> None:
    cp, clock, starts = model.cp, model.clock, model.starts
    for earlier, later, least, most, from_start in model.problem.lags.table.tolist():
        done, duration = model.done[later], model.problem.instance.tasks["duration"][earlier]
        gap = clock.ticks(max(duration + least, 0))
        cp.add_implication(done, model.done[earlier])
        origin = starts[earlier] + (0 if from_start else model.durations[earlier] - model.shortest[earlier])
        rounding = 0 if isinstance(model.durations[earlier], int) else 1
        cp.add(starts[later] >= origin + gap - rounding).only_enforce_if(done)
        cp.add(starts[later] <= origin + clock.ticks(duration + most) + 1 + rounding).only_enforce_if(done)
        if not gap:
            model.rank(earlier, later, done)


def _breaks(model: Variables, tours: Tours) -> None:
    for tour in tours:
        last_one_ends = None
        for number, pause in enumerate(model.problem.breaks.of_robot(tour.number)):
            last_one_ends = _add_break(model, tour, number, pause, last_one_ends)


def _add_break(model: Variables, tour: Tour, number: int, pause: Any, last_one_ends: Any) -> Any:
    """Constrains one break of a robot, and returns the time at which it ends."""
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
    for done, prize, forfeit in zip(model.done, model.problem.prizes.prizes.tolist(), model.problem.prizes.forfeits):
        if model.most_cost < prize < math.inf:
            model.cp.add(done == 1)
        else:
            yield forfeit, ~done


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
    for owner, shifts in _by_owner(tours).items():
        is_used = model.cp.new_bool_var("")
        model.cp.add_max_equality(is_used, [~tour.is_idle for tour in shifts])
        yield model.problem.fleet.fees[owner], is_used


def _response(model: Variables, tours: Tours) -> Costs:
    rule, clock = model.problem.response, model.clock
    for task in np.flatnonzero(rule.prices).tolist():
        finish = model.cp.new_int_var(0, 3 * clock.horizon, "")
        model.cp.add(finish >= model.starts[task] + model.durations[task]).only_enforce_if(model.done[task])
        yield rule.prices[task] * clock.tick, finish
        yield rule.prices[task] * (clock.zero - rule.releases[task]), model.done[task]


def _workload(model: Variables, tours: Tours) -> Costs:
    rule, cp, clock = model.problem.workload, model.cp, model.clock
    if not rule.weight:
        return
    beyond = cp.new_int_var(0, 2 * MOST_WORKLOAD, "")  # by how much the largest workload exceeds `rule.least`
    for owner, shifts in _by_owner(tours).items():
        busy = [math.floor((rule.settled[owner] - rule.least) / clock.tick)]
        for tour in shifts:
            busy += (math.floor(travel / clock.tick) * arc for travel, arc in tour.travels)
            for task, serves in tour.serves.items():
                busy.append(work := cp.new_int_var(0, 2 * clock.horizon, ""))
                cp.add(work >= model.durations[task]).only_enforce_if(serves)
        cp.add(beyond >= sum(busy))
    yield rule.weight * rule.least, 1
    yield rule.weight * clock.tick, beyond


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
        yield rule.prices[task] * clock.tick, late


def _changes(model: Variables, tours: Tours) -> Costs:
    """Prices changed teams, but not moved starts. The bound stays true, but only a plan without moves can be proved."""
    rule = model.problem.changes
    for task in np.flatnonzero(rule.former.sizes).tolist() if rule.weight else ():
        is_changed = model.cp.new_bool_var("")
        former, able = rule.former.at(task), _serves_by_owner(tours, task)
        for robot, serves in able.items():
            model.cp.add(serves == int(robot in former)).only_enforce_if(~is_changed)
        if not able.keys() >= set(former):
            model.cp.add(is_changed == 1)
        yield rule.weight, is_changed


# These rules decide which tours there are, which arcs each has, and how long those are.
IN_THE_CIRCUITS = ("ways", "carries", "pins", "eligibility", "resources", "future")
CONSTRAINTS: dict[str, Callable[[Variables, Tours], None]] = {
    "skills": _skills,
    "durations": _durations,
    "windows": _windows,
    "appointments": _appointments,
    "ties": _ties,
    "rota": _rota,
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
    "response": _response,
    "workload": _workload,
    "changes": _changes,
}
MODELLED = (*IN_THE_CIRCUITS, *CONSTRAINTS, *COSTS)
