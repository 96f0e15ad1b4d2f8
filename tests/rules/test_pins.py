from helpers import assert_both_planners_find, faults, job, van

import muster

DAY = {"robots": [van(), van("far", position=[9, 0])], "tasks": [job("a", 1, robots=["far"], start=20)]}


def test_a_pinned_task_has_that_team_and_that_start():
    assert assert_both_planners_find(DAY, 20 + 1 + 8).teams() == {"a": ["far"]}


def test_the_checker_names_another_team():
    assert "is pinned to far, but its team is van" in faults(DAY, van=["a"])


def test_a_pin_to_the_team_that_a_task_gets_anyway_costs_little():
    """The search by order knows no pins, so this plan has to come from the routes."""
    [scenario] = muster.generate("schedule", family="ma-at-25-5-50", count=1)
    plain, data = muster.plan(scenario, iterations=10_000, chains=2), scenario.model_dump()
    data["tasks"][0]["robots"] = plain.teams()[scenario.tasks[0].name]
    assert muster.plan(data, iterations=10_000, chains=2).cost < 1.06 * plain.cost
