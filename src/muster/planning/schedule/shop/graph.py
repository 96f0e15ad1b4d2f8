"""A job shop's plan as a disjunctive graph: each task follows its predecessors, and one task on its robot."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner, records, routine, unsigned
from muster.kernels.structs import Struct
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.instance import Lists
from muster.planning.schedule.problem import Problem

# An arc is a precedence: the other task, and the least time between the two.
ARC = records(gap="f8", task="i8")
# An option is a robot that may do a task, with the time that it takes.
OPTION = records(duration="f8", robot="i8")
# The first nodes are the tasks. After them comes a node for each robot, which is both before its first task and after
# its last.
NODE = records(
    duration="f8",
    ready="f8",  # the earliest start that its release and its predecessors allow
    finish="f8",  # the earliest finish, which also counts the task before it on its robot
    owed="f8",  # the longest path from its finish to the end, by way of its successors
    tail="f8",  # the longest path from its start to the end, which also counts the next task on its robot
    robot="i4",
    before="i4",  # the previous node on its robot
    after="i4",  # the next node on its robot
    waits="i4",  # the number of nodes before it that `time_all` has yet to time
)


class Shop(Struct):
    releases: Array
    available: Array  # [R] when each robot can start
    earlier: Lists  # the arcs to each task's predecessors
    later: Lists  # the arcs to each task's successors
    options: Lists  # the options of each task

    @staticmethod
    def of(problem: Problem) -> "Shop":
        instance, lags = problem.instance, problem.lags.table
        count, durations = instance.task_count, durations_by_robot(problem)

        def arcs(owners: str, others: str) -> Lists:
            return Lists.of(np.array([*zip(lags["least"], lags[others])], ARC), lags[owners].astype(int), count)

        tasks, robots = np.nonzero(durations < np.inf)
        options = Lists.of(np.array([*zip(durations[tasks, robots], robots)], OPTION), tasks, count)
        releases, available = instance.tasks["opens"].copy(), instance.starts["opens"].copy()
        return Shop(releases, available, arcs("later", "earlier"), arcs("earlier", "later"), options)

    def nodes_of(self, draft: Draft) -> Array:
        """Returns the nodes of a draft, without their times."""
        count = len(self.releases)
        nodes = np.zeros(count + len(self.available), NODE)
        nodes["finish"][count:] = self.available
        for robot, route in enumerate(draft.routes):
            ring = [count + robot, *route]
            nodes["robot"][ring], nodes["before"][ring], nodes["after"][ring] = (
                robot,
                np.roll(ring, 1),
                np.roll(ring, -1),
            )
        owners = np.repeat(np.arange(count), self.options.sizes)
        is_taken = self.options.entries["robot"] == nodes["robot"][owners]
        nodes["duration"][owners[is_taken]] = self.options.entries["duration"][is_taken]
        return nodes

    def draft_of(self, nodes: Array) -> Draft:
        count, following = len(self.releases), nodes["after"].tolist()
        routes: list[list[int]] = [[] for _ in self.available]
        for robot, route in enumerate(routes):
            task = count + robot
            while (task := following[task]) < count:
                route.append(task)
        return Draft(routes)


def durations_by_robot(problem: Problem) -> Array:
    """Returns the [T, R] durations, which are infinite for a robot that may not do a task."""
    table, sorts = problem.durations.table, problem.durations.sorts
    durations = table[:, sorts] if len(sorts) else problem.instance.tasks["duration"][:, None]
    return np.where(problem.who_could_do_it_alone(), durations, np.inf)


@inner
def span(lists: Lists, task: int) -> range:
    """Returns the indices of a task's list in `lists.entries`."""
    return range(lists.bounds[task], lists.bounds[task + 1])


@routine
def time_all(shop: Shop, nodes: Array, order: Array) -> float:
    """Works all longest paths out, and returns the makespan. Leaves a topological order of the tasks in `order`."""
    count, found = len(shop.releases), 0
    for task in range(count):
        node = nodes[task]
        node.ready = shop.releases[task]
        node.waits = shop.earlier.bounds[task + 1] - shop.earlier.bounds[task] + (node.before < count)
        order[found] = task
        found += node.waits == 0
    makespan = 0.0
    for position in range(count):
        task = unsigned(order[position])
        node = nodes[task]
        node.finish = fmax(node.ready, nodes[unsigned(node.before)].finish) + node.duration
        makespan = fmax(makespan, node.finish)
        for index in range(shop.later.bounds[task], shop.later.bounds[unsigned(task + 1)]):
            arc = shop.later.entries[index]
            follower = nodes[unsigned(arc.task)]
            follower.ready = fmax(follower.ready, node.finish + arc.gap)
            follower.waits -= 1
            order[unsigned(found)] = arc.task
            found += follower.waits == 0
        follower = nodes[unsigned(node.after)]
        follower.waits -= 1
        order[unsigned(found)] = node.after
        found += (follower.waits == 0) & (node.after < count)
    for position in range(count - 1, -1, -1):
        task = unsigned(order[position])
        node, owed = nodes[task], 0.0
        for index in range(shop.later.bounds[task], shop.later.bounds[unsigned(task + 1)]):
            arc = shop.later.entries[index]
            owed = fmax(owed, arc.gap + nodes[unsigned(arc.task)].tail)
        node.owed = owed
        node.tail = fmax(owed, nodes[unsigned(node.after)].tail) + node.duration
    return makespan


@inner
def move(nodes: Array, task: int, after: int, duration: float) -> None:
    """Moves a task to directly after the node `after`, where it takes `duration`."""
    node = nodes[task]
    nodes[node.before].after = node.after
    nodes[node.after].before = node.before
    node.before = after
    node.after = nodes[after].after
    node.robot = nodes[after].robot
    node.duration = duration
    nodes[node.after].before = task
    nodes[after].after = task
