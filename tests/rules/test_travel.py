from helpers import assert_binds_nothing, assert_both_planners_find, job, van


def test_one_robot_does_what_lies_on_its_way():
    day = {"objective": {"travel": 2}, "robots": [van(count=2)], "tasks": [job("a", 3), job("b", 5)]}
    assert assert_both_planners_find(day, 2 * 10).robots_used == 1


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("travel")
