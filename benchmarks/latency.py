"""How long a user waits: for two commands, once compiled, and for the dispatcher on one core."""

import statistics
import subprocess
import sys
import tempfile
import time

import muster


def median_seconds(action, repeats):
    action()  # compiles
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def time_command(line):
    command = [sys.executable, "-m", "muster", *line.split()]
    print(f"{median_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 3):.2f} s  muster {line}")


def time_dispatcher():
    [scenario] = muster.generate("delivery", count=1, env={"robots": 100, "tasks": 200})
    shared = {"name", "position", "speed", "capacity", "skills", "amount", "needs"}
    state = muster.FleetState(
        time=0,
        robots=[muster.RobotState(**each.model_dump(include=shared), load=each.capacity) for each in scenario.robots],
        tasks=[muster.TaskState(**each.model_dump(include=shared)) for each in scenario.tasks],
        depots=[muster.DepotState(**each.model_dump()) for each in scenario.depots],
    )
    dispatcher = muster.Dispatcher()
    for robot, target in zip(state.robots, dispatcher.decide(state).values()):
        robot.target = target
    seconds = median_seconds(lambda: dispatcher.decide(state, [state.robots[0].name]), 200)
    print(f"{1000 * seconds:.2f} ms  the dispatcher, for one robot of 100 among 200 tasks")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        [small] = muster.generate("schedule", count=1, output=folder)
        time_command(f"plan {folder}/{small.name}.json --seconds 0.1")
        time_command(f"evaluate dispatch --world delivery --output {folder}/out --force")
    time_dispatcher()
