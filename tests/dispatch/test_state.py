"""Reports that come late, twice, out of order or never."""

import threading

import pytest
from helpers import CASES, job, van

import muster

LIVE = CASES / "live"


def live_day(*tasks, robots=None, **fields):
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": robots or [van(returns=False)], "tasks": tasks}
    return muster.LiveDay(day | fields, iterations=100)


def event(kind, task=None, **fields):
    return {"event": kind, "task": task} | fields


def kinds_of(answer):
    return [(alert["kind"], alert["subject"]) for alert in answer["alerts"]]


def test_an_old_reading_does_not_replace_a_newer_one(answers):
    *_, before, after = answers("stale-reading/s.json", "stale-reading/1.in")
    assert (before["robots"]["v"]["charge"], after["robots"]["v"]["charge"]) == (15, 16)


@pytest.mark.parametrize("lines", ["1.in", "2.in"])
def test_a_late_event_erases_no_charge(answers, lines):
    stop = answers("late-event/s.json", f"late-event/{lines}")[-1]["next"]["v"]
    assert (stop["task"], stop["start"]) == ("c", 215)


def test_an_end_that_comes_before_its_start_waits_for_it(answers, tmp_path):
    last = answers("out-of-order/s.json", "out-of-order/1.in", log=tmp_path / "log.jsonl")[-1]
    assert last["robots"]["v"]["status"] != "working"
    plan = muster.plan(LIVE / "out-of-order" / "s.json", events=tmp_path / "log.jsonl", iterations=10)
    assert plan.starts()["a"] >= plan.now == 14


def test_a_report_of_a_task_that_has_yet_to_be_added_waits_outside_the_log(tmp_path):
    with muster.LiveDay(
        {"world": "schedule", "robots": [van()], "tasks": []}, iterations=5, log=tmp_path / "log"
    ) as live:
        assert kinds_of(live.update(9, [event("cancelled", "n", time=8)])) == [("waiting", "n")]
        assert (tmp_path / "log").read_text() == ""
        answer = live.update(10, [event("added", job("n", 5), time=7)])
    assert (answer["next"], answer["alerts"]) == ({"van": None}, [])
    assert "cancelled" in (tmp_path / "log").read_text()


def test_each_member_may_report_the_same_start(answers):
    answer = answers("both-report/s.json", "both-report/1.in")[-1]
    assert [(view["task"], answer["next"][name]["leave"]) for name, view in answer["robots"].items()] == [("a", 60)] * 2


def test_one_member_speaks_for_the_team_that_it_was_told():
    live = live_day(job("a", 10, 50, team_size=2), robots=[van("u"), van("v")])
    assert live.update(0)["next"]["u"]["team"] == ["u", "v"]
    assert live.update(10, [event("started", "a", robot="u")])["robots"]["v"]["status"] == "working"
    assert "rejected" not in live.update(11, [event("started", "a", robot="v")])


def test_a_robots_next_start_ends_the_task_whose_finish_was_lost():
    live = live_day(job("a", 10, 10), job("b", 20, 10))
    live.update(10, [event("started", "a", robot="van")])
    answer = live.update(30, [event("started", "b", robot="van")])
    assert (answer["robots"]["van"]["task"], kinds_of(answer)) == ("b", [("unreported", "a")])
    assert live.update(31, [event("finished", "a", time=19)])["alerts"] == []


def test_a_robot_whose_task_is_cancelled_has_been_on_its_way(answers):
    view = answers("cancel-on-the-way/day.yaml", "cancel-on-the-way/lines.jsonl")[1]["robots"]["r"]
    assert (view["position"], view["charge"]) == ([40, 0], 60)
    day = LIVE / "cancel-on-the-way" / "day.yaml"
    old = muster.plan(day, iterations=100)
    assert muster.plan(day, start=old, events=day.with_name("events.csv"), iterations=100).travel_dist == 80


def test_a_reading_takes_back_the_charge_that_was_inferred():
    robot = van(position=[10, 0], returns=False, battery={"capacity": 100, "charge": 20, "per_distance": 1})
    live = live_day(robots=[robot], chargers=[{"name": "bay", "position": [0, 0], "rate": 1}])
    assert live.update(0)["next"]["van"]["charge"] == "bay"
    assert live.update(50)["robots"]["van"]["charge"] == 50
    assert live.update(50, [event("at", robot="van", position=[10, 0])])["robots"]["van"]["charge"] == 20


def test_whoever_delivers_goods_has_taken_them_over(answers):
    last = answers("goods/f.yaml", "goods/lines.jsonl")[-1]
    assert (last["robots"]["a"]["goods"], last["next"]["a"]["task"]) == ([], "get2")
    assert answers("goods/f.yaml", "goods/redirect.jsonl")[-1]["next"]["a"]["task"] == "putX"


@pytest.fixture
def with_a_tote():
    robots = [van(name, returns=False, capacity=1) for name in "uv"]
    live = live_day(job("get", 10, pickup=1), job("put", 30, delivers="get"), robots=robots)
    live.update(11, [event("finished", "get", robot="u")])
    return live


def test_a_tote_is_handed_over_or_taken_off(with_a_tote):
    answer = with_a_tote.update(12, [event("out", robot="u"), event("at", robot="v", goods=["get"])])
    assert (answer["next"]["v"]["task"], answer["robots"]["u"]["goods"]) == ("put", [])
    answer = with_a_tote.update(13, [event("at", robot="v", goods=[])])
    assert "on no robot" in answer["unassigned"]["put"]
    assert ("goods", "get") in kinds_of(answer)


def test_goods_on_board_go_to_a_new_address(with_a_tote):
    stop = with_a_tote.update(11, [event("edited", "put", position=[5, 0])])["next"]["u"]
    assert (stop["task"], stop["position"], stop["start"]) == ("put", [5, 0], 16)


def test_goods_whose_delivery_is_cancelled_stay_on_board_even_at_a_depot():
    robots, depots = [van(returns=False, capacity=1)], [{"name": "store", "position": [10, 0]}]
    live = live_day(job("get", 10, pickup=1), job("put", 30, delivers="get"), robots=robots, depots=depots)
    live.update(11, [event("finished", "get", robot="van"), event("added", job("more", 10, pickup=1))])
    answer = live.update(12, [event("cancelled", "put"), event("finished", robot="van", depot="store", time=12)])
    assert "no robot has room" in answer["unassigned"]["more"]
    assert (answer["robots"]["van"]["goods"], kinds_of(answer)) == (["get"], [("goods", "get")])
    answer = live.update(13, [event("added", job("elsewhere", 20, delivers="get"))])
    assert (answer["next"]["van"]["task"], answer["alerts"], answer["unassigned"]) == ("elsewhere", [], {})


def test_a_delivery_implies_its_pickup(answers):
    folder = LIVE / "unreported-pickup"
    assert muster.plan(folder / "s.json", events=folder / "e.csv", iterations=10).task_names() == {
        "u": [],
        "v": ["get", "put"],
    }
    assert answers(folder / "s.json", folder / "1.in")[-1]["next"]["u"] is None


def test_a_stand_in_breaks_no_pin(answers):
    folder, reason = LIVE / "stand-in", "it is to have the same team as 'a', that is 'v', but it is pinned to 'u'"
    assert reason in muster.plan(folder / "s.json", events=folder / "e.csv", iterations=10).unassigned["b"]
    assert reason in answers(folder / "s.json", folder / "1.in")[-1]["unassigned"]["b"]


def test_a_breakdown_in_the_window_of_a_break():
    day = LIVE / "breakdown-at-lunch" / "s.json"
    plan = muster.plan(day, start=muster.plan(day, iterations=10), events=day.with_name("e.csv"), now=80, iterations=10)
    assert plan.unassigned == {"a": "'v' is out until further notice"}


def test_a_rejected_event_leaves_the_clock_and_a_second_out_counts(answers):
    assert [each["time"] for each in answers("rejected/s.yaml", "rejected/bad.jsonl")] == [0, 0, 2, 60]
    assert [bool(each["next"]["r"]) for each in answers("rejected/s.yaml", "rejected/flapping.jsonl")] == [
        False,
        True,
        False,
    ]


def test_an_event_can_be_undone_and_so_can_that():
    live = live_day(job("a", 10))
    assert live.update(1, [event("undo", of="oops", id="fix")])["alerts"][0]["kind"] == "waiting"
    assert live.update(2, [event("cancelled", "a", id="oops")])["next"]["van"]["task"] == "a"
    assert live.update(3, [event("undo", of="fix")])["next"]["van"] is None
    assert "rejected" not in live.update(4, [event("cancelled", "a", id="oops")])
    assert "`id` is that of another" in live.update(5, [event("out", robot="van", id="oops")])["rejected"][0]["reason"]


@pytest.mark.parametrize("method", ["replan", "dispatch"])
def test_nobody_was_home(method):
    day = {"world": "schedule", "robots": [van(returns=False)], "tasks": [job("a", 10)]}
    live = muster.LiveDay(day, method=method, seconds=0.01)
    live.update(0)
    assert live.update(10, [event("abandoned", "a", until=70)])["next"]["van"]["start"] == 70


def test_an_edit_opens_a_window_that_has_closed_and_a_bad_one_is_rejected():
    live = live_day(job("a", 10, release=2, latest_start=5))
    assert "had to start by 5" in live.update(20)["unassigned"]["a"]
    assert "before its `release`" in live.update(20, [event("edited", "a", latest_start=1)])["rejected"][0]["reason"]
    assert "cannot be edited" in live.update(20, [event("edited", "a", after=["a"])])["rejected"][0]["reason"]
    assert live.update(20, [event("edited", "a", latest_start=None)])["next"]["van"]["task"] == "a"


def test_a_resource_goes_out_of_service():
    live = live_day(job("a", 10, uses="dock"), resources={"dock": 1})
    assert live.update(0, [event("out", resource="dock")])["unassigned"] == {
        "a": "it uses 'dock', which is out until further notice"
    }
    assert live.update(1, [event("out", resource="dock", until=50)])["next"]["van"]["start"] == 50
    assert live.update(2, [event("back", resource="dock")])["next"]["van"]["start"] == 12


@pytest.mark.parametrize("method", ["replan", "pretrained"])
def test_a_robot_joins_the_fleet(method, tmp_path):
    day = {"world": "schedule", "robots": [van()], "tasks": [job("a", 50)]}
    with muster.LiveDay(day, method=method, seconds=0.01, log=tmp_path / "log.jsonl") as live:
        live.update(0, [event("out", robot="van")])
        stop = live.update(5, [event("added", robot=van("spare", position=[40, 0]))])["next"]["spare"]
    assert (stop["task"], stop["start"]) == ("a", 15)
    assert muster.plan(day, events=tmp_path / "log.jsonl", iterations=10).starts() == {"a": 15}


def test_a_task_that_is_long_done_is_still_known():
    live = live_day()
    for number in range(300):
        name = f"t{number}"
        live.update(number + 1, [event("added", job(name, 0, 0), time=number), event("finished", name, robot="van")])
    assert "another task has that name" in live.update(301, [event("added", job("t0", 5))])["rejected"][0]["reason"]
    assert live.update(301, [event("added", job("next", 5, after=["t1"]))])["next"]["van"]["task"] == "next"


def test_threads_may_share_a_dispatcher_and_its_snapshots_never_change():
    live = live_day()
    first = live.snapshot()
    threads = [threading.Thread(target=live.update, args=(1, [event("added", job(f"t{n}", n))])) for n in range(8)]
    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    assert (len(live.snapshot().open), first.open) == (8, frozenset())
    with pytest.raises(TypeError):
        first.robots["van"] = None
