from fleets import assert_case_costs, assert_refused
from helpers import assert_binds_nothing, faults, job, van

import muster


def test_the_case_pace():
    assert_case_costs("pace", 70)


def test_without_a_duration_only_those_listed_can_do_it():
    task = {"name": "weld", "position": [0, 0], "durations": {"ann": 9}}
    day = {"robots": [van("ann", position=[50, 0]), van("bob")], "tasks": [task]}
    assert "'bob'" in faults(day, bob=["weld"])
    assert muster.plan({"world": "schedule"} | day, iterations=20).cost == 109


def test_an_unknown_kind_is_refused():
    assert_refused("'ace'", robots=[van()], tasks=[job("a", 1, durations={"ace": 1})])


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("durations")
