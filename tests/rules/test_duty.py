import pytest
from fleets import assert_case_costs, reasons
from helpers import assert_binds_nothing, faults, job, van

import muster
from muster.problems.kinds import SCHEDULE


def test_the_case_duty():
    assert_case_costs("duty", 60, is_modelled=False)


def test_it_counts_from_the_latest_departure_that_keeps_the_first_start():
    day = {"robots": [van(max_duty=25)], "tasks": [job("a", 10, 5, release=100), job("b", 10, 5)]}
    assert "duty" in faults(day, van=["b", "a"])
    assert len(reasons(**day)) == 1


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("duty")


def with_a_wait(**robot):
    """The van is home at 231, and the shortest duty is from 90."""
    tasks = [job("early", 10, release=50, latest_start=100), job("middle", 15, release=105, latest_start=180)]
    return {"world": "schedule", "robots": [van(**robot)], "tasks": [*tasks, job("late", 20, release=210)]}


@pytest.mark.parametrize(("most", "early", "middle"), [(1000, 50, 105), (181, 80, 105), (141, 100, 106)])
def test_a_limit_puts_work_off_by_no_more_than_half_of_what_it_could(most, early, middle):
    day = with_a_wait(max_duty=most) | {"objective": {"travel": 1}}
    day["tasks"][2]["after"] = ["middle"]
    plan = muster.plan(day, iterations=50)
    assert plan.starts() == pytest.approx({"early": early, "middle": middle, "late": 210})


def test_the_itinerary_and_the_replay_set_off_when_the_duty_begins():
    day = muster.load_scenario(with_a_wait(max_duty=181))
    plan = muster.plan(day, iterations=50)
    first = SCHEDULE.programme(day, plan).itineraries[0].items[0]
    assert (first.leave, first.arrive, first.start) == pytest.approx((70, 80, 80))
    assert min(span.start for span in SCHEDULE.timeline(day, plan).tracks[0].spans) == pytest.approx(70)


def test_closing_the_day_names_who_was_on_duty_for_too_long(tmp_path):
    day = with_a_wait(max_duty=150)
    events = [
        {"time": 50, "event": "started", "task": "early", "robots": ["van"]},
        {"time": 51, "event": "finished", "task": "early"},
        {"time": 210, "event": "started", "task": "late", "robots": ["van"]},
        {"time": 215, "event": "abandoned", "task": "late"},
    ]
    closed = muster.close(day, muster.SchedulePlan(routes={}), events=events, now=300, output=tmp_path / "day.xlsx")
    assert closed["Duty"] == "over the limit: van by 45"  # from 40 until it is home at 235
