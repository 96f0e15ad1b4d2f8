import itertools

import numpy as np
import pytest
from helpers import assert_checker_agrees, random_schedule

import muster
from muster.planning.chains import Stretch
from muster.planning.schedule.bound import lower_bound
from muster.planning.schedule.makespan_tuning import makespan_tuning
from muster.planning.schedule.ordering.annealing import Chain
from muster.planning.schedule.ordering.construction import first_solution
from muster.planning.schedule.problem import Problem
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.checker import check
from muster.problems.schedule.plan import SchedulePlan


def rank(scenario, metrics):
    return round((1 - metrics["success_rate"]) * len(scenario.tasks)), metrics["makespan"]


def brute_force(scenario):
    """The fewest tasks that are left out, and then the least makespan, over every route of every robot."""
    names, ranks = [task.name for task in scenario.tasks], []
    routes = [route for size in range(len(names) + 1) for route in itertools.permutations(names, size)]
    for choice in itertools.product(routes, repeat=len(scenario.robots)):
        left_out = dict.fromkeys(set(names).difference(*choice), "")
        plan = SchedulePlan(routes=dict(zip((robot.name for robot in scenario.robots), choice)), unassigned=left_out)
        if (verdict := check(scenario, plan)).valid and rank(scenario, verdict.metrics)[0] == len(left_out):
            ranks.append(rank(scenario, verdict.metrics))
    return min(ranks)


@pytest.mark.parametrize("seed", range(36))
def test_planners_match_brute_force(seed):
    scenario = random_schedule(seed, *((3, 3) if seed % 2 else (2, 4)))
    missing, makespan = best = brute_force(scenario)
    assert rank(scenario, muster.plan(scenario, iterations=2000).metrics) == pytest.approx(best)
    exact = muster.plan(scenario, "exact", iterations=0)
    assert exact.statistics.proved_optimal
    assert (*rank(scenario, exact.metrics), exact.statistics.lower_bound) == pytest.approx((*best, makespan), rel=1e-5)
    if not missing:
        problem = Problem.of(scenario)
        assert problem.instance.origin + lower_bound(problem) <= makespan + 1e-9


@pytest.mark.parametrize("seed", range(30))
def test_the_search_for_the_makespan_times_its_plans_as_the_checker_does(seed):
    scenario = random_schedule(seed, 8, 16, limit=None)
    problem, tuning = Problem.of(scenario), makespan_tuning(20)
    chain = Chain.of(problem, first_solution(problem, 0, tuning, lambda: False), tuning, np.array([seed], np.uint64))
    chain.advance(Stretch(50, 0, 0.0, 0.02))
    routes = {
        robot.name: [scenario.tasks[task].name for task in route]
        for robot, route in zip(scenario.robots, chain.found().draft.routes)
    }
    makespan = check(scenario, SchedulePlan(routes=routes)).metrics["makespan"]
    assert problem.cost_of(chain.score().cost) == pytest.approx(makespan)
    assert problem.instance.origin + lower_bound(problem) <= makespan + 1e-9


def changed(scenario, later=0, time=1, length=1, level=1):
    """The same scenario on another clock, and in other units."""
    data = scenario.model_dump()
    for entry in (*data["robots"], *data["tasks"]):
        for field in entry.keys() & {"position", "end"}:
            entry[field] = entry[field] and [length * value for value in entry[field]]
        for field in entry.keys() & {"skills", "needs"}:
            entry[field] = {skill: level * value for skill, value in entry[field].items()}
    for robot in data["robots"]:
        robot |= {"speed": robot["speed"] * length / time, "available_from": robot["available_from"] * time + later}
    for task in data["tasks"]:
        task |= {"duration": task["duration"] * time, "release": task["release"] * time + later}
    return data


@pytest.mark.parametrize("method", ["search", "exact"])
@pytest.mark.parametrize("seed", range(0, 24, 3))
def test_neither_the_clock_nor_the_units_change_a_result(seed, method):
    scenario = random_schedule(seed, 4, 5, limit=None)
    plain = muster.plan(scenario, method, iterations=1500)
    for later, time, length, level in [(1.8e9, 1, 1, 1), (0, 3600, 1e-3, 600), (1.8e9, 60, 1e6, 1e-3)]:
        other = muster.plan(changed(scenario, later, time, length, level), method, iterations=1500)
        assert (other.makespan - later) / time == pytest.approx(plain.makespan, abs=1e-4)
        assert other.statistics.proved_optimal == plain.statistics.proved_optimal


@pytest.mark.parametrize("method", ["search", "exact"])
@pytest.mark.parametrize("seed", range(1, 19, 3))
def test_huge_entries_that_the_best_plan_avoids_do_not_change_it(seed, method):
    scenario = random_schedule(seed, 3, 5, limit=None)
    plain, used = muster.plan(scenario, "exact", iterations=1500), set()
    for robot in scenario.robots:
        start, end = (place.label for place in Atlas(scenario).trip(robot))
        used |= set(itertools.pairwise([start, *plain.task_names()[robot.name], end]))
    distances = {
        a: {b: 1e12 if length == 9 and (a, b) not in used else length for b, length in row.items()}
        for a, row in scenario.distances.items()
    }
    huge = muster.plan(scenario.model_dump() | {"distances": distances}, method, iterations=3000)
    assert huge.metrics["makespan"] == pytest.approx(plain.metrics["makespan"])


def test_search_makes_valid_plans_for_every_kind_of_scenario_and_beats_the_rule():
    scenarios = [random_schedule(seed, 8, 16, limit=None) for seed in range(150)]
    evaluation = muster.evaluate(["search", "dispatch"], scenarios=scenarios, iterations=100, save_plans=True)
    assert_checker_agrees(scenarios, evaluation)
    assert evaluation.comparisons[0].losses <= 3 < 75 < evaluation.comparisons[0].wins


@pytest.fixture(scope="module")
def scenario():
    return muster.generate("schedule", count=1)[0]


def test_a_seed_gives_one_result_on_any_number_of_threads(scenario):
    plans = [
        muster.plan(scenario, iterations=120, seed=seed, threads=threads) for seed, threads in [(1, 1), (1, 3), (2, 1)]
    ]
    assert plans[0] == plans[1] != plans[2]


def test_search_starts_from_a_given_plan_and_never_returns_a_worse_one(scenario):
    poor, good = muster.plan(scenario, "random"), muster.plan(scenario, iterations=5000)
    assert muster.plan(scenario, start=poor, iterations=0).routes == poor.routes
    assert muster.plan(scenario, start=good, iterations=50).metrics["makespan"] <= good.metrics["makespan"] + 1e-9
    broken = SchedulePlan(routes=dict(list(good.routes.items())[1:]))
    assert muster.plan(scenario, start=broken, iterations=0).success


def test_exact_admits_when_it_has_no_proof(scenario):
    plan = muster.plan(scenario, "exact", seconds=0.5)
    assert plan.statistics.proved_optimal is False
    assert 0 < plan.statistics.lower_bound < plan.makespan


def test_search_finds_the_published_optima_with_precedence(published):
    found = muster.evaluate("search", scenarios=published / "schedule" / "precedence", iterations=2000)
    assert found.results[0].episodes["makespan"] == pytest.approx([570.1671, 691.808], abs=1e-3)
