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


class BestMove(Struct):
    """The best move so far, with the working space for finding it."""

    shop: Shop
    nodes: Array
    neighbour_of: Array  # [nodes] 2 * task for a successor of the task in hand, and 2 * task + 1 for a predecessor
    work_prices: Array  # [R] the price of a unit of work on each robot
    stream: Array
    noise: float = 0.0  # the largest random amount that is added to a move's value, to break ties
    first_finish: float = 0.0  # the earliest finish among the successors of the task in hand
    least_tail: float = 0.0  # the shortest tail among its predecessors
    value: float = 0.0  # the move's estimated path, with its price and noise
    task: int = NONE
    after: int = NONE  # the node that the task is moved behind
    duration: float = 0.0


@inner
def _offer(choice: BestMove, task: int, after: int, duration: float, estimate: float, price: float) -> None:
    if estimate + price < choice.value:
        value = estimate + price + choice.noise * uniform(choice.stream)
        if value < choice.value:
            choice.value = value
            choice.task = task
            choice.after = after
            choice.duration = duration


@inner
def _may_precede(choice: BestMove, other: int, task: int) -> bool:
    """Says whether `other` can go before the task: it surely waits for none of the task's successors, nor is one."""
    node = choice.nodes[other]
    return node.finish - node.duration < choice.first_finish and choice.neighbour_of[other] != 2 * task


@inner
def _may_follow(choice: BestMove, other: int, task: int) -> bool:
    """Says whether `other` can go after the task: it surely holds up none of the task's predecessors, nor is one."""
    node = choice.nodes[other]
    return node.tail - node.duration < choice.least_tail and choice.neighbour_of[other] != 2 * task + 1


@inner
def try_task(choice: BestMove, task: int, first: int, last: int) -> None:
    """Tries all moves of a task on the longest path.

    Its block runs from `first` to `last`: these tasks follow each other both on its robot and on that path.
    """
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
def _try_later(choice: BestMove, task: int, last: int, is_first: bool) -> None:
    """Tries later places in the task's block.

    Only the block's end can shorten the path, unless the task is its first.
    """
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
def _try_sooner(choice: BestMove, task: int, first: int, is_last: bool) -> None:
    """Tries earlier places in the task's block, as the mirror image of `_try_later`."""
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
def _try_robot(choice: BestMove, task: int, robot: int, duration: float) -> None:
    """Tries the places on another robot, where the task takes `duration`."""
    nodes, node, count = choice.nodes, choice.nodes[task], len(choice.shop.releases)
    price = choice.work_prices[robot] * duration - choice.work_prices[node.robot] * node.duration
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
