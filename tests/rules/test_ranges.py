import pytest
from helpers import assert_binds_nothing, assert_both_planners_find, faults, job, van

import muster


def test_the_case_range():
    assert_both_planners_find("range", 58)


DAY = {"robots": [van(range=9)], "tasks": [job("a", 5)]}


def test_the_checker_and_the_reason_name_it():
    assert "travels 10, beyond its `range` of 9" in faults(DAY, van=["a"])
    assert muster.plan({"world": "schedule"} | DAY, iterations=10).unassigned == {
        "a": "no robot can reach it within its range. It would fit if 'van' had 1 more `range`"
    }


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("ranges")


def test_the_ways_home_of_all_shifts_count():
    shifts = [{"available_until": 80}, {"available_from": 90, "available_until": 170}]
    with pytest.raises(muster.InputError, match="within its `range` of 15, even with no task"):
        muster.plan({"world": "schedule"} | DAY | {"robots": [van(end=[10, 0], range=15, shifts=shifts)]}, iterations=1)
