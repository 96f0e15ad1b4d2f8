"""Each step makes the best move on a longest path that is not tabu (Mastrolilli and Gambardella, 2000).

A walk that has long found nothing better begins again, with another price on work. That price keeps it from drifting
to slow robots, which one longest path at a time would not notice.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import (
    between,
    entry,
    fmax,
    inner,
    log_uniform,
    randint,
    routine,
    signed,
    uniform,
)
from muster.kernels.structs import Struct
from muster.planning.chains import Stretch
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.search.tuning import TINY_TASK_COUNT
from muster.planning.schedule.shop.graph import Shop, durations_by_robot, move, span, time_all
from muster.planning.schedule.shop.moves import NONE, BestMove, try_task
from muster.planning.score import Score


class Settings(Struct):
    """The settings of the tabu search. benchmarks/tune_search.py tunes them."""

    patience: float = 20.0  # the steps without improvement before a restart, for each task
    least_price: float = 0.1  # the lowest price of work on a fully busy robot, relative to the length of a path
    most_price: float = 3.0
    sharpness: float = 4.0  # the power of a robot's load that its price is proportional to
    shortest_tenure: float = 0.1  # the shortest tabu tenure, as a share of the number of tasks on the longest path
    longest_tenure: float = 0.8
    tolerance: float = 0.01  # the share by which a walk's best may exceed the overall best, and still be gone on from


class Walk(Struct):
    """The state of a tabu search. A walk lasts from one restart to the next."""

    shop: Shop
    settings: Settings
    nodes: Array
    own_best: Array  # the best nodes of this walk
    base: Array  # the nodes that this walk began from
    best: Array  # the best nodes of all walks
    choice: BestMove
    order: Array
    path: Array
    tabu_until: Array  # [T] the step from which each task may move again
    busy: Array  # [R] the work on each robot
    stream: Array
    step: int = 0
    restarts_at: int = 0
    price: float = 0.0
    tenure: float = 0.0
    makespan: float = 0.0
    own_makespan: float = np.inf
    base_makespan: float = np.inf
    best_makespan: float = np.inf


def suits(problem: Problem) -> bool:
    """Says whether a problem is a job shop that this search can solve."""
    instance, lags = problem.instance, problem.lags.table
    if not (
        problem.is_a_shop and instance.task_count > TINY_TASK_COUNT and (problem.skills.largest_teams() <= 1).all()
    ):
        return False
    travels = instance.roads.between(0, instance.stops["place"][0], instance.stops["place"]).any()
    has_plain_lags = (lags["most"] == np.inf).all() and not lags["from_start"].any() and (lags["least"] >= 0).all()
    durations = durations_by_robot(problem)
    can_be_done = (durations < np.inf).any(1).all()
    takes_time = (durations > 0).all()  # where times tie, they cannot show that a move closes no circle
    return bool(has_plain_lags and can_be_done and takes_time and not travels and instance.is_metric)


class Chain:
    def __init__(self, shop: Shop, first: Draft, weight: float, stream: Array, settings: Settings) -> None:
        nodes, tasks, robots = shop.nodes_of(first), len(shop.releases), len(shop.available)
        choice = BestMove(shop, nodes, np.full(len(nodes), NONE), np.zeros(robots), stream)
        choice.noise = 0.01 * nodes["duration"].mean()
        copies = nodes.copy(), nodes.copy(), nodes.copy()
        order, path, tabu_until = np.zeros((3, tasks + 1), np.int64)
        self.walk = Walk(shop, settings, nodes, *copies, choice, order, path, tabu_until, np.zeros(robots), stream)
        self.weight = weight
        self.advance(Stretch(0, 0, 0.0, 0.0))

    def advance(self, stretch: Stretch) -> None:
        _walk(self.walk, stretch.iterations)

    def score(self) -> Score:
        return Score(0, self.weight * self.walk.best_makespan, 0.0)

    def draft(self) -> Draft:
        return self.walk.shop.draft_of(self.walk.best)


@entry
def _walk(walk: Walk, steps: int) -> None:
    _evaluate(walk)
    for _ in range(steps):
        if walk.step >= walk.restarts_at:
            _restart(walk)
        walk.step += 1
        _price_work(walk)
        length = _longest_path(walk)
        if _choose(walk, length, False) or _choose(walk, length, True):
            choice = walk.choice
            move(walk.nodes, choice.task, choice.after, choice.duration)
            walk.tabu_until[choice.task] = walk.step + 2 + int(between(walk.stream, 0.5, 1.5) * walk.tenure * length)
            _evaluate(walk)


@routine
def _evaluate(walk: Walk) -> None:
    """Times the plan, and saves it if it is the best of this walk or of all."""
    walk.makespan = time_all(walk.shop, walk.nodes, walk.order)
    if walk.makespan < walk.own_makespan and walk.step:
        walk.restarts_at = walk.step + int(walk.settings.patience * len(walk.shop.releases))
    if walk.makespan <= walk.own_makespan:
        walk.own_makespan = walk.makespan
        _copy(walk.own_best, walk.nodes)
    if walk.makespan < walk.best_makespan:
        walk.best_makespan = walk.makespan
        _copy(walk.best, walk.nodes)


@routine
def _copy(target: Array, source: Array) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inner
def _restart(walk: Walk) -> None:
    """Starts a new walk: from the best plan of the last if that is good enough, and else from where that one began."""
    settings, stream = walk.settings, walk.stream
    if walk.own_makespan <= fmax(walk.base_makespan, walk.best_makespan * (1 + settings.tolerance * uniform(stream))):
        walk.base_makespan = walk.own_makespan
        _copy(walk.base, walk.own_best)
    _copy(walk.nodes, walk.base)
    walk.makespan = time_all(walk.shop, walk.nodes, walk.order)
    walk.own_makespan = np.inf
    walk.restarts_at = walk.step + len(walk.shop.releases)
    walk.price = log_uniform(stream, settings.least_price, settings.most_price)
    walk.tenure = log_uniform(stream, settings.shortest_tenure, settings.longest_tenure)


@inner
def _price_work(walk: Walk) -> None:
    """Renews the price of work on each robot from its load, in every 16th step."""
    if walk.step % 16 != 1:
        return
    for robot in range(len(walk.busy)):
        walk.busy[robot] = 0.0
    for task in range(len(walk.shop.releases)):
        walk.busy[walk.nodes[task].robot] += walk.nodes[task].duration
    for robot in range(len(walk.busy)):
        walk.choice.work_prices[robot] = walk.price * (walk.busy[robot] / walk.makespan) ** walk.settings.sharpness


@inner
def _longest_path(walk: Walk) -> int:
    """Writes a random longest path into `walk.path`, from its last task back. Returns its number of tasks."""
    nodes, count = walk.nodes, len(walk.shop.releases)
    task, ties, length = NONE, 0, 0
    for robot in range(len(walk.busy)):
        last = nodes[count + robot].before
        if last < count and nodes[last].finish == walk.makespan:
            ties += 1
            task = last if randint(walk.stream, 1, ties) == 1 else task
    while task != NONE:
        walk.path[length] = task
        length += 1
        node = nodes[task]
        start = fmax(node.ready, nodes[node.before].finish)
        ties = 1 if node.before < count and nodes[node.before].finish == start else 0
        cause = signed(node.before) if ties else NONE
        for index in span(walk.shop.earlier, task):
            arc = walk.shop.earlier.entries[index]
            if nodes[arc.task].finish + arc.gap == start:
                ties += 1
                cause = arc.task if randint(walk.stream, 1, ties) == 1 else cause
        task = cause
    return length


@routine
def _choose(walk: Walk, length: int, relaxes_tabu: bool) -> bool:
    """Finds the best move on the path, and says whether there is any. With `relaxes_tabu`, some tabu tasks may move."""
    choice, nodes, path = walk.choice, walk.nodes, walk.path
    choice.value = np.inf
    choice.task = NONE
    last = first = 0
    for position in range(length):
        if position == 0 or position > first:
            last = first = position
            while first + 1 < length and nodes[path[first]].before == path[first + 1]:
                first += 1
        task = path[position]
        is_free = walk.tabu_until[task] <= walk.step or (relaxes_tabu and uniform(walk.stream) < 0.3)
        if is_free:
            try_task(choice, task, path[first], path[last])
    return choice.task != NONE
