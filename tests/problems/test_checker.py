"""The checker names what is wrong with a plan that speaks of things which the scenario lacks."""

import pytest
from helpers import job, van

import muster

LUNCH = {"name": "lunch", "release": 0, "latest_start": 50, "duration": 5}
DAY = {"world": "schedule", "robots": [van(breaks=[LUNCH])], "tasks": [job("a", 5, prize=9)]}
CANCELLED = [{"time": 0, "event": "cancelled", "task": "a"}]


@pytest.mark.parametrize(
    ("route", "fields", "problem"),
    [
        (["a"], {"events": CANCELLED}, "it has no `now`"),
        (["a"], {"events": CANCELLED, "now": 1}, "has task 'a', which is cancelled"),
        ([{"charge": "yard"}, "a"], {}, "unknown charger 'yard'"),
        ([{"depot": "yard"}, "a"], {}, "unknown depot 'yard'"),
        ([{"break": "lunhc"}, "a"], {}, "unknown break 'lunhc'; did you mean 'lunch'?"),
        ([{"break": "lunch"}, "a", {"break": "lunch"}], {}, "has the break 'lunch' 2 times"),
        (["a"], {"unassigned": {"b": ""}}, "`unassigned` has an unknown task 'b'"),
        (["a"], {"unassigned": {"a": ""}}, "task 'a' is unassigned, but in the route of 'van'"),
    ],
)
def test_a_plan_that_does_not_match_its_scenario(route, fields, problem):
    verdict = muster.check(DAY, muster.SchedulePlan(routes={"van": route}, **fields))
    assert problem in verdict.problems[0]
