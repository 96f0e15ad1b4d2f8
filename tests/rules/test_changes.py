import pytest
from helpers import assert_binds_nothing, assert_both_planners_find, job, van

import muster


@pytest.mark.parametrize(("weight", "cost"), [(5, 2 + 5), (50, 16)])
def test_a_team_is_changed_if_that_saves_more_than_it_costs(weight, cost):
    robots = [van(), van("far", position=[9, 0])]
    day = {"objective": {"travel": 1, "changes": weight}, "robots": robots, "tasks": [job("a", 1)]}
    assert_both_planners_find(day, cost, start=muster.SchedulePlan(routes={"far": ["a"]}))


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("changes")
