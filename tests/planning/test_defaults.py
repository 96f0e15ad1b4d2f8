"""Without an objective a plan is what a dispatcher expects, and the reason for leaving a task out is true."""

import pytest
from helpers import CASES, random_day

import muster

DEFAULTS = CASES / "defaults"


@pytest.mark.parametrize("method", ["search", "exact"])
def test_prizes_are_worth_doing_in_a_shift_that_starts_late(method):
    plan = muster.plan(DEFAULTS / "prizes-from-midnight.yaml", method, iterations=200)
    assert (plan.unassigned, plan.makespan) == ({}, 9 * 60 + 14)
    idle = muster.check(DEFAULTS / "prizes-from-midnight.yaml", muster.SchedulePlan(routes={}))
    assert (idle.metrics["makespan"], idle.metrics["cost"]) == (480, 780)


def test_a_due_time_counts_unless_the_objective_says_otherwise(capsys):
    scenario = muster.load_scenario(DEFAULTS / "due-unweighted.yaml")
    plan = muster.plan(scenario, iterations=200)
    assert (plan.routes["van"][0].task, plan.lateness) == ("urgent", 0)
    hasty = muster.load_scenario(scenario.model_dump() | {"objective": {"makespan": 1}})
    assert "`due` has no effect" in capsys.readouterr().err
    assert muster.plan(muster.load_scenario(hasty.model_dump()), iterations=200).lateness == 120


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("reason-break", "no robot can do it and take its break"),
        ("reason-shifts", "shifts of its robots do not overlap"),
    ],
)
def test_the_reason_names_the_rule(name, reason):
    [found] = muster.plan(DEFAULTS / f"{name}.yaml", iterations=50).unassigned.values()
    assert reason in found


def served_alone(day, name):
    """Whether a long search does the task on a day that has only those that it follows."""
    tasks, kept = {task["name"]: task for task in day["tasks"]}, [name]
    for each in kept:
        kept += [lag["task"] for lag in tasks[each].get("after", ()) if lag["task"] not in kept]
    alone = [tasks[each] | ({"prize": 1e6} if "prize" in tasks[each] else {}) for each in kept]
    return name not in muster.plan(day | {"tasks": alone}, iterations=1500, chains=1).unassigned


def test_other_work_is_blamed_exactly_where_the_task_fits_an_empty_day():
    blamed = cleared = 0
    for seed in range(60):
        day = random_day(seed, most_robots=3, share=0.5)
        plan = muster.plan(day, iterations=100, chains=1)
        for name, reason in plan.unassigned.items():
            if "other work" in reason:
                blamed += 1
                assert served_alone(day, name), (seed, name)
            elif "`prize`" not in reason and "is left out" not in reason and "distances" not in day:
                cleared += 1
                assert not served_alone(day, name), (seed, name, reason)
    assert min(blamed, cleared) > 30


def test_exact_takes_more_places_than_are_tabled():
    robots = [{"name": f"r{n}", "position": [n, 1], "end": [n, 2], "speed": 1} for n in range(760)]
    robots[0]["skills"] = {"a": 1}
    day = {
        "world": "schedule",
        "robots": robots,
        "tasks": [{"name": "t", "position": [0, 5], "duration": 1, "needs": {"a": 1}}],
    }
    plan = muster.plan(day, "exact", seconds=30)
    assert (plan.makespan, plan.statistics.proved_optimal) == (8, True)
