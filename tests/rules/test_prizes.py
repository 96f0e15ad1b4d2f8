import pytest
from helpers import assert_binds_nothing, assert_both_planners_find, job, van

import muster


def test_a_task_is_left_out_if_it_costs_more_than_its_prize():
    day = {"objective": {"travel": 1}, "robots": [van()], "tasks": [job("near", 1, prize=5), job("far", -9, prize=5)]}
    assert "its `prize` of 5 does not outweigh" in assert_both_planners_find(day, 2 + 5).unassigned["far"]


def test_a_far_town_is_served_if_it_pays_as_a_whole():
    tasks = [job(f"t{number}", 100 + number / 100, prize=6) for number in range(60)]
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": [van()], "tasks": tasks}
    assert muster.plan(day, iterations=1000, chains=1).cost == pytest.approx(2 * 100.59)


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("prizes")
