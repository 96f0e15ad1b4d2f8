from fleets import assert_refused
from helpers import job, van

import muster

DAY = {"robots": [van(outages=[[20, 40]])], "tasks": [job("a", 10, 5, known_at=12, takes=9)]}


def test_the_planners_foresee_all_of_it():
    plan = muster.plan({"world": "schedule"} | DAY, iterations=50)
    assert (plan.starts()["a"], plan.cost) == (40, 59)


def test_a_table_marks_them_for_that():
    [result] = muster.evaluate("search", scenarios=[{"world": "schedule"} | DAY], iterations=10).results
    assert result.settings["foresight"]


def test_a_played_day_is_held_against_the_truth():
    day = {"world": "schedule"} | DAY
    plan = muster.plan(day, "dispatch")
    assert muster.check(day, plan).valid
    for truth in ({"known_at": 45}, {"takes": 8}):
        assert not muster.check(day | {"tasks": [DAY["tasks"][0] | truth]}, plan).valid
    assert not muster.check(day | {"robots": [van(outages=[[20, 45]])]}, plan).valid


def test_an_outage_that_ends_before_it_begins_is_refused():
    assert_refused("before it begins", **DAY | {"robots": [van(outages=[[40, 20]])]})
