"""A robot with two shifts, as the replan, the dispatcher and the crew's page see it."""

import json

import pytest
from helpers import job, van
from served import Served

import muster

TEA = {"name": "tea", "release": 30, "latest_start": 60, "duration": 10}
SHIFTS = [{"available_until": 100, "breaks": [TEA]}, {"available_from": 140, "available_until": 300}]
DAY = {"world": "schedule", "objective": {"travel": 1}, "robots": [van(shifts=SHIFTS)]}
DAY["tasks"] = [job("a", 20, 30, latest_start=25), job("b", 30, 20, release=200)]
STARTED = {"time": 20, "event": "started", "task": "a", "robots": ["van"]}
FINISHED = STARTED | {"time": 25, "event": "finished"}


@pytest.mark.parametrize(
    "events",
    [[FINISHED, {"time": 25, "event": "out", "robot": "van", "until": 150}], [STARTED | {"until": 150}]],
    ids=["out", "overrun"],
)
def test_a_robot_that_is_free_only_in_its_next_shift_has_no_break_and_no_way_home_before(events):
    plan = muster.plan(DAY, events=events, now=25, iterations=10)
    assert [entry.key for entry in plan.routes["van"]] == [("task", "a"), ("task", "b")]
    answer = muster.LiveDay(DAY, iterations=10).answer({"time": 25, "events": events})
    assert answer["next"]["van"]["task"] == "b"


def test_the_board_and_the_crew_see_the_break_on_the_way_home_and_the_new_start(tmp_path):
    (tmp_path / "day.json").write_text(json.dumps(DAY))
    with Served(tmp_path / "day.json", "--now", 0, "--iterations", 10) as desk:
        stops = desk.get("robots/van")["stops"]
        [track] = desk.get("board")["scene"]["tracks"]
    assert [stop["name"] for stop in stops] == ["a", "tea", "b"]
    assert [stop["start"] for stop in stops] == pytest.approx([20, 50, 200], abs=1)
    assert [140, 170, "travel", "b"] in [span[:4] for span in track["spans"]]
