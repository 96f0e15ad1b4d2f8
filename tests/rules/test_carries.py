from helpers import assert_binds_nothing, assert_both_planners_find, job, van


def test_the_case_carry():
    assert_both_planners_find("carry", 34)


def test_the_next_leg_begins_where_a_carry_ends():
    day = {"objective": {"travel": 1}, "robots": [van()], "tasks": [job("a", 2, 9, end=[7, 0])]}
    assert_both_planners_find(day, 2 + 5 + 7)


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("carries")
