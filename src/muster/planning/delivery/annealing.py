"""Simulated annealing on a list of meetings.

A cursor sweeps along the list, and changes are tried where it stands. So only what follows it has to be played again.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, entry, fmax, fmin, inner, records, uniform
from muster.planning.chains import Stretch
from muster.planning.delivery.agenda import SIZE, TASK, Agenda, cancel, copy_from, member, shift
from muster.planning.delivery.changes import change, later_place
from muster.planning.delivery.legs import DeliveryState, copy_day
from muster.planning.delivery.problem import Problem
from muster.planning.delivery.simulating import ATTENDEE, NOT_HELD, hold, simulate_meetings
from muster.planning.delivery.teams import Workspace
from muster.planning.delivery.tuning import FIRST_CHANGE, Tuning
from muster.planning.score import Score

TRIES = 10  # the changes tried in one iteration, after which the cursor moves on
# The relative step of the price of undelivered goods, and the factor by which it may differ from its first value.
PRICE_STEP, PRICE_RANGE = 0.002, 30.0
LATE_SHARE = 0.3  # the share of that price for goods that come after the limit
OVERRUN = 10.0  # the price of each step beyond the allowed makespan, in steps of travel

CURSOR = records(place="i8", price="f8")


class Chain(NamedTuple):
    """One annealing run, with all the space that it needs."""

    problem: Problem
    tuning: Tuning
    allowed: float  # a makespan that is good enough, so that only travel counts; 0 while the makespan is the aim
    odds: Array  # the cumulative probabilities of the kinds of change
    current: Agenda
    trial: Agenda
    best: Agenda
    best_score: Array  # [3] the fields of the best list's `Score`
    initial: DeliveryState
    workspace: Workspace  # the working space, whose day is the state at the cursor
    end_state: DeliveryState  # the state at the end of the current list
    outcome: DeliveryState  # the state at the end of the trial list
    guests: Array  # [seats] working space for the members of one meeting
    cursor: Array  # [1]
    times: Array  # when each meeting before the cursor opens

    @staticmethod
    def of(problem: Problem, agenda: Agenda, tuning: Tuning, allowed: float, key: Array) -> "Chain":
        room, odds = 2 * int(agenda.length[0]) + 20, np.cumsum(tuning[FIRST_CHANGE:])
        looks = max(1, min(round(tuning.choosiness * len(problem.robots)), len(problem.robots) - 1))
        workspace = Workspace(
            problem, DeliveryState.initial(problem), key.copy(), np.zeros(problem.needs.shape[1]), looks
        )
        chain = Chain(
            problem,
            tuning,
            float(allowed),
            odds / odds[-1],
            current=agenda.copy(room),
            trial=agenda.copy(room),
            best=agenda.copy(room),
            best_score=np.full(3, np.inf),
            initial=DeliveryState.initial(problem),
            workspace=workspace,
            end_state=DeliveryState.initial(problem),
            outcome=DeliveryState.initial(problem),
            guests=np.zeros(problem.seats, ATTENDEE),
            cursor=np.array([(0, tuning.price)], CURSOR),
            times=np.zeros(room),
        )
        _start_sweep(chain)
        return chain

    def advance(self, stretch: Stretch) -> None:
        _anneal(self, stretch)

    def score(self) -> Score:
        """Returns the score of the best list. Its `missing` measures undelivered goods, and not tasks."""
        return Score(*self.best_score.tolist())


@entry
def _anneal(chain: Chain, stretch: Stretch) -> None:
    tuning, cursor = chain.tuning, chain.cursor[0]
    cooling = tuning.last_temperature / tuning.first_temperature
    for step in range(stretch.iterations):
        temperature = (
            chain.problem.trip * tuning.first_temperature * cooling ** (stretch.cooled + step * stretch.cooling)
        )
        for _ in range(TRIES):
            _try_a_change(chain, -temperature * np.log(1 - uniform(chain.workspace.stream)))
        # Goods that are left over get dearer while there are some, and cheaper while there are none.
        rise = tuning.complete_share - (0.0 if chain.end_state.totals[0].unfinished else 1.0)
        cursor.price = fmin(
            fmax(cursor.price * (1 + PRICE_STEP * rise), tuning.price / PRICE_RANGE), tuning.price * PRICE_RANGE
        )
        if cursor.place < chain.current.length[0]:
            _advance_cursor(chain)
        else:
            _start_sweep(chain)


@inner
def _try_a_change(chain: Chain, allowance: float) -> None:
    problem, workspace, trial, place = chain.problem, chain.workspace, chain.trial, chain.cursor[0].place
    copy_from(trial, chain.current, max(place - len(problem.robots), 0))  # a new meeting may copy an earlier team
    where = place
    for _ in range(2 if uniform(workspace.stream) < chain.tuning.second_change else 1):
        if not change(workspace, trial, where, _random_kind(chain), chain.tuning, chain.end_state):
            return
        if place < trial.length[0] and uniform(workspace.stream) < 0.6:
            where = later_place(workspace, trial, place, chain.tuning)
    copy_day(chain.outcome, workspace.day)
    for later in range(place, trial.length[0]):
        hold(problem, chain.outcome, trial.meetings[later], chain.guests)
    if _energy(chain, chain.outcome.totals[0]) < _energy(chain, chain.end_state.totals[0]) + allowance:
        copy_from(chain.current, trial, place)
        copy_day(chain.end_state, chain.outcome)
        if _beats_best(chain, chain.end_state.totals[0]):
            _keep_if_best(chain, chain.outcome)


@inner
def _random_kind(chain: Chain) -> int:
    luck, kind = uniform(chain.workspace.stream), 0
    while chain.odds[kind] <= luck:
        kind += 1
    return kind


@inner
def _energy(chain: Chain, totals: Record) -> float:
    """Returns the value that the annealing minimises, in steps of one robot.

    Most changes leave the makespan as it is, so all robots' finishing times count.
    """
    problem, tuning, robots = chain.problem, chain.tuning, len(chain.problem.robots)
    lacking = (totals.left + LATE_SHARE * totals.late) / problem.cargo + tuning.unfinished * totals.unfinished
    penalty = chain.cursor[0].price * problem.trip * lacking
    if chain.allowed:
        overrun = fmax(fmin(totals.makespan, problem.limit) - chain.allowed, 0.0)
        return penalty + OVERRUN * overrun + totals.travel / problem.speed
    finishing = np.sqrt(robots * fmax(totals.squares, 0.0)) + tuning.peak * np.sqrt(robots) * totals.makespan
    return penalty + finishing + tuning.toil * totals.toil


@inner
def _score(chain: Chain, totals: Record) -> tuple[float, float, float]:
    missing = (totals.left if totals.unfinished else 0.0) + totals.late
    # With goods missing the day lasts until the limit. They are rounded, so that only travel then tells plans apart.
    if missing > TOLERANCE:
        return np.ceil(missing / chain.problem.cargo * 1e6 - 0.01), chain.problem.limit, totals.travel
    return 0.0, fmax(totals.makespan, chain.allowed), totals.travel


@inner
def _beats_best(chain: Chain, totals: Record) -> bool:
    best = chain.best_score
    return _score(chain, totals) < (best[0], best[1], best[2] * (1 - 1e-12))


@entry
def _keep_if_best(chain: Chain, day: DeliveryState) -> None:
    """Plays the whole list into `day`, since sorting it may have changed who gets the last of some stock."""
    copy_day(day, chain.initial)
    simulate_meetings(chain.problem, day, chain.current, 0, chain.guests)
    if _beats_best(chain, day.totals[0]):
        chain.best_score[0], chain.best_score[1], chain.best_score[2] = _score(chain, day.totals[0])
        copy_from(chain.best, chain.current, 0)


@entry
def _start_sweep(chain: Chain) -> None:
    _keep_if_best(chain, chain.end_state)
    copy_day(chain.workspace.day, chain.initial)
    chain.cursor[0].place = 0


@inner
def _advance_cursor(chain: Chain) -> None:
    """Simulates the meeting at the cursor, and advances the cursor.

    The meeting moves up the list, past those that open later and share neither its task nor a robot.
    """
    agenda, times, cursor = chain.current, chain.times, chain.cursor[0]
    meeting, goal = agenda.meetings[cursor.place], cursor.place
    opens = hold(chain.problem, chain.workspace.day, meeting, chain.guests)
    if opens == NOT_HELD:
        cancel(agenda, cursor.place)
        return
    while goal and times[goal - 1] > opens and not _share_task_or_robot(agenda.meetings[goal - 1], meeting):
        times[goal], goal = times[goal - 1], goal - 1
    times[goal] = opens
    shift(agenda, cursor.place, goal)
    cursor.place += 1


@inner
def _share_task_or_robot(first: Array, second: Array) -> bool:
    """Whether two meetings share their task or a robot."""
    tied = first[TASK] == second[TASK]
    for seat in range(first[SIZE]):
        for other in range(second[SIZE]):
            tied |= member(first, seat) == member(second, other)
    return tied
