"""What a plan is like when time runs out. The clock is a false one, so that nothing here depends on the machine."""

import itertools

import pytest
from budgets import factory

import muster


def let_time_fly(monkeypatch, seconds_for_a_look):
    looks = itertools.count(1)
    for module in ("muster.planning.budget", "muster.methods.schedules"):
        monkeypatch.setattr(f"{module}.working_time", lambda: seconds_for_a_look * next(looks))


def test_a_task_that_was_never_tried_does_not_blame_other_work(monkeypatch):
    let_time_fly(monkeypatch, 0.01)
    plan = muster.plan(factory(400, 40), seconds=0.01)
    assert 0 < len(plan.unassigned) < 400
    assert all("time ran out before it was tried" in why or "left out" in why for why in plan.unassigned.values())


def test_setting_up_counts_toward_the_budget(monkeypatch):
    let_time_fly(monkeypatch, 0.3)
    seen = []
    muster.plan(factory(4, 10), seconds=0.2, stop=seen.append)
    assert seen[0].seconds > 0.2


def test_a_stop_before_the_first_plan_still_gives_a_checked_one():
    day = muster.load_scenario(factory(40, 10))
    assert muster.check(day, muster.plan(day, seconds=60, stop=lambda _: True)).valid


@pytest.mark.parametrize("family", ["ma-at-25-5-50", "sa-bt-15-5-20", "live-day"])
def test_a_brief_search_is_no_worse_than_the_auctions(family):
    for scenario in muster.generate("schedule", family=family, count=3):
        assert muster.plan(scenario, iterations=50).cost <= muster.plan(scenario, "auction").cost
