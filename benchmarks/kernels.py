"""Each world's speed on one core, with observations and restarts, and how it grows with size.

python benchmarks/kernels.py [WORLD...]

The baseline is the plain-Python checker, which replays one such episode and computes no observations.
"""

import sys
import time

import muster

SECONDS = 2
# World, batch, the rule that plays, and settings. Of the rules' own time, only PCFA's is counted.
CASES = [
    ("delivery", 1024, "dispatch", {}),
    ("delivery", 32, "dispatch", {"env": {"robots": 80, "tasks": 160}}),
    ("schedule", 512, "dispatch", {}),
    ("schedule", 32, "dispatch", {"family": "sa-bt-150-5-200"}),
    ("schedule", 256, "dispatch", {"family": "live-day"}),
    ("schedule", 32, "dispatch", {"family": "live-day", "env": {"robots": 40}}),
    ("grid", 16, "nearest", {"policy": "unet"}),
    ("grid", 16, "random", {"policy": "unet"}),
    ("grid", 16, "nearest", {"policy": "unet", "env": {"spawn": "bernoulli"}}),
    ("grid", 2, "nearest", {"policy": "unet", "env": {"size": 64, "robots": 100, "tasks": [40, 30, 30]}}),
    ("grid", 1, "nearest", {"policy": "unet", "env": {"size": 200, "robots": 1000, "tasks": [400, 300, 300]}}),
    ("grid", 16, "pcfa", {"policy": "unet"}),
    ("grid", 16, "pcfa", {"policy": "unet", "env": {"spawn": "bernoulli"}}),
]


def steps_of(name, scenario, plan):
    if name == "schedule" and plan.played:  # a step is a decision
        return muster.evaluate("dispatch", scenarios=[scenario]).results[0].calls
    if name == "schedule":  # it has no clock ticks: a step is one robot joining one task
        return sum(len(route) for route in plan.routes.values())
    return scenario.limit if name == "grid" else plan.metrics["makespan"]


def checker_steps_a_second(name, settings):
    family = {key: value for key, value in settings.items() if key != "policy"}
    [scenario] = muster.generate(name, count=1, **family)
    plan = muster.plan(scenario, "nearest" if name == "grid" else "dispatch")
    began, replays, steps = time.thread_time(), 0, steps_of(name, scenario, plan)
    while (spent := time.thread_time() - began) < SECONDS:
        muster.check(scenario, plan)
        replays += 1
    return replays * steps / spent


def measure(name, batch, method, settings):
    world = muster.make_world(name, batch=batch, **settings)
    [rule] = [rule for rule in world.rules if rule.name == method]
    turn = world.reset(restart=True)
    for _ in range(300):  # compiles, and gets past the start, where every robot is due
        turn = world.step(rule.act(world, turn))
    decisions = steps = spent = 0
    while spent < SECONDS:
        began = time.thread_time()
        actions = rule.act(world, turn)
        began = began if method == "pcfa" else time.thread_time()
        turn = world.step(actions)
        spent += time.thread_time() - began
        decisions += len(actions)
        steps += len(actions) if settings.get("family") == "live-day" else turn.elapsed.sum()
    kilobytes = sum(table.nbytes for table in (*world.tables, *turn.observation)) / batch / 1024
    ratio = steps / spent / checker_steps_a_second(name, settings)
    print(
        f"{name} {settings or 'default'}, {method}: {decisions / spent:,.0f} decisions/s "
        f"({1e6 * spent / decisions:.2f} us each), {steps / spent:,.0f} steps/s or {ratio:.1f} times the checker, "
        f"{kilobytes:,.0f} kB an episode"
    )


if __name__ == "__main__":
    for case in CASES:
        if case[0] in (sys.argv[1:] or case):
            measure(*case)
