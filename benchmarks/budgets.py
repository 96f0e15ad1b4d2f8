"""Whether `--seconds` holds at the stated limits, with pairs and batteries, beside an earlier release.

python benchmarks/budgets.py release/src    # see planner.py for that source
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

OWN = Path(__file__).parents[1] / "src"
SIZES = ((2000, 200), (10_000, 2000))  # tasks and robots
SECONDS, PATIENCE = 5, 90
SIGNALS_AFTER = (8, 20)  # seconds


def factory(tasks, robots):
    random = np.random.default_rng(0)

    def place():
        return random.integers(0, 200, 2).tolist()

    battery = {"capacity": 100, "charge": 50, "reserve": 10, "per_distance": 0.03, "per_work": 0.3}
    cart = {"speed": 60, "capacity": 3, "available_until": 480, "battery": battery}
    day = {"world": "schedule", "objective": {"travel": 1, "lateness": 10}, "tasks": []}
    day["robots"] = [cart | {"name": f"r{number}", "position": place()} for number in range(robots)]
    day["chargers"] = [{"name": f"c{n}", "position": place(), "rate": 2, "plugs": 2} for n in range(robots // 10)]
    for number in range(tasks // 2):
        release, get = int(random.integers(420)), f"get-{number}"
        day["tasks"].append({"name": get, "position": place(), "duration": 1, "pickup": 1, "release": release})
        put = {"name": f"put-{number}", "position": place(), "duration": 1, "delivers": get, "due": release + 20}
        day["tasks"].append(put)
    return day


def start(source, *arguments):
    command, silent = [sys.executable, "-m", "muster", *map(str, arguments)], subprocess.DEVNULL
    return subprocess.Popen(command, stdout=silent, stderr=silent, env=os.environ | {"PYTHONPATH": str(source)})


def seconds_for(process):
    began = time.perf_counter()
    try:
        process.wait(PATIENCE)
    except subprocess.TimeoutExpired:
        process.kill()
    return time.perf_counter() - began


def left_out(plan):
    return f"{len(json.loads(plan.read_text()).get('unassigned', ()))} left out" if plan.exists() else "no plan"


def measure(source, scenario):
    plan = scenario.with_name("plan.json")
    plan.unlink(missing_ok=True)
    beyond = seconds_for(start(source, "plan", scenario, "--seconds", SECONDS, "--output", plan)) - SECONDS
    checking = f", {seconds_for(start(source, 'check', scenario, plan)):.1f} s for `check`" if plan.exists() else ""
    yield f"{beyond:.1f} s beyond a budget of {SECONDS}{checking}; {left_out(plan)}"
    for wait in SIGNALS_AFTER:
        plan.unlink(missing_ok=True)
        process = start(source, "plan", scenario, "--seconds", 600, "--output", plan)
        time.sleep(wait)
        process.send_signal(signal.SIGINT)
        yield f"{seconds_for(process):.1f} s after a signal at {wait} s; {left_out(plan)}"


def main(release):
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "day.json")
        for side, source in (("now", OWN), ("release", Path(release).absolute())):
            scenario.write_text(json.dumps(factory(20, 10)))
            start(source, "plan", scenario).wait()  # compiles
            for tasks, robots in SIZES:
                scenario.write_text(json.dumps(factory(tasks, robots)))
                for line in measure(source, scenario):
                    print(f"{side}, {tasks:,} tasks: {line}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
