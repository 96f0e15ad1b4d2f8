"""The planner beside an earlier release, with every plan passed by the checker. Run it with nothing else running.

mkdir release && git archive 61c94e0 src | tar -x -C release
MUSTER_DATA=... python benchmarks/planner.py release/src idle|published|iterations|large|first-plan|overrun

`idle`, `published` and `iterations` give each side a core. The others take turns on all cores.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from idle_rules import IDLE_RULES, without_and_with
from llvmlite import binding

import muster

OWN = Path(__file__).parents[1] / "src"
A_DAY = OWN.parent / "data" / "schedule" / "days" / "teams-100-1.json"
A_SHIFT = OWN.parent / "examples" / "factory" / "scenario.yaml"
SECONDS = {"ral": 1, "medium": 2, "large": 10, "home-care": 8, "charging": 5, "windows": 10}


def files_of(name):
    return sorted(Path(os.environ["MUSTER_DATA"], "schedule", name).glob("*.json"))


def field_day(tasks):
    return muster.generate("schedule", family="field-day", count=1, env={"tasks": tasks})[0]


def idle():
    """The mean and the largest change in cost by a rule that binds nothing."""
    for name, step, iterations in (("medium", 4, 2000), ("large", 6, 300)):
        scenarios = [muster.load_scenario(path) for path in files_of(name)[::step]]
        for rule in IDLE_RULES:
            pairs = [without_and_with(scenario, rule) for scenario in scenarios]
            costs = np.array([[muster.plan(each, iterations=iterations, chains=1).cost for each in p] for p in pairs])
            changes = costs[:, 1] / costs[:, 0] - 1
            yield f"{name}, {rule}: {changes.mean():+.2%}, at most {np.abs(changes).max():.2%}"


def published():
    """Geometric means, so that each instance weighs alike."""
    for name, seconds in SECONDS.items():
        costs = [muster.plan(path, seconds=seconds, threads=1).cost for path in files_of(name)]
        yield f"{name}, {seconds} s: {np.exp(np.log(costs).mean()):.3f}"


def iterations():
    """Over the second half of a search, when the first plan is long done."""
    for tasks in (100, 400, 1200, 4000):
        seen = []
        muster.plan(field_day(tasks), seconds=6, threads=1, stop=seen.append)
        middle = next(progress for progress in seen if progress.seconds > 3)
        last = max(seen, key=lambda progress: progress.iterations)  # the work after the search counts from 0 again
        each = (last.seconds - middle.seconds) / (last.iterations - middle.iterations)
        yield f"{tasks} tasks: {1e6 * each:.0f} microseconds an iteration"


def large():
    day = field_day(4000)
    for seconds in (10, 60):
        yield f"4,000 tasks, {seconds} s: {muster.plan(day, seconds=seconds).cost:.0f}"


def seconds_for(*arguments, **environment):
    began, command = time.perf_counter(), [sys.executable, "-m", "muster", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - began


def first_plan():
    """To name a processor makes Muster pass over the kernels that were built with it."""
    for name, day in (("a working day", A_DAY), ("a factory's shift", A_SHIFT)):
        with tempfile.TemporaryDirectory() as empty:
            seconds = seconds_for("plan", day, NUMBA_CACHE_DIR=empty, NUMBA_CPU_NAME=binding.get_host_cpu_name())
            yield f"a first plan of {name}: {seconds:.1f} s"


def overrun():
    with tempfile.TemporaryDirectory() as folder:
        [day] = muster.generate("schedule", family="field-day", count=1, env={"tasks": 10_000}, output=folder)
        scenario, plan = Path(folder, f"{day.name}.json"), Path(folder, "plan.json")
        beyond = seconds_for("plan", scenario, "--seconds", 5, "--output", plan) - 5
        checking = seconds_for("check", scenario, plan)
        yield f"10,000 tasks: {beyond:.1f} s beyond a budget of 5, and {checking:.1f} s for `check`"


SIDE_BY_SIDE = {"idle": idle, "published": published, "iterations": iterations}
IN_TURN = {"large": large, "first-plan": first_plan, "overrun": overrun}


def measure(side, name):
    if name != "first-plan":
        muster.plan(A_DAY, iterations=1)  # loads the kernels
    for line in (SIDE_BY_SIDE | IN_TURN)[name]():
        print(f"{side:>7}: {line}", flush=True)


def main(release, name):
    processes = []
    for side, source in (("release", release), ("now", OWN)):
        code = f"import planner; planner.measure({side!r}, {name!r})"
        paths = os.pathsep.join([str(Path(source).absolute()), str(Path(__file__).parent)])
        processes.append(subprocess.Popen([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": paths}))
        if name in IN_TURN:
            processes[-1].wait()
    sys.exit(max(process.wait() for process in processes))


if __name__ == "__main__":
    main(*sys.argv[1:])
