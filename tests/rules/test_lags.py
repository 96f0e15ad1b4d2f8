from helpers import assert_binds_nothing, assert_both_planners_find, faults, job, van


def test_the_case_lag():
    assert_both_planners_find("lag", 235)


def test_the_checker_finds_routes_that_no_times_fit():
    day = {"robots": [van()], "tasks": [job("a", 1), job("b", 9, after=[{"task": "a", "max": 2}])]}
    assert "no times keep the `max`" in faults(day, van=["a", "b"])


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("lags")
