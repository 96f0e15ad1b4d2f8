from fleets import assert_case_costs
from helpers import assert_binds_nothing, faults, job, van

import muster

DAY = {"robots": [van()], "tasks": [job("buoy", 30, windows=[[10, 20], [100, 120]])]}


def test_the_case_windows():
    assert_case_costs("windows", 135)


def test_a_start_between_two_windows_waits_for_the_next_and_one_after_the_last_is_late():
    assert (
        muster.check({"world": "schedule"} | DAY, muster.SchedulePlan(routes={"van": ["buoy"]})).metrics["cost"] == 131
    )
    assert "buoy" in faults(DAY, van=[{"task": "buoy", "start": 121}])


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("appointments")
