"""Rehearses a day over the stdin and stdout of `muster dispatch`, and tells what happens.

python examples/live_day.py [DAY.json] [flags of muster dispatch]

The fleet is that of `muster.simulate`. A program that drives real robots has the same `ask`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import muster

SMALL_DAY = {
    "world": "schedule",
    "objective": {"travel": 1},
    "robots": [
        {"name": "ann", "position": [0, 0], "speed": 1, "available_from": 480},
        {"name": "bob", "position": [0, 0], "speed": 1, "available_from": 480, "outages": [[520, 600]]},
    ],
    "tasks": [
        {"name": "pump", "position": [10, 0], "duration": 60, "takes": 95, "latest_start": 500, "prize": 200},
        {"name": "gate", "position": [0, 15], "duration": 45, "latest_start": 640, "prize": 200},
        {"name": "mast", "position": [20, 5], "duration": 30, "team_size": 2, "prize": 300},
        {"name": "leak", "position": [12, 4], "duration": 20, "known_at": 550, "latest_start": 620, "prize": 200},
    ],
}


def play_over_a_pipe(day, flags=(), watch=None):
    """The dispatcher gets only the tasks that are known in the morning. The fleet tells it the rest."""
    with tempfile.TemporaryDirectory() as folder:
        morning = Path(folder, "day.json")
        morning.write_text(json.dumps(day | {"tasks": [task for task in day["tasks"] if not task.get("known_at")]}))
        command = [sys.executable, "-m", "muster", "dispatch", "--scenario", morning, *flags]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as dispatcher:

            def ask(line):
                print(json.dumps(line), file=dispatcher.stdin, flush=True)
                return json.loads(dispatcher.stdout.readline())

            return muster.simulate(day, dispatcher=ask, watch=watch)


def narrate(line, answer):
    def subject(event):
        return event.get("robot") or (event["task"]["name"] if event["event"] == "added" else event["task"])

    news = ", ".join(f"{subject(event)} {event['event']}" for event in line["events"] if event["event"] != "at")
    orders = ", ".join(f"{name} to {stop['task']}" for name, stop in answer["next"].items() if stop and "task" in stop)
    if news:
        print(f"{int(line['time']) // 60:02}:{int(line['time']) % 60:02}  {news:32} {orders}")


if __name__ == "__main__":
    has_a_file = len(sys.argv) > 1 and not sys.argv[1].startswith("-")
    given = json.loads(Path(sys.argv[1]).read_text()) if has_a_file else SMALL_DAY
    played = play_over_a_pipe(given, sys.argv[1 + has_a_file :], narrate)
    print(f"{len(played.done)} of {len(given['tasks'])} tasks done, at a cost of {played.metrics['cost']:.1f}")
