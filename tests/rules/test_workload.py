from fleets import assert_case_costs
from helpers import assert_binds_nothing, job, van

import muster


def test_the_case_balance():
    plan = assert_case_costs("balance", 150)
    assert plan.metrics["max_workload"] == 130


def test_waiting_is_no_work():
    day = {"world": "schedule", "robots": [van()], "tasks": [job("a", 10, 5, release=100)]}
    assert muster.plan(day, iterations=0).metrics["max_workload"] == 25


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("workload")
