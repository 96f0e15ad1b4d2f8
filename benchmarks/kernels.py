"""Each world's speed on one core, with observations and restarts, and how it grows with size.

python benchmarks/kernels.py [WORLD...]
"""

import sys
import time

import muster

SECONDS = 3
# World, batch, the rule that plays, and settings. The rule's own time is not counted.
CASES = [
    ("delivery", 256, "dispatch", {}),
    ("delivery", 32, "dispatch", {"env": {"robots": 80, "tasks": 160}}),
    ("schedule", 256, "dispatch", {}),
    ("schedule", 32, "dispatch", {"family": "sa-bt-150-5-200"}),
]


def measure(name, batch, method, settings):
    world = muster.make_world(name, batch=batch, **settings)
    [rule] = [rule for rule in world.rules if rule.name == method]
    turn = world.reset(restart=True)
    for _ in range(300):  # compiles, and gets past the start, where every robot is due
        turn = world.step(rule.act(world, turn))
    decisions = steps = spent = 0
    while spent < SECONDS:
        actions, began = rule.act(world, turn), time.perf_counter()
        turn = world.step(actions)
        spent += time.perf_counter() - began
        decisions, steps = decisions + len(actions), steps + turn.elapsed.sum()
    kilobytes = sum(table.nbytes for table in (*world.tables, *turn.observation)) / batch / 1024
    print(
        f"{name} {settings or 'default'}, {method}: {decisions / spent:,.0f} decisions/s "
        f"({1e6 * spent / decisions:.2f} us each), {steps / spent:,.0f} steps/s, {kilobytes:,.0f} kB an episode"
    )


if __name__ == "__main__":
    for case in CASES:
        if case[0] in (sys.argv[1:] or case):
            measure(*case)
