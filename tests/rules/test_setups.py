import pytest
from helpers import assert_binds_nothing, job, van

import muster
from muster.problems.schedule.itinerary import programme

DAY = {"world": "schedule", "robots": [van()]}
DAY["tasks"] = [job("a", 10, 2, setup=7), job("b", 10, 2, setup=7), job("c", 20, 2, setup=7)]


def makespan(day, *route):
    return muster.check(day, muster.SchedulePlan(routes={"van": route})).metrics["makespan"]


def test_tasks_in_a_row_at_one_place_pay_it_once():
    assert (makespan(DAY, "a", "b", "c"), makespan(DAY, "a", "c", "b")) == (40 + 6 + 14, 40 + 6 + 21)
    plan = muster.plan(DAY, iterations=100)
    assert (plan.makespan, plan.waiting_time) == (60, 0)


def test_it_comes_after_the_arrival_and_may_be_done_before_a_window_opens():
    for release, start in ((0, 17), (15, 17), (30, 30)):
        [visit] = muster.plan(DAY | {"tasks": [job("a", 10, setup=7, release=release)]}, iterations=5).routes["van"]
        assert (visit.arrive, visit.start, visit.leave) == (10, start, start - 17)


def test_a_call_in_between_makes_it_due_again():
    day = DAY | {"robots": [van(capacity=1)], "depots": [{"name": "store", "position": [10, 0]}]}
    assert makespan(day, "a", {"depot": "store"}, "b", "c") == 67


def test_a_quick_task_may_open_the_way_for_one_that_takes_long_to_set_up():
    tasks = [job("quick", 10, 1, prize=1), job("slow", 10, 1, setup=50, latest_start=20)]
    assert muster.plan(DAY | {"tasks": tasks}, iterations=300).starts() == {"quick": 10, "slow": 11}


def test_a_replan_knows_how_far_a_robot_has_got_with_it():
    done = [{"time": 19, "event": "finished", "task": "a", "robot": "van"}]
    arrived = [{"time": time, "event": "at", "robot": "van", "position": [10, 0]} for time in (10, 14)]
    day = DAY | {"tasks": DAY["tasks"][:2]}
    assert muster.plan(day, events=done, iterations=20).starts()["b"] == 19
    assert min(muster.plan(day, events=arrived, iterations=20).starts().values()) == 17


def test_a_simulated_day_has_it_too():
    rehearsal = muster.simulate(DAY, iterations=50)
    assert (rehearsal.metrics["makespan"], rehearsal.false) == (pytest.approx(60), [])


def test_a_sheet_may_give_it_in_a_unit(tmp_path):
    (tmp_path / "jobs.csv").write_text("name,x,y,duration,Setup (h)\na,1,0,5 min,0.5\n")
    assert muster.load_scenario(DAY | {"tasks": str(tmp_path / "jobs.csv")}).tasks[0].setup == 30


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("setups")


def test_reasons_and_pins_count_it():
    late = muster.plan(DAY | {"tasks": [job("a", 5, setup=10, latest_start=8)]}, iterations=5)
    assert late.unassigned["a"].startswith("no robot can be there by 8")
    pinned = [job(name, x, setup=4, robots=["van"], start=start) for name, x, start in (("a", 1, 10), ("b", 2, 14))]
    with pytest.raises(muster.InputError, match="is pinned to 'a' too, and arrives at 16"):
        muster.plan(DAY | {"tasks": pinned}, iterations=5)


def test_an_itinerary_explains_it():
    day = muster.load_scenario(DAY)
    [itinerary] = programme(day, muster.SchedulePlan(routes={"van": ["a", "b", "c"]})).itineraries
    assert [item.note for item in itinerary.items] == ["set up for 7 first", "", "set up for 7 first", ""]
