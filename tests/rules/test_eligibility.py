from fleets import assert_case_costs, assert_refused
from helpers import assert_binds_nothing, faults, job, van


def test_the_case_barred():
    assert_case_costs("barred", 185)


def test_a_kind_stands_for_all_its_robots():
    day = {"robots": [van("ann", kind="cart"), van("bob", kind="tug")], "tasks": [job("a", 1, allowed=["tug"])]}
    assert "'ann'" in faults(day, ann=["a"])
    assert not faults(day, bob=["a"])


def test_an_unknown_kind_is_refused():
    assert_refused("'tugs'", robots=[van(kind="tug")], tasks=[job("a", 1, barred=["tugs"])])


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("eligibility")
