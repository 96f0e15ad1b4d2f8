"""Records what a release stores of days that are under way: `python record_days.py FOLDER`.

Run it with that release installed. It uses only the public API, and `test_released_days.py` reads what it writes.
"""

import inspect
import json
import os
import shutil
import sys
from pathlib import Path

import openpyxl

import muster

BRIEF = {"threads": 1, "updates": 2, "network.width": 8, "network.critic_width": 8, "validation.episodes": 2}
BRIEF |= {"mappo.episodes": 4, "mappo.turns": 8, "mappo.minibatches": 2, "validation.times": 1}
SMALL_DAYS = {"family": "live-day", "env.robots": 5, "env.tasks": 16, "env.varied_share": 0.7}
BATTERY = {"capacity": 100, "reserve": 5, "per_distance": 1}
TEA = {"name": "tea", "duration": 10, "release": 60, "latest_start": 90}
YARD = {
    "world": "schedule",
    "objective": {"travel": 1},
    "chargers": [{"name": "bay", "position": [0, 0], "rate": 5, "plugs": 1}],
    "depots": [{"name": "store", "position": [0, 10], "duration": 2}],
    "robots": [
        {"name": "cart", "position": [0, 0], "speed": 1, "capacity": 3, "battery": BATTERY, "breaks": [TEA]},
        {"name": "van", "position": [5, 0], "speed": 1, "capacity": 3, "battery": BATTERY},
    ],
    "tasks": [
        {"name": "get", "position": [30, 0], "duration": 5, "pickup": 2, "robots": ["cart"], "latest_start": 30},
        {"name": "put", "position": [-30, 0], "duration": 5, "delivers": "get", "release": 120},
        {"name": "oil", "position": [5, 20], "duration": 5, "delivery": 3, "robots": ["van"], "latest_start": 20},
        {"name": "salt", "position": [0, 40], "duration": 5, "delivery": 3, "robots": ["van"], "release": 150},
        {"name": "gate", "position": [-10, 0], "duration": 5, "release": 200},
    ],
}
LEAK = {"name": "leak", "position": [10, 10], "duration": 8, "release": 210, "prize": 300}
YARD_LOG = [
    {"time": 20, "event": "started", "task": "oil"},
    {"time": 26, "event": "finished", "task": "oil"},
    {"time": 30, "event": "started", "task": "get", "robots": ["cart"]},
    {"time": 36, "event": "finished", "task": "get"},
    {"time": 36, "event": "at", "robot": "cart", "charge": "68%"},
    {"time": 40, "event": "added", "task": LEAK},
    {"time": 45, "event": "cancelled", "task": "gate"},
    {"time": 100, "event": "out", "robot": "van", "until": 115},
]
FIELD_LOG = "scenarios/field-service/events.csv"


def record_plan(name, scenario, **options):
    results = {}
    for suffix in (".json", ".csv", ".xlsx"):
        path = f"plans/{name}{suffix}"
        muster.plan(scenario, output=path, iterations=300, threads=1, **options)
        verdict = muster.check(scenario, path)
        results[path] = {"scenario": scenario, "metrics": dict(verdict.metrics), "warnings": verdict.warnings}
    return results


def record_plans():
    field, factory = "scenarios/field-service/day.yaml", "scenarios/factory/scenario.yaml"
    results = (
        record_plan("morning", field) | record_plan("factory", factory) | record_plan("yard", "scenarios/yard.json")
    )
    results |= record_plan("week", "scenarios/week/scenario.yaml")
    results |= record_plan("later", field, start="plans/morning.json", events=FIELD_LOG)
    results |= record_plan("noon", field, start="plans/later.json", now="12:20")
    results |= record_plan("factory-at-7", factory, start="plans/factory.json", now="7:10")
    results |= record_plan("wednesday", "scenarios/week/scenario.yaml", start="plans/week.json", now="2026-03-04 10:00")
    options = {"start": "plans/yard.json", "events": "logs/yard.jsonl", "now": 110}
    return results | record_plan("yard-at-110", "scenarios/yard.json", **options)


def record_logs():
    Path("logs").mkdir()
    Path("logs/yard.jsonl").write_text("".join(json.dumps(event) + "\n" for event in YARD_LOG))
    book = openpyxl.Workbook()
    for line in Path(FIELD_LOG).read_text().splitlines():
        book.active.append(line.split(","))
    book.save("logs/field-service.xlsx")


def record_journal(name, scenario, lines, **options):
    """Also the answer that a restart gives at the time of the last line."""
    path = f"journals/{name}.jsonl"
    with muster.LiveDay(scenario, log=path, **options) as day:
        for time, events in lines:
            answer = day.update(time, events)
            assert "rejected" not in answer, answer
    kept = {each: Path(each).read_bytes() for each in (path, f"{path}.next")}
    with muster.LiveDay(scenario, log=path, **options) as day:
        answer = day.update()
    for each, content in kept.items():
        Path(each).write_bytes(content)
    Path(f"journals/.{name}.jsonl.lock").unlink(missing_ok=True)
    return {path: {"scenario": scenario, "options": options, "answer": answer}}


def record_journals():
    lines = [(0, []), *((event["time"], [event]) for event in YARD_LOG[:-1]), (62, []), (75, []), (100, YARD_LOG[-1:])]
    results = record_journal("yard", "scenarios/yard.json", lines)
    lines = [("7:00", []), ("7:20", [{"event": "out", "robot": "bucket-1"}]), ("12:10", [])]
    results |= record_journal("field-service", "scenarios/field-service/day.yaml", lines, start="plans/morning.json")
    day = str(min(Path("scenarios/days").glob("*.json")))
    return results | record_journal("policy", day, [(420, []), (450, []), (500, [])], method="runs/days")


def played(method):
    episodes = muster.evaluate(method, scenarios="scenarios/days").results[0].episodes
    return {metric: values.tolist() for metric, values in episodes.items()}


def record_policies(source):
    muster.generate("schedule", count=4, output="scenarios/days", **SMALL_DAYS)
    muster.train(BRIEF | SMALL_DAYS | {"world": "schedule"}, output="runs/days")
    shutil.copy(source / "src" / "muster" / "pretrained" / "schedule-day.safetensors", ".")
    return {name: played(name) for name in ("runs/days", "schedule-day.safetensors")}


def record_played_day():
    scenario = str(min(Path("scenarios/days").glob("*.json")))
    muster.plan(scenario, "pretrained", output="plans/played.json")
    verdict = muster.check(scenario, "plans/played.json")
    return {"plans/played.json": {"scenario": scenario, "metrics": dict(verdict.metrics), "warnings": verdict.warnings}}


def record(source):
    for name in ("field-service", "factory", "week"):
        shutil.copytree(source / "examples" / name, f"scenarios/{name}")
    Path("scenarios/yard.json").write_text(json.dumps(YARD, indent=1) + "\n")
    record_logs()
    results = {"policies": record_policies(source), "plans": record_plans() | record_played_day()}
    results |= {"journals": record_journals(), "arguments": [*inspect.signature(muster.LiveDay).parameters]}
    Path("results.json").write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    root = Path(muster.__file__).resolve().parents[2]
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    record(root)
