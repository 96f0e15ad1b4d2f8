"""Small days that mix the rules of real fleets, and their best plans by brute force."""

import itertools
import math

import numpy as np
import pytest
from helpers import CASES

import muster
from muster.problems.schedule.checker import check
from muster.problems.schedule.hidden_future import timed

RULES = ("loads", "pairs", "depots", "batteries", "resources", "windows", "durations", "allowed", "ties", "shifts")
RULES += ("duty", "workload", "response", "breaks", "teams", "prizes", "lags", "due", "setups", "overtime")


def assert_case_costs(name, cost, is_modelled=True):
    """`exact` proves that cost, or else refuses the case."""
    path = CASES / "fleet" / f"{name}.yaml"
    plan = muster.plan(path, iterations=500)
    assert (plan.cost, muster.check(path, plan).metrics["cost"]) == pytest.approx((cost, cost))
    if is_modelled:
        proved = muster.plan(path, "exact", iterations=0)
        assert (proved.cost, proved.statistics.proved_optimal) == (pytest.approx(cost), True)
    else:
        with pytest.raises(muster.InputError, match="exact cannot honour `"):
            muster.plan(path, "exact")
    return plan


def reasons(**day):
    return muster.plan({"world": "schedule"} | day, iterations=50).unassigned


def assert_refused(words, **day):
    with pytest.raises(muster.InputError, match=words):
        muster.load_scenario({"world": "schedule"} | day)


def random_fleet(seed, robots=2, tasks=4, share=0.25, rules=RULES):
    """As data, with that chance for each rule."""
    random = np.random.default_rng(seed)
    has = {rule for rule in rules if random.random() < share}

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def given(rule, chance=0.5, **fields):
        return fields if rule in has and random.random() < chance else {}

    def place():
        return random.integers(0, 7, 2).tolist()

    def robot(number):
        battery = {"capacity": pick(16, 24, 40), "reserve": pick(0, 2), "per_distance": 1, "per_work": pick(0, 1)}
        shifts = [{"available_until": pick(14, 22)}, {"available_from": 30, "available_until": 90}]
        tea = {"name": "tea", "duration": 2, "release": 6, "latest_start": 12}
        entry = {"name": f"r{number}", "position": place(), "speed": pick(1, 2), "skills": {"a": 1}}
        entry |= {"capacity": pick(2, 3, 4)} if has & {"loads", "pairs", "depots"} else {}
        entry |= given("batteries", 0.8, battery=pick(battery, battery, 30)) | given("shifts", shifts=shifts)
        entry |= given("overtime", 0.8, max_overtime=pick(5, 30), available_until=None if "shifts" in entry else 15)
        return entry | given("duty", 0.3, max_duty=pick(20, 30)) | given("breaks", breaks=[tea])

    def task(number):
        other, name = f"t{random.integers(max(number, 1))}", f"r{random.integers(robots)}"
        entry = {"name": f"t{number}", "position": place(), "duration": pick(1, 2, 4), "release": pick(0, 0, 0, 12)}
        entry |= given("teams", 0.3, **pick({"needs": {"a": 2}}, {"team_size": 2})) if robots > 1 else {}
        entry |= given("loads", **pick({"delivery": pick(1, 2)}, {"pickup": pick(1, 2)})) | given(
            "depots", 0.7, delivery=2
        )
        entry |= given("windows", windows=[[2, 6], [15, 18], [40, 80]]) | given("resources", uses="dock")
        entry |= given("durations", durations={name: pick(0.5, 6)}) | given(
            "allowed", 0.3, **{pick("allowed", "barred"): name}
        )
        entry |= given("prizes", prize=pick(5, 20, 60)) | given("due", due=pick(3, 10), weight=pick(1, 3))
        entry |= given("setups", 0.8, setup=pick(1, 5)) | given("setups", position=[3, 3])
        if number:
            entry |= given("ties", 0.4, same_team_as=other) | given(
                "lags", 0.3, after=[{"task": other, "min": pick(0, 2)}]
            )
        return _with_enough_admitted(entry, robots)

    day = {"world": "schedule", "name": f"fleet-{seed}", "robots": [*map(robot, range(robots))]}
    day["tasks"] = [*map(task, range(tasks))]
    for pickup, delivery in zip(day["tasks"][::2], day["tasks"][1::2]):
        if given("pairs", 0.8, is_paired=True):
            pickup["pickup"], delivery["delivers"] = pick(1, 2, 2, 4), pickup["name"]
    charger = {"name": "bay", "position": place()} | pick({"rate": 2}, {"rate": 1, "plugs": 1}, {"duration": 3})
    day |= given("batteries", 0.85, chargers=[charger]) | given("resources", 1, resources={"dock": 1})
    store = {"name": "store", "position": place(), "duration": pick(0, 2)} | given("resources", uses="dock", duration=3)
    day |= given("depots", 1, depots=[store | given("depots", available_from=pick(0, 9), available_until=pick(20, 60))])
    weights = pick({"travel": 1}, {"makespan": 1}, {"travel": 1, "robots": 5}) | given("due", 1, lateness=2)
    weights |= given("duty", 0.7, duty=1) | given("workload", 1, max_workload=1) | given("response", 1, response=0.5)
    return day | {"objective": weights | given("overtime", 1, overtime=2)}


def _with_enough_admitted(task, robots):
    """A required task that admits too few for its team allows the robot that it names, and the next."""
    size = 2 if task.keys() & {"needs", "team_size"} else 1
    admitted = 1 if "allowed" in task else robots - ("barred" in task)
    if admitted >= size or "prize" in task:
        return task
    named = int((task.pop("barred", None) or task["allowed"]).removeprefix("r"))
    return task | {"allowed": [f"r{(named + step) % robots}" for step in range(size)]}


def planned_fleet(seed, *sizes, **chances):
    day = muster.load_scenario(random_fleet(seed, *sizes, **chances))
    return day, muster.plan(day, iterations=1500, chains=2)


def score(day, plan):
    verdict = check(day, plan)
    missing = sum(task.is_required for task in day.tasks if task.name in plan.unassigned)
    return (missing, verdict.metrics["cost"]) if verdict.valid else (math.inf, math.inf)


def brute_force(day):
    """The best score of every order and every team, with up to one call in each route, which fills the battery.

    All starts as early as it can, so a planner may do better.
    """
    names = [robot.name for robot in day.robots]
    teams = [team for size in range(len(names) + 1) for team in itertools.combinations(names, size)]
    best, seen = (math.inf, math.inf), set()
    for chosen in itertools.product(teams, repeat=len(day.tasks)):
        unassigned = {task.name: "" for task, team in zip(day.tasks, chosen) if not team}
        if sum(task.is_required for task in day.tasks if task.name in unassigned) > best[0]:
            continue
        for order in itertools.permutations((task, team) for task, team in zip(day.tasks, chosen) if team):
            routes = tuple(tuple(task.name for task, team in order if name in team) for name in names)
            users = tuple(task.name for task, _ in order if task.uses)
            if (routes, users) not in seen:
                seen.add((routes, users))
                for whole in itertools.product(*map(_with_a_call, itertools.repeat(day), day.robots, routes)):
                    plan = muster.SchedulePlan(routes=dict(zip(names, whole)), unassigned=unassigned)
                    best = min(best, score(day, _in_turn(day, plan, users)))
    return best


def _with_a_call(day, robot, route):
    calls = [{"charge": each.name} for each in day.chargers if robot.battery]
    calls += [{"depot": each.name} for each in day.depots] + [{"break": each.name} for each in robot.breaks]
    return [route, *((*route[:at], call, *route[at:]) for call in calls for at in range(len(route) + 1) if route)]


def _in_turn(day, plan, users):
    """Each user of the resource starts when the one before has finished."""
    for earlier, later in itertools.pairwise(users):
        if "deadlock" in str(problems := check(day, plan).problems) or not all(" use " in each for each in problems):
            return plan
        finish = next(
            each.finish for route in timed(day, plan).routes.values() for each in route if each.key[1] == earlier
        )
        held = muster.Visit(task=later, start=finish)
        routes = {
            name: [held if each.key == held.key else each for each in route] for name, route in plan.routes.items()
        }
        plan = plan.model_copy(update={"routes": routes})
    return plan
