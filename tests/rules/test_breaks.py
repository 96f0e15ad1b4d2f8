from helpers import assert_binds_nothing, assert_both_planners_find, faults, job, van


def test_the_case_lunch():
    assert_both_planners_find("lunch", 490)


def test_the_checker_names_one_that_is_owed():
    day = {"robots": [van(breaks=[{"name": "tea", "duration": 2, "latest_start": 8}])], "tasks": [job("a", 5)]}
    assert "is owed its break 'tea'" in faults(day, van=["a"])
    assert not faults(day, van=["a", {"break": "tea"}])


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("breaks")
