from fleets import assert_case_costs, reasons
from helpers import assert_binds_nothing, faults, job, van


def test_the_case_duty():
    assert_case_costs("duty", 60, is_modelled=False)


def test_it_counts_from_the_latest_departure_that_keeps_the_first_start():
    day = {"robots": [van(max_duty=25)], "tasks": [job("a", 10, 5, release=100), job("b", 10, 5)]}
    assert "duty" in faults(day, van=["b", "a"])
    assert len(reasons(**day)) == 1


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("duty")
