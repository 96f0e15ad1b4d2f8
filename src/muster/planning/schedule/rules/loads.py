"""What each robot has on board along its route, and how much more it could take."""

import math

import numpy as np

from muster.arithmetic import Array, leeway
from muster.kernels.compiled import fmax, inner, records, routine
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance, is_end, is_task
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes, first_visit, following, last_visit, preceding, visits_at
from muster.planning.schedule.stations import calls
from muster.planning.schedule.stations.table import Stations
from muster.problems.schedule.rules.loads import Amounts, by_kind, fewest_carriers, kinds_of, total

# What a task does to one kind of goods. Those of a pair stay on board at a depot.
GOODS = records(delivery="f8", pickup="f8", paired_on="f8", paired_off="f8", from_history="f8")
# What one robot has of one kind of goods when the plan begins. An infinite stock is one that is yet to be chosen.
HOLD = records(capacity="f8", paired="f8", loose="f8", stock="f8")
LEVEL = records(now="f8", peak_before="f8", peak_after="f8")  # the load on the leg that a visit begins
IS_SUMMED = 1  # this rule's bit in `Routes.is_summed`


class Loads(Struct):
    goods: Array  # [T, kinds]
    holds: Array  # [R, kinds]
    most_carriers: Array  # [T] the most robots among which a task's goods are worth sharing
    reloads: Array  # [R] whether the robot may call at depots

    @staticmethod
    def of(roster: Roster) -> "Loads":
        past, kinds = roster.past, kinds_of(roster.scenario)
        goods, holds = (
            np.zeros((len(roster.tasks), len(kinds)), GOODS),
            np.zeros((len(roster.states), len(kinds)), HOLD),
        )
        awaited = {task.delivers for task in roster.tasks}
        for row, task in zip(goods, roster.tasks if kinds else ()):
            row["delivery"] = _row(by_kind(task.delivery), kinds)
            row["paired_on" if task.name in awaited else "pickup"] = _row(by_kind(task.pickup), kinds)
            if task.delivers in roster.task_numbers:
                row["paired_off"] = _row(by_kind(past.tasks[task.delivers].pickup), kinds)
            elif task.delivers:
                shares = [_row(state.cargo.picked.get(task.delivers, {}), kinds) for state in past.states.values()]
                row["from_history"] = np.max(shares, 0)
        for row, state in zip(holds, roster.states if kinds else ()):
            cargo, capacity = state.cargo, np.array(_row(by_kind(state.robot.capacity), kinds))
            row["paired"] = _row(total(each for name, each in cargo.picked.items() if name in awaited), kinds)
            row["loose"] = _row(total(each for name, each in cargo.picked.items() if name not in awaited), kinds)
            row["paired"] += _row(state.dead_load, kinds)  # no depot takes it
            row["loose"] -= _row(state.dead_load, kinds)
            row["stock"] = np.inf if cargo.stock is None else np.maximum(_row(cargo.stock, kinds), 0)
            row["capacity"] = [
                room and room + leeway(room) / 2 for room in np.maximum(capacity, _row(cargo.amounts, kinds))
            ]
        reloads = [bool(kinds and roster.scenario.depots and state.robot.capacity) for state in roster.states]
        return Loads(goods, holds, np.ones(len(goods), np.int64), np.array(reloads))

    @property
    def amounts(self) -> Array:
        """[T, kinds] the most that is on board for a task's sake."""
        return np.maximum(self.goods["delivery"], self.goods["pickup"] + self.goods["paired_on"])

    def as_skills(self) -> tuple[Array, Array, Array]:
        """Treats having room for a kind of goods as a skill.

        Returns which robots have it, and the fewest and the most carriers that each task needs.
        """
        rooms, fewest, most = self.holds["capacity"], np.zeros(self.goods.shape), np.zeros(self.goods.shape)
        for kind, (room, amounts) in enumerate(zip(rooms.T, self.amounts.T)):
            for amount in np.unique(amounts[amounts > 0]):
                fewest[amounts == amount, kind] = fewest_carriers(room[room > 0], amount) or len(room) + 1
                most[amounts == amount, kind] = min(
                    math.ceil(amount / room.min(where=room > 0, initial=np.inf)), len(room)
                )
        return (rooms > 0).astype(float), fewest, np.maximum(most, fewest)

    def twin_keys(self) -> list[bytes]:
        return [row["capacity"].tobytes() for row in self.holds]


def _row(amounts: Amounts, kinds: list[str]) -> list[float]:
    return [amounts.get(kind, 0.0) for kind in kinds]


class Levels(Struct):
    """The loads along each route, summed when they are needed. For a robot that reloads, only goods of pairs count."""

    table: Array  # [visits, kinds]
    spare_stock: Array  # [R, kinds]

    @staticmethod
    def of(rule: Loads, instance: Instance) -> "Levels":
        return Levels(np.zeros((instance.stops["seats"].sum(), rule.goods.shape[1]), LEVEL), np.zeros(rule.holds.shape))


@inner
def exist(rule: Loads) -> bool:
    return rule.goods.shape[1] > 0


@inner
def shares(rule: Loads, routes: Routes, visit: int, kind: int) -> tuple[float, float, float]:
    """Returns what one member delivers at a visit, what it picks up, and by how much its goods of pairs grow."""
    task = routes.visits[visit].stop
    goods = rule.goods[task, kind]
    carriers = 1
    for other in visits_at(routes, task):
        if other != visit and rule.holds[routes.visits[other].robot, kind].capacity > 0:
            carriers += 1
    paired = (goods.paired_on - goods.paired_off) / carriers - goods.from_history
    return goods.delivery / carriers, goods.pickup / carriers, paired


@routine
def _sum(rule: Loads, levels: Levels, routes: Routes, robot: int) -> None:
    unpaired = 0.0 if rule.reloads[robot] else 1.0
    first, last = first_visit(routes, robot), last_visit(routes, robot)
    for kind in range(rule.goods.shape[1]):
        hold = rule.holds[robot, kind]
        if hold.capacity == 0:
            continue
        load = peak = hold.paired + unpaired * hold.loose
        delivered = 0.0
        visit = first
        while visit != last:
            if visit != first:
                delivery, pickup, paired = shares(rule, routes, visit, kind)
                delivered += unpaired * delivery
                load += unpaired * (pickup - delivery) + paired
            peak = fmax(peak, load)
            levels.table[visit, kind].now = load
            levels.table[visit, kind].peak_before = peak
            visit = following(routes, visit)
        is_loaded = hold.stock < np.inf and unpaired > 0
        stock = hold.stock if is_loaded else delivered
        levels.spare_stock[robot, kind] = stock - delivered if is_loaded else np.inf
        peak = -np.inf
        while visit != first:
            visit = preceding(routes, visit)
            level = levels.table[visit, kind]
            level.now += stock
            level.peak_before += stock
            peak = fmax(peak, level.now)
            level.peak_after = peak
    routes.is_summed[robot] |= IS_SUMMED


@routine
def count_carriers(rule: Loads, levels: Levels, routes: Routes, gap: int, task: int) -> float:
    """Returns among how many robots a task's goods must be shared, for the robot of a gap to take its part."""
    robot = routes.visits[gap].robot
    if not routes.is_summed[robot] & IS_SUMMED:
        _sum(rule, levels, routes, robot)
    carriers = 0.0
    for kind in range(rule.goods.shape[1]):
        goods, level, capacity = rule.goods[task, kind], levels.table[gap, kind], rule.holds[robot, kind].capacity
        if capacity == 0:
            continue
        if goods.paired_off > 0 or goods.from_history > 0:  # they are on board already, and count until the end
            carriers = carriers if level.peak_before <= capacity else np.inf
            continue
        spare = levels.spare_stock[robot, kind]
        if goods.delivery > 0:
            room = (
                spare + 1e-10
                if spare < np.inf
                else capacity - (level.now if rule.reloads[robot] else level.peak_before)
            )
            carriers = fmax(carriers, goods.delivery / fmax(room, 0.0))
        if goods.pickup + goods.paired_on > 0:
            stays = goods.pickup > 0 and not rule.reloads[robot]
            room = capacity - (level.peak_after if stays else level.now) + (goods.delivery if spare < np.inf else 0.0)
            carriers = fmax(carriers, (goods.pickup + goods.paired_on) / fmax(room, 0.0))
    return np.ceil(carriers)


@inner
def has_room_beside(rule: Loads, levels: Levels, robot: int, visit: int, task: int, carriers: float) -> bool:
    """Whether a robot can keep its share of a pickup on board beyond a visit."""
    has_room = True
    for kind in range(rule.goods.shape[1]):
        capacity = rule.holds[robot, kind].capacity
        has_room &= (
            capacity == 0 or levels.table[visit, kind].now + rule.goods[task, kind].paired_on / carriers <= capacity
        )
    return has_room


@routine
def admits(rule: Loads, stations: Stations, routes: Routes, robot: int, at_will: bool) -> bool:
    """Whether a route's loads fit, with the depot calls that it has or, if `at_will`, with a depot on every leg."""
    for kind in range(rule.goods.shape[1]):
        hold = rule.holds[robot, kind]
        # In a trip, the load is its whole stock, and what has come on board less what has been delivered.
        stock, paired, change, delivered = hold.stock, hold.paired, hold.loose, 0.0
        peak = paired + change
        visit = first_visit(routes, robot)
        while hold.capacity > 0:
            is_over = is_end(routes.instance, routes.visits[visit].stop)
            if is_task(routes.instance, routes.visits[visit].stop):
                delivery, pickup, of_pairs = shares(rule, routes, visit, kind)
                delivered += delivery
                change += pickup - delivery
                paired += of_pairs
                peak = fmax(peak, paired + change)
            if is_over or at_will or _has_a_depot(stations, routes, visit):
                if delivered > stock + 1e-10 or peak + (delivered if stock == np.inf else stock) > hold.capacity:
                    return False
                stock, change, delivered, peak = np.inf, 0.0, 0.0, paired
            if is_over:
                break
            visit = following(routes, visit)
    return True


@inner
def _has_a_depot(stations: Stations, routes: Routes, visit: int) -> bool:
    is_found = False
    for row in calls.rows_of(routes, visit):
        is_found |= not stations.table[routes.calls[routes.visits[visit].robot, row].station].is_charger
    return is_found


@routine
def find_trips(rule: Loads, routes: Routes, robot: int, stops: Array, count: int, sums: Array) -> None:
    """Sets the `trip` of each of a route's `stops`: the first position from which it is reached without a depot.

    That is 0 for the trip that the robot begins with. `sums` is working space.
    """
    for kind in range(rule.goods.shape[1]):
        hold = rule.holds[robot, kind]
        delivered = picked = 0.0
        paired = hold.paired
        for position in range(count - 1 if hold.capacity > 0 else 0):
            if position:
                delivery, pickup, of_pairs = shares(rule, routes, stops[position].visit, kind)
                delivered += delivery
                picked += pickup
                paired += of_pairs
            sums[position, 0] = paired + picked - delivered
            sums[position, 1] = picked
            first = position + 1
            peak = sums[position, 0]
            while first > 1 and fmax(peak, sums[first - 2, 0]) + delivered - sums[first - 2, 1] <= hold.capacity:
                first -= 1
                peak = fmax(peak, sums[first - 1, 0])
            stock = delivered if hold.stock == np.inf else hold.stock
            if first == 1 and delivered <= stock + 1e-10 and peak + hold.loose + stock <= hold.capacity:
                first = 0
            stops[position].trip = max(stops[position].trip, first)
