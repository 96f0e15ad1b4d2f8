import pytest
from helpers import assert_binds_nothing, assert_both_planners_find, job, van


@pytest.mark.parametrize(("fee", "cost"), [(1, 11 + 2), (20, 22 + 20)])
def test_a_second_robot_is_used_if_it_earns_its_fee(fee, cost):
    day = {"objective": {"makespan": 1, "robots": fee}, "robots": [van(count=2)], "tasks": [job("a", 5), job("b", -5)]}
    assert_both_planners_find(day, cost)


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("fleet")
