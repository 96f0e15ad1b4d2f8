"""Robots on lanes keep pinned starts and narrow windows, though they drive faster or slower than the scenario says."""

import pytest
from plants import corridor, day_of

import muster

TICK = 0.5  # the time between two lines


def arrival(tasks, lane_time, until, news=None):
    """Drives one robot along a corridor whose only parking is at its start.

    Gives the time since which it has stood ready for the last task at `until`, or None if it does not.
    """
    live = muster.LiveDay(day_of(corridor(14, parking=["n0"]), ["n0"], tasks), iterations=2)
    node, events, due, ready_since = "n0", [], None, None
    for now in (TICK * tick for tick in range(round(until / TICK) + 1)):
        if due and due[0] <= now:
            node, events, due = due[1].get("position", node), [due[1]], None
        stop, events = live.update(now, events + (news or {}).get(now, []))["next"]["r0"], []
        is_there = stop and "task" in stop and not stop["path"] and stop["position"] == node
        ready_since = (ready_since or now) if is_there and stop["task"] == f"t{len(tasks) - 1}" else None
        if due or not stop or stop["leave"] > now:
            continue
        if stop["released"]:
            due = now + lane_time, {"event": "at", "robot": "r0", "position": stop["path"][0]}
        elif is_there and not ready_since:
            work = {"task": stop["task"], "robots": ["r0"]}
            events, due = [{"event": "started"} | work], (now + 1, {"event": "finished"} | work)
    return ready_since


@pytest.mark.parametrize("lane_time", [0.5, 1, 1.5])
@pytest.mark.parametrize("node", ["n2", "n13"])
def test_a_robot_that_has_set_off_for_a_pin_does_not_turn_back(lane_time, node):
    assert arrival([{"position": node, "start": 40}], lane_time, until=40) > 15


@pytest.mark.parametrize("start", range(20, 44, 3))
def test_a_robot_on_its_way_to_park_turns_round_in_time(start):
    tasks = [{"position": "n10", "latest_start": 12}, {"position": "n13", "start": start}]
    assert arrival(tasks, lane_time=1, until=start)


def test_a_robot_does_not_hold_a_place_for_a_task_that_has_been_put_off():
    put_off = {"event": "edited", "task": "t0", "changes": {"start": 400}}
    assert arrival([{"position": "n5", "start": 20}], 1, until=30, news={18: [put_off]}) is None


def test_a_robot_on_a_long_lane_keeps_the_task_that_it_is_about_to_reach():
    layout = {"nodes": {"a": [0, 0], "b": [20, 0]}, "lanes": [["a", "b"]], "parking": ["a"]}
    live = muster.LiveDay(day_of(layout, ["a"], [{"position": "b", "latest_start": 30}]), iterations=2)
    live.update(0)
    answer = live.update(15, [{"event": "edited", "task": "t0", "changes": {"note": "news calls for a search"}}])
    assert not answer["unassigned"] and answer["next"]["r0"]["task"] == "t0"


def test_a_robot_whose_task_is_cancelled_turns_round():
    live = muster.LiveDay(day_of(corridor(20, parking=["n0"]), ["n0"], [{"position": "n19"}]), iterations=2)
    live.update(0)
    answer = live.update(1, [{"event": "at", "robot": "r0", "position": "n1"}, {"event": "cancelled", "task": "t0"}])
    assert answer["next"]["r0"]["path"] == ["n2", "n1", "n0"]


def pin(node, start, robot="r0", **fields):
    return {"position": node, "start": start, "robots": [robot]} | fields


DAYS = {
    "two pins on one way": (["n0"], [pin("n3", 20, duration=4), pin("n13", 42)]),
    "an earlier pin at the same node": (["n0", "s17"], [pin("n19", 60), pin("n19", 48, "r1")]),
    "an earlier pin further in": (["n0", "s17"], [pin("n18", 60), pin("n19", 48, "r1")]),
    "the first of two windows": (["n0"], [{"position": "n19", "windows": [[40, 40.5], [400, 401]]}]),
    "a pin behind another task": (["n0", "s1"], [pin("n2", 50), pin("n19", 58, "r1", after=["t0"])]),
    "a close follower": (
        ["n0", "s1"],
        [pin("n2", 50), {"position": "n19", "robots": ["r1"], "after": [{"task": "t0", "max": 10}]}],
    ),
    "a mate that is busy": (["n0", "s17"], [pin("n19", 50, "r1"), {"position": "press", "start": 60, "team_size": 2}]),
}


@pytest.mark.parametrize("name", DAYS)
def test_a_fleet_that_is_a_little_slow_starts_each_task_in_time(name):
    starts, tasks = DAYS[name]
    layout = corridor(20, sidings=[1, 17], parking=starts, stations={"press": ["n18", "n19"]})
    shift = muster.simulate(day_of(layout, starts, tasks), iterations=5, pace=1.15)
    assert (shift.unassigned, shift.false, shift.stuck) == ({}, [], [])
    assert max(shift.done.values()) < 70


def test_a_robot_does_not_drive_towards_a_parking_that_it_has_no_time_to_reach():
    tasks = [pin("n19", start) for start in (40, 70, 100)]
    shift = muster.simulate(day_of(corridor(20, parking=["n0"]), ["n0"], tasks), iterations=5)
    assert len(shift.done) == 3 and shift.metrics["travel_dist"] == pytest.approx(2 * 19)


def test_a_pin_that_only_traffic_breaks_is_left_out_and_not_blamed_on_the_scenario():
    day = day_of(corridor(6, sidings=[1]), ["n0", "s1"], [pin("n5", 5), pin("n5", 6.5, "r1")])
    assert len(muster.plan(day, iterations=20).unassigned) == 1
