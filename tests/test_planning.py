import itertools
import json
import signal
import subprocess

import pytest
from helpers import MUSTER, assert_checker_agrees, random_schedule

import muster
from muster.worlds.schedule.checker import check
from muster.worlds.schedule.scenario import SchedulePlan


def brute_force(scenario):
    """The least makespan over every route of every robot."""
    names = [task.name for task in scenario.tasks]
    routes = [route for size in range(len(names) + 1) for route in itertools.permutations(names, size)]
    plans = (
        SchedulePlan(routes={robot.name: route for robot, route in zip(scenario.robots, choice)})
        for choice in itertools.product(routes, repeat=len(scenario.robots))
    )
    return min(verdict.metrics["makespan"] for plan in plans if (verdict := check(scenario, plan)).valid)


@pytest.mark.parametrize("seed", range(36))
def test_planners_match_brute_force(seed):
    scenario = random_schedule(seed, *((3, 3) if seed % 2 else (2, 4)))
    optimum = brute_force(scenario)
    searched = muster.plan(scenario, iterations=400).metrics
    assert searched["lower_bound"] <= optimum + 1e-9
    # Under a matrix a needless member can be a short cut, and the search never adds one.
    if scenario.distances is None:
        assert searched["makespan"] == pytest.approx(optimum)
    exact = muster.plan(scenario, "exact", start=muster.plan(scenario, "random"), iterations=0).metrics
    assert exact["proved_optimal"]
    assert (exact["makespan"], exact["lower_bound"]) == pytest.approx((optimum, optimum), rel=1e-6)


def test_search_makes_valid_plans_for_every_kind_of_scenario_and_beats_the_rule():
    scenarios = [random_schedule(seed, 8, 16) for seed in range(150)]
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
    with pytest.raises(muster.InputError, match="lacks"):
        muster.plan(scenario, start=SchedulePlan(routes={}))


def test_exact_admits_when_it_has_no_proof(scenario):
    metrics = muster.plan(scenario, "exact", seconds=0.5).metrics
    assert not metrics["proved_optimal"]
    assert 0 < metrics["lower_bound"] < metrics["makespan"]


def test_search_finds_the_published_optima_with_precedence(published):
    found = muster.evaluate("search", scenarios=published / "schedule" / "precedence", iterations=2000)
    assert found.results[0].episodes["makespan"] == pytest.approx([570.1671, 691.808], abs=1e-3)


def test_ctrl_c_returns_the_best_plan_so_far(scenario, tmp_path):
    path, output = tmp_path / "scenario.json", tmp_path / "plan.json"
    path.write_text(scenario.model_dump_json())
    command = [*MUSTER, "plan", path, "--seconds", "600", "--threads", "1", "--output", output]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("search"))
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    assert muster.check(path, output).metrics["makespan"] == json.loads(output.read_text())["makespan"]
