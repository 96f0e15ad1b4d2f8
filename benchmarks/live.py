"""The live dispatcher, with a fleet that is simulated outside it. Run it with nothing else running.

python benchmarks/live.py days [FLAGS]      # data/schedule/live through `muster dispatch`, beside the references
python benchmarks/live.py tune haste=0.5    # on drawn days, with less time for a line
python benchmarks/live.py line              # the time and memory of a line
python benchmarks/live.py stable            # what a replan moves
"""

import csv
import json
import resource
import runpy
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import muster
from muster.dispatch.simulated import play_by_orders
from muster.dispatch.deciders.replanner import Replanner
from muster.planning.budget import Budget
from muster.planning.schedule.hedging import Caution
from muster.planning.schedule.rehearsals import rehearse_routes

ROOT = Path(__file__).parents[1]
DATA = ROOT / "data" / "schedule"
FLEET = runpy.run_path(ROOT / "examples" / "live_day.py")
TUNING_DAYS, TUNING_BUDGET = 16, Budget(1, iterations=300, chains=1)


def days(*flags):
    with (DATA / "live-reference.csv").open() as file:
        references = {row.pop("scenario"): row for row in csv.DictReader(file)}

    def cost(name):
        day = json.loads((DATA / "live" / f"{name}.json").read_text())
        return FLEET["play_through_a_process"](day, flags).cost()

    with ThreadPoolExecutor(2) as pool:
        costs = dict(zip(references, pool.map(cost, references)))
    for name, own in costs.items():
        print(f"{name}: {own:.1f}, hasty {references[name]['hasty']}")
    means = {column: np.mean([float(row[column]) for row in references.values()]) for column in references[name]}
    print(
        f"mean {np.mean([*costs.values()]):.1f};", ", ".join(f"{column} {mean:.1f}" for column, mean in means.items())
    )


def tune(*settings):
    caution = Caution(**{name: float(value) for name, value in (each.split("=") for each in settings)})
    rehearse_routes()
    drawn = muster.generate("schedule", family="live-day", count=TUNING_DAYS, split="validation")
    deciders = (Replanner(TUNING_BUDGET, caution=caution, explains=False) for _ in drawn)
    costs = [play_by_orders(day, decider, "replan").metrics["cost"] for day, decider in zip(drawn, deciders)]
    print(f"{caution}: {np.mean(costs):.0f}", np.round(costs).astype(int).tolist())


def line():
    """Most events report positions. One in ten finishes a task, and one adds another."""
    for tasks in (100, 1000):
        [day] = muster.generate("schedule", family="field-day", count=1, env={"tasks": tasks})
        with tempfile.TemporaryDirectory() as folder, muster.LiveDay(day, log=Path(folder, "log.jsonl")) as live:
            for count in (0, 10_000):
                for first in range(0, count, 1000):
                    live.update(
                        first / 100, [each for n in range(first, first + 1000, 10) for each in _ten_events(day, n)]
                    )
                seconds = statistics.median(_time_a_line(live, day, 100 + number) for number in range(15))
                memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                print(
                    f"{tasks} open tasks, after {count:,} events: {1000 * seconds:.0f} ms, {memory:.0f} MB", flush=True
                )


def _ten_events(day, number):
    robot, task = day.robots[number // 10 % len(day.robots)], f"extra-{number}"
    added = {"event": "added", "task": {"name": task, "position": robot.position, "duration": 0}}
    reports = [{"event": "at", "robot": each.name, "position": each.position} for each in day.robots[:8]]
    return [added, {"event": "finished", "task": task, "robots": [robot.name]}, *reports]


def _time_a_line(live, day, now):
    began = time.perf_counter()
    live.update(now, [{"event": "at", "robot": day.robots[0].name, "position": day.robots[0].position}])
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
    {"days": days, "tune": tune, "line": line, "stable": stable}[sys.argv[1]](*sys.argv[2:])
