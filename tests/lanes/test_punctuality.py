"""A robot with time to spare keeps a pinned start, though it drives faster or slower than the scenario says."""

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
