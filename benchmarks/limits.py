"""`muster plan` at the largest sizes, and how soon each command ends after a signal. Once compiled.

python benchmarks/limits.py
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

MUSTER = [sys.executable, "-m", "muster"]
SECONDS_BEFORE_THE_SIGNAL = 12


def write_scenario(path, robots, tasks, matrix=False):
    random = np.random.default_rng(0)
    points = random.uniform(0, 100, (robots + tasks, 2)).round(2)
    entries = [{"name": f"p{number}", "position": point} for number, point in enumerate(points.tolist())]
    for number, robot in enumerate(entries[:robots]):
        robot |= {"speed": 1, "skills": {"abcde"[number % 5]: 1}}
    for task in entries[robots:]:
        task |= {"duration": random.uniform(1, 30), "needs": dict.fromkeys(random.choice(list("abcde"), 2), 1)}
    scenario = {"world": "schedule", "robots": entries[:robots], "tasks": entries[robots:]}
    if matrix:
        names, distances = [entry["name"] for entry in entries], np.abs(points[:, None] - points).sum(2).round(1)
        rows = (",".join([name, *map(str, row)]) for name, row in zip(names, distances.tolist()))
        path.with_suffix(".csv").write_text("\n".join([",".join(["", *names]), *rows]))
        scenario["distances"] = path.with_suffix(".csv").name
    path.write_text(json.dumps(scenario))


def start(line):
    return subprocess.Popen([*MUSTER, *line.split()], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def time_command(line):
    began = time.perf_counter()
    _, status, usage = os.wait4(start(line).pid, 0)
    print(f"{time.perf_counter() - began:5.1f} s  {usage.ru_maxrss / 1024:4.0f} MB  status {status}  muster {line}")


def time_signal(line, sent):
    process = start(line)
    time.sleep(SECONDS_BEFORE_THE_SIGNAL)
    process.send_signal(sent)
    began, status = time.perf_counter(), process.wait()
    print(f"{time.perf_counter() - began:5.2f} s after {sent.name}  status {status}  muster {line}")


def main():
    # A shell starts a background job deaf to Ctrl-C, and its commands would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    write_scenario(Path("small.json"), 10, 160)
    write_scenario(Path("largest.json"), 2000, 10_000)
    write_scenario(Path("matrix.json"), 100, 2400, matrix=True)
    start("plan small.json").wait()
    for name in ("largest", "matrix"):
        time_command(f"plan {name}.json --seconds 1 --output {name}-plan.json")
    time_command("plan small.json --method exact --seconds 1")
    time_signal("plan largest.json --seconds 600", signal.SIGINT)
    time_signal("plan small.json --method exact", signal.SIGTERM)
    time_signal("evaluate search --scenarios small.json --seconds 600", signal.SIGTERM)
    time_signal("evaluate pretrained --world delivery --env.robots 200 --env.tasks 400", signal.SIGINT)
    time_signal("train --world delivery --output run", signal.SIGTERM)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
