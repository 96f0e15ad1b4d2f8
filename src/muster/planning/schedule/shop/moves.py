"""Where a task of a longest path could go, each with an estimate of the longest path that it would then be on.

The estimates are those of Balas and Vazacopoulos (1998) on its own robot, and of Dauzère-Pérès and Paulli (1997) on
another. A place is only offered if the times show that it closes no circle.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, fmin, inner, signed, uniform, unsigned
from muster.kernels.structs import Struct
from muster.planning.schedule.shop.graph import Shop, span

NONE = -1


class Choice(Struct):
    """The best move so far."""

    shop: Shop
    nodes: Array
    neighbour_of: Array  # for each node, the last task in hand that it is directly before or after by `after`
    loads: Array  # [R] the price of a unit of work on each
    stream: Array
    noise: float = 0.0  # breaks ties
    first_finish: float = 0.0  # among the tasks that directly follow it
    least_tail: float = 0.0  # among those that it directly follows
    value: float = 0.0
    task: int = NONE
    after: int = NONE
    duration: float = 0.0


@inner
def _offer(choice: Choice, task: int, after: int, duration: float, estimate: float, price: float) -> None:
    if estimate + price < choice.value:
        value = estimate + price + choice.noise * uniform(choice.stream)
        if value < choice.value:
            choice.value = value
            choice.task = task
            choice.after = after
            choice.duration = duration


@inner
def _may_precede(choice: Choice, other: int, task: int) -> bool:
    """No path leads from the task to it by way of `after`."""
    node = choice.nodes[other]
    return node.finish - node.duration < choice.first_finish and choice.neighbour_of[other] != 2 * task


@inner
def _may_follow(choice: Choice, other: int, task: int) -> bool:
    node = choice.nodes[other]
    return node.tail - node.duration < choice.least_tail and choice.neighbour_of[other] != 2 * task + 1


@inner
def try_task(choice: Choice, task: int, first: int, last: int) -> None:
    """It is in a block of tasks that follow each other on its robot and on the longest path, from `first` to `last`."""
    nodes = choice.nodes
    choice.first_finish = choice.least_tail = np.inf
    for index in span(choice.shop.later, task):
        arc = choice.shop.later.entries[index]
        choice.first_finish = fmin(choice.first_finish, nodes[arc.task].finish * (1 - 1e-12))
        choice.neighbour_of[arc.task] = 2 * task
    for index in span(choice.shop.earlier, task):
        arc = choice.shop.earlier.entries[index]
        choice.least_tail = fmin(choice.least_tail, nodes[arc.task].tail * (1 - 1e-12))
        choice.neighbour_of[arc.task] = 2 * task + 1
    if task != last:
        _try_later(choice, task, last, task == first)
    if task != first:
        _try_sooner(choice, task, first, task == last)
    for index in span(choice.shop.options, task):
        option = choice.shop.options.entries[index]
        if option.robot != nodes[task].robot:
            _try_robot(choice, task, option.robot, option.duration)


@inner
def _try_later(choice: Choice, task: int, last: int, is_first: bool) -> None:
    """Only a move to the end of its block can shorten the path, unless the task is the first."""
    nodes, node = choice.nodes, choice.nodes[task]
    finish, longest, other = nodes[node.before].finish, 0.0, task
    while other != last and _may_precede(choice, nodes[other].after, task):
        other = nodes[other].after
        passed = nodes[other]
        finish = fmax(finish, passed.ready) + passed.duration
        longest = fmax(longest, finish + passed.owed)
        if is_first or other == last:
            path = fmax(finish, node.ready) + node.duration + fmax(node.owed, nodes[passed.after].tail)
            _offer(choice, task, other, node.duration, fmax(path, longest), 0.0)


@inner
def _try_sooner(choice: Choice, task: int, first: int, is_last: bool) -> None:
    nodes, node = choice.nodes, choice.nodes[task]
    tail, longest, other = nodes[node.after].tail, 0.0, task
    while other != first and _may_follow(choice, nodes[other].before, task):
        other = nodes[other].before
        passed = nodes[other]
        tail = fmax(tail, passed.owed) + passed.duration
        longest = fmax(longest, passed.ready + tail)
        if is_last or other == first:
            path = fmax(node.ready, nodes[passed.before].finish) + node.duration + fmax(node.owed, tail)
            _offer(choice, task, passed.before, node.duration, fmax(path, longest), 0.0)


@inner
def _try_robot(choice: Choice, task: int, robot: int, duration: float) -> None:
    nodes, node, count = choice.nodes, choice.nodes[task], len(choice.shop.releases)
    price = choice.loads[robot] * duration - choice.loads[node.robot] * node.duration
    left_behind = nodes[node.before].finish + nodes[node.after].tail
    if fmax(node.ready + duration + node.owed, left_behind) + price >= choice.value:
        return
    other = count + robot
    while True:
        before = nodes[unsigned(other)]
        following = nodes[unsigned(before.after)]
        # A later gap is as good, while the task that follows would be over before this one is ready.
        is_too_soon = before.after < count and following.finish <= node.ready and following.duration > 0
        if not is_too_soon and (before.after >= count or _may_follow(choice, before.after, task)):
            path = fmax(node.ready, before.finish) + duration + fmax(node.owed, following.tail)
            _offer(choice, task, other, duration, fmax(path, left_behind), price)
        other = signed(before.after)
        if other >= count or following.tail <= node.owed or not _may_precede(choice, other, task):
            break
