"""A routing problem, and routes with the times and loads that decide what fits into them."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, fmin, inner, records, routine
from muster.kernels.structs import Struct
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.roads import Roads, distance

NONE = -1
NEIGHBOURS = 100
# A request is a task by itself, or a pickup with its delivery, and has its first task's number.
STOP = records(
    opens="f8",  # the earliest start
    latest="f8",  # the latest start
    duration="f8",
    delivery="f8",  # the goods that are on board from the robot's start until this task
    pickup="f8",  # the goods that are on board from this task until the robot's end
    change="f8",  # the change in the load at this task
    place="i4",
    request="i4",
    partner="i4",  # the other task of its request, or NONE
    missing="i4",  # the number of tasks in the request that it begins
)
VEHICLE = records(opens="f8", closes="f8", pace="f8", capacity="f8", fee="f8", profile="i4", twin="i4")
# A node is a stop of a route, with the leg that begins there.
NODE = records(
    leaves="f8",  # the earliest departure
    latest="f8",  # the latest start
    length="f8",  # the length of the leg
    load="f8",  # the load on the leg
    peak_before="f8",  # the highest load up to and including the leg
    peak_after="f8",  # the highest load from the leg on
    task="i4",  # the task, or NONE at the start and the end
    place="i4",
)
TOUR = records(length="f8", size="i8")  # a route's length, and its number of nodes with the start and the end


class Model(Struct):
    stops: Array
    vehicles: Array
    ends: Array  # [R, 2] the places of each start and end
    may_serve: Array  # [T, R]
    neighbours: Array  # [T, NEIGHBOURS] the task itself, and then the others, nearest first
    roads: Roads

    @staticmethod
    def of(problem: Problem) -> "Model":
        instance, may_serve = problem.instance, problem.who_could_do_it_alone()
        for pickup, delivery in problem.pairs.listed():
            may_serve[pickup] &= may_serve[delivery]
        vehicles = np.zeros(len(instance.robots), VEHICLE)
        vehicles["opens"], vehicles["closes"] = instance.starts["opens"], instance.ends["closes"]
        vehicles["pace"], vehicles["profile"] = instance.robots["pace"], instance.robots["profile"]
        vehicles["capacity"] = problem.loads.holds["capacity"].sum(1)
        vehicles["fee"] = problem.fleet.fees / problem.travel.weight
        ends = np.c_[instance.starts["place"], instance.ends["place"]].astype(np.int64)
        keys = [*zip(vehicles.tolist(), map(tuple, ends), (column.tobytes() for column in may_serve.T))]
        numbers: dict[object, int] = {}
        vehicles["twin"] = [numbers.setdefault(key, len(numbers)) for key in keys]
        places = instance.tasks["place"]
        apart = instance.roads.between(int(vehicles["profile"][0]), places[:, None], places) - np.eye(len(places))
        neighbours = np.ascontiguousarray(apart.argsort(1)[:, :NEIGHBOURS], np.int32)
        return Model(_stops(problem), vehicles, ends, may_serve, neighbours, instance.roads)


def _stops(problem: Problem) -> Array:
    tasks, goods = problem.instance.tasks, problem.loads.goods
    stops = np.zeros(len(tasks), STOP)
    stops[["opens", "duration", "place"]] = tasks[["opens", "duration", "place"]]
    stops["latest"] = tasks["closes"] - tasks["duration"]
    stops["delivery"], stops["pickup"] = goods["delivery"].sum(1), goods["pickup"].sum(1)
    stops["change"] = stops["pickup"] - stops["delivery"] + (goods["paired_on"] - goods["paired_off"]).sum(1)
    stops["request"], stops["partner"], stops["missing"] = np.arange(len(stops)), NONE, 1
    for pickup, delivery in problem.pairs.listed():
        stops["partner"][[pickup, delivery]] = delivery, pickup
        stops["request"][delivery] = pickup
        stops["missing"][pickup] += stops["missing"][delivery]
    return stops


class Tours(Struct):
    nodes: Array  # [R, T + 2] the nodes of each route
    tours: Array  # [R]

    @staticmethod
    def of(model: Model, draft: Draft) -> "Tours":
        """Returns the routes of a draft, without their times."""
        nodes, tours = np.zeros((len(model.vehicles), len(model.stops) + 2), NODE), np.zeros(len(model.vehicles), TOUR)
        for robot, route in enumerate(draft.routes):
            start, end = model.ends[robot]
            tours["size"][robot] = size = len(route) + 2
            nodes["task"][robot, :size] = NONE, *route, NONE
            nodes["place"][robot, :size] = start, *model.stops["place"][route], end
        return Tours(nodes, tours)

    def draft(self) -> Draft:
        return Draft([row["task"][1 : size - 1].tolist() for row, size in zip(self.nodes, self.tours["size"])])


@inner
def copy_tour(target: Tours, source: Tours, robot: int) -> None:
    target.tours[robot] = source.tours[robot]
    for position in range(source.tours[robot].size):
        target.nodes[robot, position] = source.nodes[robot, position]


@routine
def measure(model: Model, plan: Tours, robot: int) -> bool:
    """Works a route's times and loads out from its tasks, and says whether it is in time."""
    vehicle, nodes, last = model.vehicles[robot], plan.nodes[robot], plan.tours[robot].size - 1
    time, length, load, peak, stock = vehicle.opens, 0.0, 0.0, 0.0, 0.0
    for position in range(last):
        node = nodes[position]
        if position:
            stop = model.stops[node.task]
            time = fmax(time, stop.opens) + stop.duration
            load += stop.change
            stock += stop.delivery
            peak = fmax(peak, load)
        node.leaves, node.load, node.peak_before = time, load, peak
        node.length = distance(model.roads, vehicle.profile, node.place, nodes[position + 1].place)
        time += node.length * vehicle.pace
        length += node.length
    plan.tours[robot].length = length
    nodes[last].latest = latest = vehicle.closes
    is_in_time, peak = time <= latest, 0.0
    for position in range(last - 1, -1, -1):
        node = nodes[position]
        node.load += stock
        node.peak_before += stock
        node.peak_after = peak = fmax(peak, node.load)
        if position:
            stop = model.stops[node.task]
            node.latest = latest = fmin(latest - node.length * vehicle.pace - stop.duration, stop.latest)
            is_in_time &= node.leaves - stop.duration <= stop.latest + 1e-12 * abs(stop.latest)
    return is_in_time
