"""What a new user waits for, and what portable code costs. Run it with nothing else running.

python benchmarks/first_use.py WHEEL      # as `python -m build --wheel` has made it
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from llvmlite import binding

ROOT = Path(__file__).parents[1]
FACTORY = ROOT / "examples" / "factory" / "scenario.yaml"
COMMANDS = {
    "plan": ["plan", FACTORY],
    "dispatch": ["dispatch", "--scenario", FACTORY],
    "train": ["train", "--world", "delivery", "--updates", 1, "--output", "run", "--force"],
}
SEARCH = """
import muster, time
[day] = muster.generate("schedule", family="field-day", count=1, env={"tasks": 400})
def seconds():
    began = time.process_time()
    muster.plan(day, iterations=100_000, chains=1)
    return time.process_time() - began
print(min(seconds() for _ in range(4)))
"""


def run(folder, *arguments, **variables):
    """With the package that is installed in that folder, and an empty cache of its own."""
    variables |= {"PYTHONPATH": f"{folder}/site", "NUMBA_CACHE_DIR": f"{folder}/cache"}
    line, command = json.dumps({"time": 400}), [sys.executable, *map(str, arguments)]
    settings = {"input": line, "text": True, "capture_output": True, "check": True}
    return subprocess.run(command, cwd=folder, env=os.environ | variables, **settings).stdout


def seconds_for(folder, arguments):
    began = time.perf_counter()
    run(folder, "-m", "muster", *arguments)
    return time.perf_counter() - began


def main(wheel):
    with tempfile.TemporaryDirectory() as folder:
        run(folder, "-m", "pip", "install", "--no-deps", "--target", "site", Path(wheel).absolute())
        for name, arguments in COMMANDS.items():
            first, second = seconds_for(folder, arguments), seconds_for(folder, arguments)
            print(f"{name}: {first:.1f} s at first, and then {second:.1f} s", flush=True)
        portable = float(run(folder, "-c", SEARCH))
        native = float(run(folder, "-c", SEARCH, NUMBA_CPU_NAME=binding.get_host_cpu_name()))
        print(
            f"a search: {portable:.2f} s as built, and {native:.2f} s for this processor, {portable / native - 1:+.1%}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
