"""The live dispatcher. Run it with nothing else running.

python benchmarks/live.py days [METHOD]     # data/schedule/live with `muster.simulate`, beside the references
python benchmarks/live.py known             # days with nothing hidden, beside one search of the whole day
python benchmarks/live.py tune haste=0.5    # on validation days, with less time for a line
python benchmarks/live.py line              # the time and memory of a line, and of a restart, as the log grows
python benchmarks/live.py stable            # what a replan moves
"""

import csv
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import muster
from muster.dispatch.deciders.replanner import Replanner
from muster.dispatch.simulated import play_by_orders
from muster.planning.budget import Budget
from muster.planning.schedule.hedging import Caution

DATA = Path(__file__).parents[1] / "data" / "schedule"
TUNING_DAYS, TUNING_BUDGET = 16, Budget(1, iterations=300, chains=1)
NO_READINGS = 1e9  # the references had none


def days(method="replan"):
    with (DATA / "live-reference.csv").open() as file:
        references = {row.pop("scenario"): row for row in csv.DictReader(file)}
    costs = []
    for name, row in references.items():
        costs.append(muster.simulate(DATA / "live" / f"{name}.json", method=method, every=NO_READINGS).metrics["cost"])
        print(f"{name}: {costs[-1]:.1f}, hasty {row['hasty']}", flush=True)
    means = {column: np.mean([float(each[column]) for each in references.values()]) for column in row}
    print(f"mean {np.mean(costs):.1f};", ", ".join(f"{column} {mean:.1f}" for column, mean in means.items()))


def known(count="8"):
    drawn = [_with_nothing_hidden(day) for day in muster.generate("schedule", family="live-day", count=int(count))]
    live, known = ([muster.plan(day, method).cost for day in drawn] for method in ("replan", "search"))
    print(f"replan {np.mean(live):.0f}, search {np.mean(known):.0f}: {np.mean(live) / np.mean(known):.3f}")


def _with_nothing_hidden(day):
    data = day.model_dump(exclude_none=True)
    for entry in (*data["tasks"], *data["robots"]):
        for field in ("known_at", "takes", "outages"):
            entry.pop(field, None)
    return muster.load_scenario(data)


def tune(*settings):
    caution = Caution(**{name: float(value) for name, value in (each.split("=") for each in settings)})
    drawn = muster.generate("schedule", family="live-day", count=TUNING_DAYS, split="validation")
    deciders = (Replanner(TUNING_BUDGET, caution=caution, explains=False) for _ in drawn)
    costs = [play_by_orders(day, decider, "replan").metrics["cost"] for day, decider in zip(drawn, deciders)]
    print(f"{caution}: {np.mean(costs):.0f}", np.round(costs).astype(int).tolist())


def line(tasks="100"):
    """Most events report positions. One in ten finishes a task, and one adds another."""
    [day] = muster.generate("schedule", family="field-day", count=1, env={"tasks": int(tasks)})
    with tempfile.TemporaryDirectory() as folder:
        log, sent = Path(folder, "log.jsonl"), 0
        with muster.LiveDay(day, log=log) as live:
            for count in (0, 10_000, 50_000, 100_000):
                for first in range(sent, count, 1000):
                    live.update(first / 1000, [each for n in range(first, first + 1000, 10) for each in _ten(day, n)])
                sent = count
                seconds = statistics.median(_time_a_line(live, day, (count + n) / 1000) for n in range(15))
                memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                print(f"after {count:,} events: {1000 * seconds:.0f} ms, {memory:.0f} MB", flush=True)
        began = time.perf_counter()
        with muster.LiveDay(day, log=log) as live:
            live.update()
        print(f"a restart, with its first answer: {time.perf_counter() - began:.1f} s")


def _ten(day, number):
    robot, task = day.robots[number // 10 % len(day.robots)], f"extra-{number}"
    added = {"event": "added", "task": {"name": task, "position": robot.position, "duration": 0}}
    reports = [{"event": "at", "robot": each.name, "position": each.position} for each in day.robots[:8]]
    events = [added, {"event": "finished", "task": task, "robots": [robot.name]}, *reports]
    return [event | {"time": max(number - 1000, 0) / 1000} for event in events]


def _time_a_line(live, day, now):
    began = time.perf_counter()
    answer = live.update(now, [{"event": "at", "robot": day.robots[0].name, "position": day.robots[0].position}])
    assert "rejected" not in answer
    return time.perf_counter() - began


def stable():
    """At 11:00 with no news; and in the morning, with one task pinned to another robot that can do it alone."""
    drawn = muster.generate("schedule", family="field-day", count=6)
    for day in [*map(muster.load_scenario, sorted((DATA / "days").glob("teams-100-*"))), *drawn]:
        old = muster.plan(day, seconds=1)
        new = muster.plan(day, start=old, now=660, seconds=1)
        before, after = new.former.starts, new.starts()
        moved = sum(abs(after.get(task, np.inf) - start) > 15 for task, start in before.items())
        pinned, edited = _with_a_pin(day, old)
        teams = muster.plan(edited, start=old, seconds=1).teams()
        others = {task: team for task, team in old.teams().items() if task != pinned}
        changed = sum(set(team) != set(teams.get(task, ())) for task, team in others.items())
        print(
            f"{day.name}: no news moves {moved} of {len(before)} starts;",
            f"a pin changes {changed} of {len(others)} other teams",
            flush=True,
        )


def _with_a_pin(day, plan):
    data, teams = day.model_dump(), plan.teams()
    task = next(task for task in data["tasks"] if task["needs"] == {"line": 1} and task["name"] in teams)
    task["robots"] = [
        next(each.name for each in day.robots if "line" in each.skills and each.name not in teams[task["name"]])
    ]
    return task["name"], data


if __name__ == "__main__":
    {"days": days, "known": known, "tune": tune, "line": line, "stable": stable}[sys.argv[1]](*sys.argv[2:])
