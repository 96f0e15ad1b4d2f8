from helpers import assert_both_planners_find, faults

import muster
from muster.planning.schedule.problem import Problem


def test_the_case_islands():
    assert_both_planners_find("islands", 25)


def test_the_case_profiles():
    assert_both_planners_find("profiles", 70)


def on_roads(by_the_hill):
    places = ("home", "hill", "town")
    lengths = {("home", "town"): 10, ("town", "home"): 10}
    distances = {a: {b: lengths.get((a, b), by_the_hill) for b in places if b != a} for a in places}
    tasks = [{"name": name, "position": name, "duration": 1} for name in ("hill", "town")]
    robots = [{"name": "van", "position": "home"}]
    return muster.load_scenario({"world": "schedule", "distances": distances, "robots": robots, "tasks": tasks})


def test_a_matrix_is_metric_unless_some_task_is_a_short_cut():
    assert Problem.of(on_roads(5)).instance.is_metric
    assert Problem.of(on_roads(4)).instance.has_short_cuts


def test_the_checker_names_a_leg_with_no_way():
    day = on_roads(None).model_dump()
    assert "no way from 'home' to 'hill'" in faults(day, van=["hill", "town"])
