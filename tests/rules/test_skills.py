from helpers import assert_both_planners_find, faults, job, van


def test_the_case_two_people():
    assert_both_planners_find("two-people", 40)


def test_the_checker_names_what_a_team_lacks():
    day = {
        "robots": [van(skills={"arm": 1}), van("other", skills={"arm": 1})],
        "tasks": [job("a", 1, needs={"arm": 2})],
    }
    assert "lacks 1 of 'arm'" in faults(day, van=["a"])
    assert not faults(day, van=["a"], other=["a"])
