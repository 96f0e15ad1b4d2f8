from helpers import assert_both_planners_find, job, van


def test_the_case_no_tasks():
    assert_both_planners_find("no-tasks", 0)


def test_a_robot_that_stays_at_home_does_not_count():
    day = {"robots": [van(), van("late", available_from=50)], "tasks": [job("a", 5)]}
    assert_both_planners_find(day, 11)
