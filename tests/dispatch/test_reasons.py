"""Take away the cause that a reason names, and the task fits, or the reason changes."""

import copy
import re

import pytest
from helpers import CASES, job, van
from unruly import unruly_day

import muster

LIVE = CASES / "live"


def test_reasons_name_the_outage_the_flat_battery_and_the_ride(answers):
    assert answers("false-reasons/day.yaml", "false-reasons/lines.jsonl")[-1]["unassigned"] == {
        "p": "its goods are on board of 'r', but 'r' is out until further notice",
        "x": "'r' is out until further notice",
    }
    flat = answers("false-reasons/flat.yaml", "false-reasons/flat.jsonl")[-1]
    assert flat["unassigned"] == {"b": "the battery of 'r' is too flat to reach a charger"}
    reasons = muster.plan(LIVE / "false-reasons" / "ride.yaml", iterations=50).unassigned
    assert all("the ride from 'g' takes 10, longer than its `max` of 8" in reason for reason in reasons.values())


def of_each(table, **fields):
    def lift(day, log, task):
        for entry in day[table]:
            entry.update(fields)

    return lift


def without_longest_lags(day, log, task):
    for lag in (lag for each in day["tasks"] for lag in each["after"] if isinstance(lag, dict)):
        lag["max"] = None


def with_room(day, log, task):
    for robot in (robot for robot in day["robots"] if robot.get("capacity")):
        robot["capacity"] = 99


def without_readings(day, log, task):
    log[:] = [event for event in log if "charge" not in event]
    of_each("robots", battery=None)(day, log, task)


def alone(day, log, task):
    """But for the tasks that it is tied to."""
    kept = {task}
    for each in day["tasks"] * len(day["tasks"]):
        ties = {
            each.get("same_team_as"),
            each.get("delivers"),
            *(lag if isinstance(lag, str) else lag["task"] for lag in each["after"]),
        }
        kept |= (ties - {None}) | {each["name"]} if each["name"] in kept or each.get("delivers") in kept else set()
    day["tasks"] = [each for each in day["tasks"] if each["name"] in kept]


# The first words that fit say what is taken away.
CAUSES = {
    r"^[^(]*is out until": lambda day, log, task: log.__setitem__(
        slice(None), [each for each in log if each["event"] != "out"]
    ),
    r"`prize`": of_each("tasks", prize=1e6),
    r"^other work": alone,
    r"^[^(]*(battery|charge in time)": without_readings,
    r"`max`": without_longest_lags,
    r"range": of_each("robots", range=None),
    r"max_duty": of_each("robots", max_duty=None),
    r"break": of_each("robots", breaks=()),
    r"has to start|had to start|widen its window": of_each("tasks", latest_start=None, windows=()),
    r"available_until|max_overtime|shift": of_each("robots", available_until=None, max_overtime=0, shifts=()),
    r"room for its goods|carry its": with_room,
    r"`allowed`|pinned": of_each("tasks", allowed=(), barred=(), robots=(), same_team_as=None),
    r"which is left out": of_each("tasks", after=(), same_team_as=None, delivers=None),
}


def harsh_day(seed):
    day = unruly_day(seed, share=0.45).model_dump()
    for number, robot in enumerate(day["robots"]):
        robot |= {"range": 45} if "range" in robot else {}
        robot |= {"available_until": 130} if robot.get("available_until") else {}
        robot |= (
            {"battery": robot["battery"] | {"capacity": 70, "charge": 70, "reserve": 10}}
            if "battery" in robot and number
            else {}
        )
    for task in day["tasks"]:
        task |= {
            "known_at": 0,
            "after": [lag | {"max": 8} if isinstance(lag, dict) and lag["max"] else lag for lag in task["after"]],
        }
    log = [{"time": 0, "event": "out", "robot": "r0"}] if seed % 2 else []
    return day, [*log, {"time": 60, "event": "at", "robot": "r1", "charge": "15%" if seed % 3 else "90%"}]


def reasons_on(day, log):
    plan = muster.plan(day, events=log or None, now=60 if log else None, iterations=150, chains=1, threads=1)
    return {task: reason.partition(". It would")[0] for task, reason in plan.unassigned.items()}


@pytest.mark.parametrize("seed", range(30))
def test_without_the_cause_the_task_fits_or_the_reason_changes(seed):
    day, log = harsh_day(seed)
    for task, reason in reasons_on(day, log).items():
        lift = next((lift for words, lift in CAUSES.items() if re.search(words, reason)), None)
        assert lift, reason
        eased, shorter = copy.deepcopy(day), list(log)
        lift(eased, shorter, task)
        shorter.append({"time": 60, "event": "back", "robot": "r1"})
        assert reasons_on(eased, shorter).get(task) != reason


def test_a_task_that_waits_for_another_does_not_blame_a_robot_that_is_out():
    tasks = [job("early", 50, latest_start=5), job("then", 1, after=["early"])]
    live = muster.LiveDay({"world": "schedule", "robots": [van("a"), van("b")], "tasks": tasks}, iterations=20)
    reasons = live.update(0, [{"event": "out", "robot": "b"}])["unassigned"]
    assert reasons["then"] == "it comes after 'early', which is left out"
