"""The delivery world's methods at 10 and 100 times the standard size, and on small hand-made cases.

python benchmarks/deliveries.py large   # time and memory of `muster plan`, once compiled
python benchmarks/deliveries.py cases
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import muster

CASES = Path(__file__).parents[1] / "tests" / "cases" / "delivery"
RUNS = {10: ["dispatch", "pretrained", "search --seconds 20"], 100: ["dispatch", "search --seconds 20"]}


def large():
    with tempfile.TemporaryDirectory() as folder:
        for times, methods in RUNS.items():
            sizes, place = {"robots": 8 * times, "tasks": 16 * times}, Path(folder, str(times))
            [scenario] = muster.generate("delivery", count=1, env=sizes, output=place)
            for method in methods:
                line = f"plan {place / scenario.name}.json --output {folder}/plan.json --force --method {method}"
                began = time.perf_counter()
                process = subprocess.Popen([sys.executable, "-m", "muster", *line.split()], stdout=subprocess.DEVNULL)
                usage, plan = os.wait4(process.pid, 0)[2], json.loads(Path(folder, "plan.json").read_text())
                took = f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"
                found = f"makespan {plan['makespan']}, {len(plan['decisions']):,} decisions"
                print(f"{times} times, {method}: {found}, {took}", flush=True)


def cases():
    for path in sorted(CASES.glob("*.yaml")):
        plans = [muster.plan(path, method) for method in ("search", "lookahead", "pretrained", "dispatch", "nearest")]
        print(path.stem, *(f"{plan.method} {plan.makespan} ({plan.travel_dist:.0f})" for plan in plans), sep="  ")


if __name__ == "__main__":
    {"large": large, "cases": cases}[sys.argv[1]]()
