from fleets import assert_case_costs, assert_refused
from helpers import faults, job, van


def test_the_case_same_team():
    assert_case_costs("same-team", 90)


def test_the_checker_names_both_tasks():
    day = {"robots": [van("ann"), van("bob")], "tasks": [job("survey", 1), job("repair", 2, same_team_as="survey")]}
    problems = faults(day, ann=["survey"], bob=["repair"])
    assert "'survey'" in problems
    assert "'repair'" in problems


def test_an_unknown_task_is_refused():
    assert_refused("'surveys'", robots=[van()], tasks=[job("survey", 1), job("repair", 2, same_team_as="surveys")])
