"""A day that is run line by line."""

import json
import runpy
import signal
import subprocess

import jsonschema
import numpy as np
import pytest
from helpers import CASES, MUSTER, ROOT, job, van
from unruly import as_known_at_first, unruly_day

import muster
from muster.dispatch.lines import json_schema
from muster.worlds.contract import Rule
from muster.worlds.schedule.rules import DISPATCH

DAY = CASES / "running" / "day" / "day.yaml"
SCHEMA = json.loads((ROOT / "docs" / "reference" / "live-day.schema.json").read_text())
BRIEFLY = 0.005


def state_of(live):
    snapshot = live.snapshot()
    return snapshot.time, snapshot.robots, snapshot.open


def test_the_example_meets_an_overrun_a_breakdown_and_a_new_job_over_a_pipe():
    example = runpy.run_path(ROOT / "examples" / "live_day.py")
    day = example["play_over_a_pipe"](example["SMALL_DAY"], ["--seconds", "0.02"])
    assert (day.done.keys(), day.false, day.stuck) == ({"pump", "gate", "mast", "leak"}, [], [])


@pytest.mark.parametrize("seed", [3, 19])
def test_lines_and_answers_fit_the_published_schema(seed):
    lines, answers = (
        jsonschema.Draft202012Validator(SCHEMA | {"$ref": f"#/$defs/{name}"}) for name in ("Line", "Reply")
    )

    def validate(line, answer):
        lines.validate(line)
        answers.validate(answer)

    assert json_schema() == SCHEMA
    assert muster.simulate(unruly_day(seed), iterations=10, every=60, watch=validate).done


NEW = {"name": "n", "position": [1, 1], "duration": 5}


@pytest.mark.parametrize(
    "event",
    [
        {"event": "added", "task": NEW | {"windows": [["9:00", "10:00"]], "durations": {"ann": "5 min"}}},
        {"event": "added", "task": NEW | {"windows": "9:00-10:00", "after": "n1", "allowed": "ann", "due": None}},
        {"event": "added", "task": {"name": 7, "position": [1, 1], "durations": "ann=5 min"}},
        {"event": "added", "robot": {"name": "cat", "position": [0, 0], "speed": 1, "battery": "45 min"}},
        {"event": "added", "robot": {"name": "cat", "position": [0, 0], "speed": 1, "breaks": ["tea 10:00-10:15"]}},
        {"event": "Started", "task": "n1", "robots": "ann", "until": "9:30", "id": 17},
        {"event": "edited", "task": "n1", "latest_start": "11:00", "prize": None},
        {"event": "edited", "task": {"name": "n1", "position": [3, 3]}},
        {"event": "at", "robot": "ann", "goods": []},
    ],
)
def test_the_schema_accepts_what_the_program_does(event):
    line = {"time": "8:10", "events": [event]}
    assert "rejected" not in muster.LiveDay(DAY, iterations=5).answer(line)
    jsonschema.validate(line, SCHEMA)


@pytest.mark.parametrize(
    "event", [{"event": "begun", "task": "n1"}, {"event": "out", "robots_": "ann"}, {"task": "n1"}]
)
def test_the_schema_refuses_what_the_program_does(event):
    assert "rejected" in muster.LiveDay(DAY, iterations=5).update("8:10", [event])
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid({"events": [event]})


def random_live_day(seed, hard=False):
    random = np.random.default_rng(seed)
    robots = [van(f"r{n}", skills={"ab"[n % 2]: 1}, outages=[[20 + 9 * n, 45 + 9 * n]][: n % 2]) for n in range(4)]
    tasks = [
        job(f"t{n}", int(random.integers(-9, 10)), 8, needs=[{"a": 1}, {"a": 2}, {"a": 1, "b": 2}][n % 3])
        | {"takes": random.uniform(2, 20), "known_at": int(random.integers(0, 3)) * 15}
        | ({"prize": 80, "latest_start": 70} if hard and n % 2 else {})
        for n in range(8)
    ]
    return {"world": "schedule", "robots": robots, "tasks": tasks}


@pytest.mark.parametrize("method", ["replan", "dispatch", "pretrained"])
@pytest.mark.parametrize("seed", range(3))
def test_no_team_waits_for_ever(seed, method):
    assert len(muster.simulate(random_live_day(seed), method=method, seconds=BRIEFLY).done) == 8


def test_a_killed_dispatcher_has_lost_no_event_that_it_answered(tmp_path):
    log = tmp_path / "log.jsonl"
    command = [*MUSTER, "dispatch", "--scenario", DAY, "--log", log, "--seconds", "0.01"]
    lines = ["no JSON", json.dumps({"time": "8:10", "events": [{"event": "started", "task": "n1", "robots": ["ann"]}]})]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(*lines, sep="\n", file=process.stdin, flush=True)
        assert "error" in json.loads(process.stdout.readline())
        assert json.loads(process.stdout.readline())["time"] == 490
        with pytest.raises(muster.InputError, match="in use"):
            muster.LiveDay(DAY, log=log)
        process.send_signal(signal.SIGKILL)
    log.write_text(log.read_text() + '{"time":500.0,"event":"fini')
    with muster.LiveDay(DAY, seconds=BRIEFLY, log=log) as live:
        assert live.update("8:30")["next"]["ann"]["leave"] >= 550
        live.update("9:00", [{"event": "finished", "task": "n1"}])
    assert [json.loads(line)["event"] for line in log.read_text().splitlines()] == ["started", "finished"]


@pytest.mark.parametrize(
    "bad",
    [
        {"event": "started", "task": "n2", "robots": ["bob", "ann"]},
        {"event": "finished", "task": "nothing"},
        {"event": "at", "robot": "ann", "position": "nowhere"},
        {"event": "at", "robot": "bob", "position": [float("nan"), 0]},
        {"event": "added", "task": {"name": "n2", "position": [1, 1], "duration": 5}},
        {"event": "added", "task": {"name": "x", "duration": 5}},
        {"event": "added", "task": {"name": "x", "position": [1, 1], "duration": 5, "after": ["y"]}},
        {"event": "out", "robot": "bob", "time": "11:00"},
        "started",
    ],
)
def test_a_bad_event_changes_nothing_and_the_rest_of_its_line_counts(bad):
    good = [{"event": "started", "task": "n1", "robots": ["ann"], "time": "8:10"}, {"event": "cancelled", "task": "e3"}]
    with_it, without = (muster.LiveDay(DAY, seconds=BRIEFLY) for _ in range(2))
    answer = with_it.update("8:20", [good[0], bad, good[1]])
    assert "rejected" not in without.update("8:20", good)
    assert [each["index"] for each in answer["rejected"]] == [1]
    assert state_of(with_it) == state_of(without)


def test_events_that_come_late_or_twice_give_the_same_state():
    events = [
        {"time": 490, "event": "started", "task": "n1", "robots": ["ann"]},
        {"time": 540, "event": "finished", "task": "n1", "robots": ["ann"]},
        {"time": 545, "event": "at", "robot": "ann", "position": [0, 12]},
    ]
    in_order, muddled = (muster.LiveDay(DAY, seconds=BRIEFLY) for _ in range(2))
    in_order.update(550, events)
    for event in [*events[::-1], *events]:
        assert "rejected" not in muddled.update(550, [event])
    assert state_of(muddled) == state_of(in_order)
    assert muddled.snapshot().robots["ann"].position == (0, 12)


def test_a_robot_is_told_its_break_and_then_sent_home_before_its_shift_ends():
    robots = [van(available_until=100, breaks=[{"name": "tea", "duration": 10, "release": 20, "latest_start": 30}])]
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": robots, "tasks": [job("a", 10, 15)]}
    live = muster.LiveDay(day, seconds=BRIEFLY)
    assert live.update(0)["next"]["van"] == {"task": "a", "position": [10, 0], "leave": 0, "start": 10}
    assert live.update(10, [{"event": "started", "task": "a"}])["next"]["van"]["break"] == "tea"
    home = live.update(40, [{"event": "finished", "task": "a", "time": 25}])["next"]["van"]
    assert home == {"home": True, "position": [0, 0], "leave": 90, "start": 100}
    assert live.update(100)["next"] == {"van": None}


def test_it_does_first_what_a_delay_could_lose():
    """The cheapest plan starts the appointment at its last moment."""
    tasks = [job("any-time", 5, 40, prize=100), job("appointment", 10, 5, prize=100, latest_start=50)]
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": [van(returns=False)], "tasks": tasks}
    assert muster.plan(day, iterations=100).task_names()["van"] == ["any-time", "appointment"]
    assert muster.LiveDay(day, seconds=0.05).update(0)["next"]["van"]["task"] == "appointment"


@pytest.mark.parametrize("seed", range(4))
def test_a_policy_sees_on_a_live_day_what_it_saw_in_the_simulator(seed):
    """The simulator's day is told to the dispatcher, with a line at each event and each moment of decision."""
    [day] = muster.generate("schedule", family="live-day", env={"robots": 6, "tasks": 30}, count=1, seed=seed)
    seen = {}

    def watched(world, turn):
        observation, now = turn.observation, world.tables.episodes["now"][0]
        rows = sorted(observation.tasks[0, observation.legal[0]].round(3).tolist())
        views = observation.ego[0], observation.others[0].ravel(), np.ravel(rows)
        seen.setdefault(now, []).append(np.concatenate([turn.robot, *views]))
        return DISPATCH.act(world, turn)

    rule = Rule("watched", watched, DISPATCH.groups)
    log, simulated = muster.plan(day, rule).events, dict(seen)
    seen.clear()
    live, since = muster.LiveDay(day, method=rule), 0
    starts = {event.time for event in log if event.event == "started"}  # which may follow from that moment's choices
    news = {event.time for event in log} | {task.known_at for task in day.tasks}
    for now in sorted(news | simulated.keys()):
        seen.clear()
        live.update(now, [event for event in log if since < event.time <= now and event.event != "at"])
        if now not in starts:
            for live_view, view in zip(seen.get(now, ()), simulated.get(now, ()), strict=True):
                np.testing.assert_allclose(live_view, view, atol=2e-3)
        since = now


@pytest.mark.parametrize("method", ["replan", "dispatch", "pretrained"])
def test_a_fleet_that_has_no_news_is_still_told_when_to_set_off(method):
    tasks = [job("booked", 10, 30, release=900, latest_start=1000, prize=500)]
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": [van(available_from=400)], "tasks": tasks}
    stop = muster.LiveDay(day, method=method, seconds=BRIEFLY).update(0)["next"]["van"]
    assert stop["task"] == "booked"
    assert 400 <= stop["leave"] <= 990


@pytest.mark.parametrize("method", ["replan", "pretrained"])
def test_the_future_that_a_scenario_hides_comes_in_at_its_time(method):
    tasks = [job("leak", 10, 30, known_at=50, takes=500)]
    live = muster.LiveDay({"world": "schedule", "robots": [van()], "tasks": tasks}, method=method, seconds=BRIEFLY)
    assert live.update(49)["next"] == {"van": None}
    assert live.update(50)["next"]["van"]["task"] == "leak"


def test_a_policy_that_is_restarted_goes_on_as_it_would_have(tmp_path):
    day = random_live_day(0, hard=True)
    scenario = as_known_at_first(muster.load_scenario(day))
    unbroken = muster.LiveDay(scenario, method="dispatch")

    def ask(line):
        with muster.LiveDay(scenario, method="dispatch", log=tmp_path / "log.jsonl") as live:
            answer = live.answer(line)
        assert answer == unbroken.answer(line)
        return answer

    assert muster.simulate(day, dispatcher=ask, every=100).done


def test_a_rule_refuses_a_day_that_it_cannot_honour():
    with pytest.raises(muster.InputError, match=r"dispatch cannot honour `robots\.range`"):
        muster.LiveDay({"world": "schedule", "robots": [van(range=9)], "tasks": [job("a", 1)]}, method="dispatch")


def test_a_short_duty_does_not_make_a_crew_come_at_the_last_moment_of_a_window():
    tasks = [
        {"name": "early", "position": [10, 0], "duration": 20, "release": 50, "latest_start": 100},
        {"name": "late", "position": [10, 5], "duration": 20, "release": 300},
    ]
    robots = [{"name": "van", "position": [0, 0], "speed": 1}]
    day = {"world": "schedule", "objective": {"duty": 1}, "robots": robots, "tasks": tasks}
    assert muster.plan(day, iterations=20).starts()["early"] == pytest.approx(100)
    assert 50 < muster.LiveDay(day, iterations=20).update(0)["next"]["van"]["leave"] < 85  # the way takes 10
