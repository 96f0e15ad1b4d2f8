import pytest
from helpers import assert_binds_nothing, assert_both_planners_find, job, van

import muster


@pytest.mark.parametrize(("fee", "cost"), [(1, 11 + 2), (20, 22 + 20)])
def test_a_second_robot_is_used_if_it_earns_its_fee(fee, cost):
    day = {"objective": {"makespan": 1, "robots": fee}, "robots": [van(count=2)], "tasks": [job("a", 5), job("b", -5)]}
    assert_both_planners_find(day, cost)


@pytest.mark.parametrize("has_pairs", [False, True], ids=["by routes", "by tours"])
def test_dear_robots_are_as_few_as_the_work_allows(has_pairs):
    """The work takes 300, and a robot has 102 with 2 for its travel. So it takes three, each packed to the minute."""
    tasks = []
    for number, duration in enumerate([41, 33, 26, 45, 36, 19, 50, 27, 23]):
        tasks += [job(f"get {number}", 1, duration - 1), job(f"put {number}", 1, 1)]
        if has_pairs:
            tasks[-2]["pickup"], tasks[-1]["delivers"] = 1, f"get {number}"
    robots = [van(count=9, available_until=102, capacity=5)]
    day = {"world": "schedule", "objective": {"robots": 100_000, "travel": 1}, "robots": robots, "tasks": tasks}
    assert muster.plan(day, iterations=5000).cost == 3 * 100_002


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("fleet")
