from fleets import assert_case_costs
from helpers import assert_binds_nothing, job, van

import muster


def test_the_case_response():
    assert_case_costs("response", 180)


def test_the_weight_counts_in_the_cost_but_not_in_the_metric():
    tasks = [job("a", 10, 5, release=4, weight=3)]
    plan = muster.plan(
        {"world": "schedule", "objective": {"response": 2}, "robots": [van()], "tasks": tasks}, iterations=0
    )
    assert (plan.metrics["response"], plan.cost) == (11, 66)


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("response")
