import pytest
from helpers import assert_binds_nothing, assert_both_planners_find, job, van


@pytest.mark.parametrize(("weights", "cost"), [({"lateness": 1}, 4), ({"max_lateness": 1}, 3)])
def test_the_sum_and_the_worst_can_prefer_different_orders(weights, cost):
    tasks = [job("long", 0, 5, due=0), job("short", 0, 2, due=2), job("other", 0, 2, due=4)]
    assert_both_planners_find({"objective": weights, "robots": [van()], "tasks": tasks}, cost)


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("lateness")
