"""The rules of the grid world in plain Python. It shares no code with the kernel."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator

from muster.files.errors import unknown
from muster.problems.grid.scenario import Cell, GridPlan, GridScenario
from muster.problems.plan import Verdict

DIRECTIONS = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
STAY = (0, 0)


def plus(cell: Cell, offset: Cell) -> Cell:
    return cell[0] + offset[0], cell[1] + offset[1]


def check(scenario: GridScenario, plan: GridPlan) -> Verdict:
    if problems := tuple(_wrong_decisions(scenario, plan)):
        return Verdict(problems, {})
    replay = Replay(scenario, plan)
    while not replay.over:
        replay.move_robots()
        if problems := tuple(replay.spawn_tasks()):
            return Verdict(problems, {})
    return Verdict((), replay.metrics(), tuple(replay.doubts[:3]))


def _wrong_decisions(scenario: GridScenario, plan: GridPlan) -> Iterator[str]:
    robots = dict.fromkeys(robot.name for robot in scenario.robots)
    for step, robot, target in plan.decisions:
        if robot not in robots:
            yield f"step {step}: {unknown('robot', robot, robots)}"
        elif max(map(abs, target)) > scenario.radius:
            yield f"step {step}: robot {robot!r} aims at {list(target)}, beyond its window of {scenario.radius}"


class Replay:
    """Plays a plan one step at a time. A robot that is given no target in a step stays."""

    def __init__(self, scenario: GridScenario, plan: GridPlan) -> None:
        self.scenario = scenario
        self.robots = {robot.name: robot.position for robot in scenario.robots}
        self.taken = set(self.robots.values())
        self.tasks = {task.position: task.level for task in scenario.tasks}
        self.targets = {(step, robot): target for step, robot, target in plan.decisions}
        self.spawns = defaultdict(list)
        for step, x, y, level in plan.spawns:
            self.spawns[step].append(((x, y), level))
        self.step, self.earned = 0, 0.0
        self.pickups: Counter[int] = Counter()
        self.pushed: dict[str, Cell] = {}  # the cell that each robot pushed in the last step
        self.collected: dict[Cell, int] = {}  # the level of each task that was collected in the last step
        self.doubts: list[str] = []  # the warnings for the verdict

    @property
    def over(self) -> bool:
        return self.step >= self.scenario.limit or (self.scenario.spawn == "none" and not self.tasks)

    def _is_blocked(self, cell: Cell) -> bool:
        return cell in self.taken or not 0 <= min(cell) <= max(cell) < self.scenario.size

    def steer(self, origin: Cell, target: Cell) -> Cell:
        """Returns the first move of the A* path to a target. The move and the target are offsets from `origin`."""
        radius, queue = self.scenario.radius, [(0.0, STAY)]
        costs, parents = {STAY: 0.0}, dict[Cell, Cell]()
        while queue and target != STAY:
            _, node = heapq.heappop(queue)
            if node == target:
                while parents[node] != STAY:
                    node = parents[node]
                return node
            for move in DIRECTIONS:
                offset = plus(node, move)
                seen, cell = max(map(abs, offset)) <= self.scenario.view_range, plus(origin, offset)
                level = self.tasks.get(cell, 0) if seen else 0
                passable = offset == target or not (seen and (level > 1 or self._is_blocked(cell)))
                cost = costs[node] + (0 if level == 1 else 1.5 if all(move) else 1)
                if (
                    passable
                    and -radius - 1 <= min(offset) <= max(offset) <= radius
                    and cost < costs.get(offset, cost + 1)
                ):
                    costs[offset], parents[offset] = cost, node
                    short, long = sorted(abs(a - b) for a, b in zip(offset, target))
                    heapq.heappush(queue, (cost + long + short / 2, offset))
        return (target[0] > 0) - (target[0] < 0), (target[1] > 0) - (target[1] < 0)

    def move_robots(self) -> None:
        moves = {name: self.steer(at, self.targets.get((self.step, name), STAY)) for name, at in self.robots.items()}
        pushes: Counter[Cell] = Counter()
        self.pushed, self.collected = {}, {}
        for name, move in moves.items():
            if move == STAY:
                continue
            turn, origin = DIRECTIONS.index(move), self.robots[name]
            tries = (plus(origin, direction) for direction in DIRECTIONS[turn:] + DIRECTIONS[:turn])
            goal = next((cell for cell in tries if not self._is_blocked(cell)), origin)
            if goal in self.tasks:
                self.pushed[name] = goal
                pushes[goal] += 1
                if pushes[goal] < self.tasks[goal]:
                    continue
                self.collected[goal] = self.tasks.pop(goal)
            self.taken.remove(origin)
            self.taken.add(goal)
            self.robots[name] = goal
        self.pickups.update(self.collected.values())
        reward = sum(level**self.scenario.reward_exponent for level in self.collected.values())
        self.earned += reward * (0.95**self.step if self.scenario.spawn == "none" else 1)

    def spawn_tasks(self) -> Iterator[str]:
        """Ends the step, and yields what is wrong with its spawns."""
        scenario, step = self.scenario, self.step
        for cell, level in self.spawns[step]:
            if tuple(axis // scenario.sector_side for axis in cell) != scenario.sector:
                yield f"step {step}: a task spawns at {list(cell)}, outside sector {list(scenario.sector)}"
            elif cell in self.taken or cell in self.tasks:
                yield f"step {step}: a task spawns at {list(cell)}, which is not free"
            elif not 1 <= level <= scenario.levels:
                yield f"step {step}: a task spawns with level {level}; accepted: 1 to {scenario.levels}"
            self.tasks[cell] = level
        due = Counter(self.collected.values() if scenario.spawn == "instant" else ())
        if scenario.spawn != "bernoulli" and Counter(level for _, level in self.spawns[step]) - due:
            self.doubts.append(f"step {step}: more tasks spawn than `spawn: {scenario.spawn}` would give")
        self.step += 1

    def metrics(self) -> dict[str, float]:
        levels = range(1, self.scenario.levels + 1)
        return {"return": self.earned} | {f"pickups_{level}": self.pickups[level] for level in levels}
