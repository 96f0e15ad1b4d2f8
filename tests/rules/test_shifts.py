from helpers import assert_binds_nothing, assert_both_planners_find, faults, job, van


def test_the_case_shift():
    assert_both_planners_find("shift", 70)


def test_the_checker_names_it():
    day = {"robots": [van(available_until=10)], "tasks": [job("a", 5)]}
    assert "at its end at 11, after its `available_until` of 10" in faults(day, van=["a"])


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("shifts")
